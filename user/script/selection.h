/* SPDX-License-Identifier: MIT */
/* Which records are wanted: -c, --pid, --tid, -C, --time and --max-events. */
#pragma once

#include "base/number.h"
#include "base/options.h"
#include "model/record.h"

struct time_range {
	uint64_t first; /* both ends are included */
	uint64_t last;
	bool is_coarse; /* `last` was written with no more than six decimals */
};

struct time_ranges {
	struct time_range *items;
	size_t count;
	/* The ends are billionths of the stream's length, not yet nanoseconds. */
	bool relative;
};

struct comm_list {
	struct comm_name {
		char text[COMM_SIZE];
	} * items;
	size_t count;
};

/* An empty list, or a zero, restricts nothing. */
struct selection {
	struct comm_list comms;
	struct id_list pids;
	struct id_list tids;
	struct id_list cpus;
	struct time_ranges times;
	uint64_t max_events;
};

option_setter option_comms; /* struct comm_list, added to */
option_setter option_times; /* struct time_ranges */

/* Turns relative ranges into nanoseconds, given the times of the first and the last event. */
void time_ranges_anchor(struct time_ranges *ranges, struct time_range stream);
/* Where times are cut to microseconds, an end so written stands for all of its microsecond. */
void time_ranges_widen(struct time_ranges *ranges);
/* The least range that holds them all. */
struct time_range time_ranges_hull(const struct time_ranges *ranges);

/* Fails if the stream lacks what is selected on. */
int selection_check(const struct selection *selection, const struct stream_info *info,
		    struct error *err);
bool selection_matches(const struct selection *selection, const struct record *record);
void selection_free(struct selection *selection);

/* Looks at all but max_events. What tells of missing events is always accepted. */
static inline bool selection_accepts(const struct selection *selection, const struct record *record)
{
	bool restricts = selection->comms.count | selection->pids.count | selection->tids.count |
			 selection->cpus.count | selection->times.count;

	return !restricts || record->kind == RECORD_LOST || record->kind == RECORD_CUT ||
	       record->kind == RECORD_NOTE || selection_matches(selection, record);
}

/*
 * A sink that passes what is selected on to `next`, which it then owns. Where it has left out
 * events between two that might be taken for the ends of a span, it adds a RECORD_CUT.
 */
struct record_sink *selection_sink(const struct selection *selection,
				   const struct stream_info *info, struct record_sink *next);
