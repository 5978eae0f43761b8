/* SPDX-License-Identifier: MIT */
/* A span's text shows the pointers and flags of its begin as the begin's own line would. */
#pragma once

#include "script/layout.h"

/* Sets the look of each of begin->carried. */
void carried_choose_looks(struct event_layout *begin);

/* Room that carried_values() uses again and again. A zeroed one is empty. */
struct carried_memory {
	struct buf values;
	struct buf raw;
	struct buf text;
};

void carried_memory_free(struct carried_memory *memory);

/*
 * One value for each of begin->carried, from the record and its `args`; they last until the next
 * call. One with LOOK_PRINTED is a string if it could be found in the text.
 */
const struct value *carried_values(const struct event_layout *begin, const struct record *record,
				   const struct value *args, struct carried_memory *memory);
