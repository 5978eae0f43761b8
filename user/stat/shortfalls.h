/* SPDX-License-Identifier: MIT */
/* The events of one run that turned out to be short: why, and what they had counted by then. */
#pragma once

#include "base/buf.h"
#include "stat/tally.h"

struct shortfalls {
	const struct shape *shape;
	struct shortfall {
		const char *cause; /* or NULL */
		uint64_t counted;  /* by all owners, until there was a cause */
	} * by_column;
	struct strmap causes;
};

void shortfalls_init(struct shortfalls *shortfalls, const struct shape *shape);
void shortfalls_free(struct shortfalls *shortfalls);

/* Takes every row of the run, as tally_add() does. */
void shortfalls_count(struct shortfalls *shortfalls, const struct count_row *row,
		      const size_t *events, size_t nr_events);
/* An event keeps the first cause that it is given. */
void shortfalls_add(struct shortfalls *shortfalls, size_t event, const char *cause);
bool shortfalls_has(const struct shortfalls *shortfalls, size_t event);

/* Lists what was counted of the events with one of `causes`, as in "12 faults, 0.50 msec clock". */
void shortfalls_list(const struct shortfalls *shortfalls, const char *cause, struct buf *out);
