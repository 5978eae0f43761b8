/* SPDX-License-Identifier: MIT */
/* How the cells and the rows of CSV end. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

struct csv_cells {
	const char *separator;
	size_t separator_len;
	bool splits_numbers; /* the separator may occur in one */
};

static inline struct csv_cells csv_cells_for(const char *separator)
{
	return (struct csv_cells){ separator, strlen(separator), !strpbrk(separator, ",;|\t") };
}

/* Whether a reader would find the separator inside the cell, or reaching back into its end. */
static inline bool csv_splits_early(const struct csv_cells *cells, size_t start, struct buf *out)
{
	size_t end = out->len;
	const char *cell;
	bool splits;

	buf_add(out, cells->separator, cells->separator_len);
	cell = buf_string(out) + start;
	splits = *cell != '"' && strstr(cell, cells->separator) != out->data + end;
	out->len = end;
	return splits;
}

/* Ends a cell that began at `start`, with quotes round a number that holds the separator. */
static inline void csv_end_cell(const struct csv_cells *cells, size_t start, struct buf *out)
{
	if (cells->splits_numbers && csv_splits_early(cells, start, out)) {
		buf_align_right(out, start, out->len - start + 1);
		out->data[start] = '"';
		buf_char(out, '"');
	}
	buf_add(out, cells->separator, cells->separator_len);
}

static inline void csv_end_row(const struct csv_cells *cells, size_t start, struct buf *out)
{
	if (out->len > start)
		out->len -= cells->separator_len;
	buf_char(out, '\n');
}
