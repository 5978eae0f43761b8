/* SPDX-License-Identifier: MIT */
/* The parts of a table's row that several formats share. All of these append to `out`. */
#pragma once

#include "script/line.h"
#include "stages/tables/table_page.h"

#define OTHER_KEY "[other]"

/* The key as plain text, still to be escaped. A stack has semicolons between its functions. */
void cell_key(const struct table_key *key, const struct value *value, struct buf *out);

/* Iterates over the functions of a stack key, from *name = NULL. */
bool cell_next_function(const struct value *stack, const char **name);

/* The end of the page's interval in seconds, to the millisecond. */
void cell_interval(const struct table_page *page, struct buf *out);

/* Whether the column's name ends in _ns in JSON and CSV. */
static inline const char *cell_suffix(const struct measure *measure)
{
	return measure->is_time && measure->kind != MEASURE_COUNTER ? "_ns" : "";
}

/* With all its digits, or `none`. */
void cell_amount(const struct measure *measure, struct amount amount, const char *none,
		 struct buf *out);

/* The histogram as a JSON array. */
void cell_buckets(const struct summary *summary, bool is_time, struct buf *out);

/* A space and the bar of one octave of the histogram, unless that is empty. */
void cell_bar(const struct summary *summary, uint64_t count, struct buf *out);
