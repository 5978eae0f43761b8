/* SPDX-License-Identifier: MIT */
/* The running totals of a table as series of Prometheus. */
#pragma once

#include "stages/tables/table_columns.h"

#define BUCKET_LABEL "le"
#define COUNTER_LABEL "counter"

struct series {
	struct table_row *totals;
	uint64_t seen_ns;
};

struct table_totals {
	const struct table_columns *columns;
	struct strmap series; /* by their labels, each of which is after a comma */
	struct buf own_labels;
	uint64_t nr_lost;
};

/* With _ for each character that a name may not have. For the caller to free. */
char *series_name(const char *name);

void series_format(const struct table_totals *totals, struct buf *out);
