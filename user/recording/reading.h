/* SPDX-License-Identifier: MIT */
/* What the readers of recordings and of perf.data have in common. */
#pragma once

#include <inttypes.h>

#include "base/clock.h"
#include "model/loss.h"

/* For printf: a time as --time takes it. */
#define TIME_FORMAT "%" PRIu64 ".%09" PRIu64
#define TIME_PARTS(ns) (ns) / NSEC_PER_SEC, (ns) % NSEC_PER_SEC

/* Both ends are included. */
struct time_window {
	uint64_t first_ns;
	uint64_t last_ns;
};

#define ALL_TIME ((struct time_window){ 0, UINT64_MAX })
#define NO_TIME ((struct time_window){ UINT64_MAX, 0 })

/* What a file, or a part of one, holds. */
struct file_totals {
	uint64_t events;
	uint64_t lost;
	struct time_window span; /* of its events; NO_TIME if there are none */
};

#define NO_TOTALS ((struct file_totals){ .span = NO_TIME })

/* A reader notes damage in its input and goes on; it fails only if it cannot read at all. */
struct file_reader {
	struct record_source source;
	const char *format;
	/* Records outside it may be left out. ALL_TIME, unless set before the first record. */
	struct time_window window;
	struct file_totals skipped; /* what the window has left out so far */
	uint64_t end_ns;	    /* of the run, once all is read and if the file tells; else 0 */
	/* Tells what, short of damage, was wrong with the records so far. */
	void (*report)(const struct file_reader *reader, struct loss_notes *notes);
};

static inline bool window_is_empty(struct time_window window)
{
	return window.first_ns > window.last_ns;
}

static inline bool windows_overlap(struct time_window a, struct time_window b)
{
	return MAX(a.first_ns, b.first_ns) <= MIN(a.last_ns, b.last_ns);
}

static inline struct time_window window_at(uint64_t time_ns)
{
	return (struct time_window){ time_ns, time_ns };
}

static inline void window_widen(struct time_window *window, struct time_window more)
{
	window->first_ns = MIN(window->first_ns, more.first_ns);
	window->last_ns = MAX(window->last_ns, more.last_ns);
}

static inline void file_totals_add(struct file_totals *totals, const struct file_totals *more)
{
	totals->events += more->events;
	totals->lost += more->lost;
	window_widen(&totals->span, more->span);
}

static inline void file_totals_count(struct file_totals *totals, const struct record *record)
{
	if (record->kind == RECORD_EVENT) {
		totals->events++;
		window_widen(&totals->span, window_at(record->time_ns));
	} else if (record->kind == RECORD_LOST) {
		totals->lost += record->lost;
	}
}
