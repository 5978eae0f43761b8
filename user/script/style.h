/* SPDX-License-Identifier: MIT */
/* How records become lines. A zero is the default. */
#pragma once

#include "script/fields.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_CHROME,
	FORMAT_PERFETTO,
	FORMAT_PPROF,
	NR_FORMATS,
};

enum time_mode {
	TIME_ABSOLUTE,
	TIME_RELATIVE,
	TIME_DELTA,
};

struct style {
	enum format format;
	const char *separator;	/* of CSV */
	const char *slice_name; /* the field that slices are named after; or NULL */
	struct field_choice fields;
	enum time_mode time_mode;
	unsigned int columns; /* of the terminal that it goes to; or 0 */
	bool nanoseconds;
	bool hide_stacks;
	bool show_lost;
	bool show_tasks;
	bool header;
	bool clears_screen; /* before each table */
};
