/* SPDX-License-Identifier: MIT */
/* The copies of a line of source. */
#pragma once

#include "code/passage.h"
#include "symbols/debug_info.h"

struct source_line {
	const char *file; /* the end of its path, from some slash on */
	int line;

	/* What the searches have seen, for a line that has no code: */
	bool has_file;
	int next_line; /* or 0 */
};

/* Each adds a passage for every function, and every inlined call, that has code of the line. */
void go_find_line(const struct go_table *table, struct source_line *line, struct passages *copies);
/* Returns false if the DWARF is malformed. */
bool dwarf_find_line(struct debug_info *info, struct source_line *line, struct passages *copies);
