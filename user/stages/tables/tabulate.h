/* SPDX-License-Identifier: MIT */
/* The stage that sums events into tables, and gives out nothing but those; see table_page.h. */
#pragma once

#include "stages/stage.h"
#include "stages/tables/table_options.h"

/* Where the intervals of -I start. */
struct grid {
	bool has_origin;
	uint64_t origin_ns;
};

/* For the head of a file's chain: a stage that sets the origin to the time of the first event. */
void grid_finder_append(struct chain *chain, struct grid *grid);

/*
 * It borrows the options and the grid. In a live run, events need be in order only with the
 * flushes, and one that is `summed` may have any time in its interval.
 */
int tabulate_append(struct chain *chain, const struct table_options *options,
		    const struct grid *grid, struct error *err);
