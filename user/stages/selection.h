/* SPDX-License-Identifier: MIT */
/* Which records are wanted: -c, --pid, --tid, -C, --time, --slower and --max-events. */
#pragma once

#include "base/number.h"
#include "base/options.h"
#include "stages/stage.h"

#define SLOWER_NEEDS_DURATIONS \
	"--slower needs spans or waits; add --span, --begin and --end, or -e blocked-time"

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
	bool spares_waits;   /* from slower_ns, which is then for spans */
	uint64_t slower_ns;  /* of what has a duration */
	bool only_durations; /* as sums over spans have no place for other events */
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

/* Looks only at whose the record is, and when. */
bool selection_matches(const struct selection *selection, const struct record *record);
void selection_free(struct selection *selection);

/*
 * Fails if the stream lacks what is selected on. What tells of missing events always passes. For a
 * recording, a RECORD_CUT is added where events were left out between two that might be taken for
 * the ends of a span. Otherwise, records of tasks that are not selected pass as hidden ones.
 */
int selection_append(struct chain *chain, const struct selection *selection, bool for_recording,
		     struct error *err);
