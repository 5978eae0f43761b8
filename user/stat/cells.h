/* SPDX-License-Identifier: MIT */
/* The numbers that a tally yields for printing. Each comes from its own row alone. */
#pragma once

#include "stat/tally.h"

enum cell_state {
	CELL_COUNTED,
	CELL_NOT_COUNTED,
	CELL_NOT_SUPPORTED,
	CELL_ABSENT, /* the event has nothing to do with this row */
};

/* Of a tally of runs, these are means. */
struct cell {
	enum cell_state state;
	double value; /* in the event's unit */
	double shown; /* the same, but rounded if the column has no decimals */
	double noise; /* the standard error, in percent; NaN except for means */
	uint64_t running_ns;
	double running_percent; /* below 100 exactly if the counter was multiplexed */
	uint32_t nr_cpus;
};

struct metric {
	const struct ratio *ratio;
	double value; /* NaN if it is undefined */
	bool implausible;
};

enum cell_state state_at(const struct tally *tally, const struct tally_row *row, size_t column);
struct cell cell_at(const struct tally *tally, const struct tally_row *row, size_t column);
struct metric metric_at(const struct tally *tally, const struct tally_row *row,
			const struct ratio *ratio);
/* From the same row and event of `baseline`. Both are tallies of runs. */
struct change change_at(const struct tally *tally, const struct tally_row *row, size_t column,
			const struct tally *baseline);
/* Likewise for a --metric, by its index in the shape. */
struct change own_change_at(const struct tally *tally, const struct tally_row *row, size_t metric,
			    const struct tally *baseline);

/* How a row is named. */
struct row_name {
	const char *text; /* untrusted */
	bool has_id;	  /* is printed as text-id */
	uint32_t id;
	uint32_t pid;
	const char *cgroup;
};

struct row_name row_name(const struct shape *shape, const struct tally_row *row);

/* The rows of a tally in the order of printing. It borrows them, but for `other` and `idle`. */
struct ranking {
	const struct tally *tally;
	const struct tally_row **rows;
	size_t count;
	size_t nr_threads; /* the first rows, which are the ones that can be sorted */
	struct tally_row *other;
	struct tally_row *idle;
};

/* Keeps the `top` rows of threads that are highest in `column`; all of them if `top` is 0. */
void ranking_init(struct ranking *ranking, const struct tally *tally, size_t column, size_t top);
/* If no thread has a row, gives the ranking one [all] row with every event. */
void ranking_show_idle(struct ranking *ranking);
void ranking_sort(struct ranking *ranking, size_t column);
void ranking_free(struct ranking *ranking);
