/* SPDX-License-Identifier: MIT */
/* What btstat tells the user besides counts, kept out of the way of CSV and JSON. */
#pragma once

#include <stdbool.h>

#include "base/hashmap.h"
#include "base/macros.h"

struct notes {
	bool share_stream; /* CSV or JSON goes to stderr too */
	bool verbose;
	bool quiet;
	uint64_t progress_ns; /* when the line of progress was drawn; 0 if there is none */
	struct strmap given;
	struct strmap losses;
};

static inline bool notes_are_muted(const struct notes *notes)
{
	return !notes->verbose && (notes->share_stream || notes->quiet);
}

/* Said at once, unless notes are muted. */
void notes_say(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, but only the first time. */
void notes_advise(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Said by notes_finish(), muted or not, and once. Returns whether it is new. */
bool notes_add_loss(struct notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);

/* On a terminal, a line that the next one replaces. */
void notes_show_progress(struct notes *notes, const char *step, uint64_t left_ns);
void notes_clear_progress(struct notes *notes);

/* Also frees. */
void notes_finish(struct notes *notes);
