/* SPDX-License-Identifier: MIT */
/* Sums of readings by row and column: of an interval, of a run, or of several runs. */
#pragma once

#include "base/hashmap.h"
#include "model/counts.h"
#include "model/formula.h"
#include "stat/columns.h"
#include "stat/grouping.h"
#include "stat/statistics.h"

/* A --metric. */
struct own_metric {
	const struct formula *formula;
	struct id_list *terms; /* for each, the indexes of the events that it is the sum of */
};

/* What all the tallies of a run share. */
struct shape {
	/* Set by the caller, before shape_init(). */
	enum grouping grouping;
	bool no_merge;
	bool no_scale;
	const struct own_metric *own; /* borrowed */
	size_t nr_own;
	/* Fills in the name of a live process, or leaves `comm` as it is. May be NULL. */
	void (*name_process)(uint32_t pid, char comm[COMM_SIZE]);

	struct columns columns;
	struct ratios ratios; /* those of `own` come last */
	struct places places;
	uint32_t *nr_cpus; /* that count each column of each fixed row */
};

static inline size_t first_own_ratio(const struct shape *shape)
{
	return shape->ratios.count - shape->nr_own;
}

/* Of places. After them come those of the cgroups that a run has added, each in a block. */
static inline size_t nr_fixed_rows(const struct shape *shape)
{
	return shape->columns.nr_cgroups * shape->places.count;
}

/* `events` must outlive the shape. `topology` is empty unless rows are CPUs or sets of them. */
void shape_init(struct shape *shape, const struct stat_event *events, size_t nr_events,
		const struct topology *topology);
void shape_free(struct shape *shape);

/*
 * Each reading is scaled by its own share of the PMU before it is added. Those that never got the
 * PMU are taken to be like the rest, which is why `covered` is kept.
 */
struct count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
	uint64_t covered; /* the part of `enabled` that is from readings with a value */
};

enum row_kind {
	ROW_THREADS, /* a thread, a process or a thread name */
	ROW_PLACE,   /* the whole target, a CPU or a set of CPUs */
	ROW_OVERFLOW,
	ROW_UNATTRIBUTED, /* the events that no thread owns */
	ROW_OTHER,	  /* those that --top leaves out */
	ROW_IDLE,	  /* every event of an interval in which no thread did anything */
};

struct tally_row {
	enum row_kind kind;
	uint32_t id; /* the tid or the pid; or the index of a place, among those of all cgroups */
	uint32_t pid;
	bool withheld;	 /* its counts are known to be short */
	bool exited;	 /* of a process: its first thread has */
	uint64_t serial; /* of a process: its first thread's, or 0 until that is seen */
	char comm[COMM_SIZE];
	struct spread {
		struct moments moments;
		uint64_t missed; /* runs in which the column was not counted */
	} * spreads;		 /* in a tally of runs, for each column and then each own metric */
	struct count counts[];
};

struct tally {
	const struct shape *shape;
	struct tally_row **rows;
	size_t nr_rows;
	struct idmap by_id;
	struct strmap by_comm;
	struct tally_row *overflow;
	struct tally_row *unattributed;
	bool *withheld; /* for each column: it is known to be short, so no row has a number */
	uint64_t length_ns;
	uint64_t paused_ns; /* the part of that in which the counters were off */
	unsigned int runs;  /* added by tally_add_run() */
};

void tally_init(struct tally *tally, const struct shape *shape);
void tally_free(struct tally *tally);
void tally_reset(struct tally *tally);

/* `events` holds the index, among the shape's events, of each of the row's readings. */
void tally_add(struct tally *tally, const struct count_row *row, const size_t *events,
	       size_t nr_events);
/* Marks the column of one of the shape's events as short, here and in all that this is added to. */
void tally_withhold(struct tally *tally, size_t event);
/* Likewise, the rows of one of the shape's cgroups. */
void tally_withhold_cgroup(struct tally *tally, size_t cgroup);
void tally_merge(struct tally *total, const struct tally *part);
/* Merges, and keeps the spread between runs. */
void tally_add_run(struct tally *runs, const struct tally *run);

/* A row that belongs to no tally, for the caller to free. */
struct tally_row *tally_row_new(const struct shape *shape, enum row_kind kind);
void tally_row_merge(struct tally_row *total, const struct tally_row *part, size_t nr_columns);
/* The row that stands for the same place or thread name as `like`, or NULL. */
const struct tally_row *tally_find_like(const struct tally *tally, const struct tally_row *like);

static inline bool tally_withholds(const struct tally *tally, const struct tally_row *row,
				   size_t column)
{
	return tally->withheld[column] || row->withheld;
}

static inline bool count_is_known(const struct count *count)
{
	return count->running || !count->enabled;
}

uint64_t count_value(const struct shape *shape, const struct count *count);
/* A column's values over the runs of a tally. A run without the row counts as 0. */
struct moments tally_moments(const struct tally *runs, const struct tally_row *row, size_t column);
