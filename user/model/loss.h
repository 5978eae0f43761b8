/* SPDX-License-Identifier: MIT */
/* The account of a stream that is given to the user at its end. */
#pragma once

#include "model/record.h"
#include "model/summary.h"

struct loss_tally {
	uint64_t delivered;
	uint64_t lost;
};

static inline void loss_tally_add(struct loss_tally *tally, const struct record *record)
{
	if (record->kind == RECORD_EVENT)
		tally->delivered += record->summed ? record->summed->count : 1;
	else if (record->kind == RECORD_LOST)
		tally->lost += record->lost;
}

/* Prints "lost M of N events" if M is not 0. It is to be the last line on stderr. */
void loss_tally_report(const struct loss_tally *tally);

#define MAX_LOSS_NOTES 4096
#define MAX_LOSS_NOTE_SIZE 4096 /* with its NUL */

/*
 * What else is missing or in doubt, in words. Each note goes to the user and to the sink, so that a
 * recording can repeat it. A zeroed one is empty.
 */
struct loss_notes {
	char **texts;
	size_t count;
	size_t nr_shown;
	size_t nr_written;
};

/* A long text is cut. The last note that there is room for says that more were left out. */
void loss_notes_add(struct loss_notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
/* Each of these two passes on the notes that it has not passed on yet. */
void loss_notes_show(struct loss_notes *notes);
int loss_notes_write(struct loss_notes *notes, struct record_sink *sink, struct error *err);
void loss_notes_free(struct loss_notes *notes);
