/* SPDX-License-Identifier: MIT */
/* The columns of a table, and the numbers that a row has in them. */
#pragma once

#include "model/ratios.h"
#include "stages/tables/table_keys.h"
#include "stages/tables/table_value.h"

enum measure_kind {
	MEASURE_COUNT,
	MEASURE_SUM,
	MEASURE_MEAN,
	MEASURE_PERCENTILE,
	MEASURE_PERCENT,
	MEASURE_SIDE,
	MEASURE_COUNTER, /* a side too */
	MEASURE_RATIO,
};

/* A column of numbers. */
struct measure {
	const char *name;
	enum measure_kind kind;
	unsigned int which; /* thousandths for a percentile; else the index of a side or a ratio */
	bool is_detail;	    /* text leaves it out */
	bool is_time;
};

/* A field that is summed beside the value. */
struct table_side {
	struct field_ref field;
	bool *is_of_event;
};

struct table_columns {
	const struct table_options *options;
	const struct stream_info *info;
	struct table_keys keys;
	struct table_value value;
	bool has_buckets;
	struct measure *measures;
	size_t nr_measures;
	const struct measure *order; /* rows fall by it; NULL if they rise by key */
	struct table_side *sides;    /* the counters come first */
	size_t nr_sides;
	struct ratios ratios;
	size_t duration_side; /* these two only for ratios; or NO_COLUMN */
	size_t queued_side;
};

/* Borrows its arguments. Needs table_columns_free(), whatever it returns. */
int table_columns_init(struct table_columns *columns, const struct stream_info *info,
		       const struct table_options *options, struct error *err);
void table_columns_free(struct table_columns *columns);

/* `whole` is what a percentage is of. */
struct amount measure_row(const struct table_columns *columns, const struct measure *measure,
			  const struct table_row *row, double whole);
