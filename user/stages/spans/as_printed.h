/* SPDX-License-Identifier: MIT */
/* Finds the text that a tracepoint's own line has for one of its flags or pointers. */
#pragma once

#include "model/record.h"

/* What stands around the field in the text. A zeroed one is no place. */
struct printed_place {
	char *before;
	char *after; /* "" for the end of the text */
};

/* False unless the event is a tracepoint that prints this number in some other way than decimal. */
bool printed_place_find(struct printed_place *place, const struct stream_event *event,
			size_t index);
void printed_place_free(struct printed_place *place);

/* A zeroed one is empty. */
struct printed_text {
	struct buf text;
	struct buf raw;
};

void printed_text_make(struct printed_text *printed, const struct record *record);
void printed_text_free(struct printed_text *printed);

/* Makes the value a string that points into the text, if the place is there. */
void printed_text_pick(const struct printed_text *printed, const struct printed_place *place,
		       struct value *value);
