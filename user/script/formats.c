// SPDX-License-Identifier: MIT
#include "script/formats.h"

#define TIMELINE (SHOWS_LOSSES | SHOWS_COUNTERS | SHOWS_SLICES)
#define LINES (SHOWS_SUMS | SHOWS_DELTAS | SHOWS_COUNTERS)

const struct format_spec formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { "text", text_start,
			  LINES | SHOWS_HEADER | SHOWS_TOTALS | SHOWS_TASKS | SHOWS_LOSSES },
	[FORMAT_JSON] = { "json", json_start, LINES | SHOWS_TASKS | SHOWS_LOSSES },
	[FORMAT_CSV] = { "csv", csv_start, LINES | SHOWS_HEADER },
	[FORMAT_FOLDED] = { "folded", folded_start, SHOWS_WEIGHTS },
	[FORMAT_CHROME] = { "chrome", chrome_start, TIMELINE, chrome_separate_keys },
	[FORMAT_PERFETTO] = { "perfetto", perfetto_start, TIMELINE | IS_BINARY },
	[FORMAT_PPROF] = { "pprof", pprof_start,
			   SHOWS_WEIGHTS | SHOWS_LABELS | SHOWS_COUNTERS | IS_BINARY },
};
