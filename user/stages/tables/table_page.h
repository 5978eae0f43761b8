/* SPDX-License-Identifier: MIT */
/* A finished table as records: one RECORD_TABLE, then a RECORD_ROW for each row that is shown. */
#pragma once

#include "stages/stage.h"
#include "stages/tables/table_columns.h"

struct table_page {
	const struct table_columns *columns;
	uint64_t number;	       /* of its interval, from 0 */
	uint64_t end_ns;	       /* of its interval, from the start of the first */
	uint64_t nr_lost;	       /* events, since the last page */
	const struct table_row **rows; /* in order, and also those past --top */
	size_t nr_rows;
	size_t nr_shown;
	const struct table_row *overflow; /* of the keys past --max-keys; or NULL */
};

struct shown_row {
	const struct table_row *row;
	const struct value *keys;     /* one for each of columns->keys; NULL in the [other] row */
	const struct amount *amounts; /* one for each of columns->measures */
};

/* Sets the rest of a page that has its columns and its interval. Returns what the sink does. */
int table_page_write(struct table_page *page, struct table *table, struct record_sink *sink,
		     struct error *err);
