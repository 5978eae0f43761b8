/* SPDX-License-Identifier: MIT */
/* The values of --metric. Each function takes the metric's index in the shape. */
#pragma once

#include "stat/tally.h"

/* From the row's own counts, which in a tally of runs are means. NaN if it has no value. */
double own_value(const struct tally *tally, const struct tally_row *row, size_t metric);

/* The column under whose line it is printed, or NO_COLUMN. */
size_t own_column(const struct tally *tally, const struct tally_row *row, size_t metric);

/*
 * That value, with the spread of the runs that had one. Empty unless `row` is of a tally of
 * runs.
 */
struct moments own_moments(const struct tally *tally, const struct tally_row *row, size_t metric);
