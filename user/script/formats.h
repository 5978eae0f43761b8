/* SPDX-License-Identifier: MIT */
/* The formats of btscript. */
#pragma once

#include "script/line.h"

/* What a format has a place for. */
enum format_ability {
	SHOWS_SUMS = 1 << 0,
	SHOWS_DELTAS = 1 << 1,
	SHOWS_HEADER = 1 << 2,
	SHOWS_TOTALS = 1 << 3, /* of a file */
	SHOWS_TASKS = 1 << 4,
	SHOWS_LOSSES = 1 << 5,
	SHOWS_COUNTERS = 1 << 6,
	SHOWS_WEIGHTS = 1 << 7, /* a profile: --value makes no table */
	SHOWS_LABELS = 1 << 8,	/* nor does --by */
	SHOWS_SLICES = 1 << 9,
	IS_BINARY = 1 << 10,
};

struct format_spec {
	const char *name;
	printer_start *start;
	unsigned int abilities;
	void (*adapt)(struct layout *layout); /* or NULL */
};

extern const struct format_spec formats[NR_FORMATS];

static inline bool format_can(const struct style *style, enum format_ability ability)
{
	return formats[style->format].abilities & ability;
}

printer_start text_start, json_start, csv_start, folded_start, chrome_start, perfetto_start,
	pprof_start;
/* For the records of tables. */
printer_start histogram_start, table_text_start, table_data_start;

/* Renames the arguments that would collide with other keys of a Chrome trace. */
void chrome_separate_keys(struct layout *layout);
