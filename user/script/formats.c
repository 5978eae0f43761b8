// SPDX-License-Identifier: MIT
#include "script/formats.h"

#define LINES (SHOWS_SUMS | SHOWS_DELTAS | SHOWS_COUNTERS)

const struct format_spec formats[NR_FORMATS] = {
	[FORMAT_TEXT] = { "text", text_start,
			  LINES | SHOWS_HEADER | SHOWS_TOTALS | SHOWS_TASKS | SHOWS_LOSSES },
	[FORMAT_JSON] = { "json", json_start, LINES | SHOWS_TASKS | SHOWS_LOSSES },
	[FORMAT_CSV] = { "csv", csv_start, LINES | SHOWS_HEADER },
	[FORMAT_FOLDED] = { "folded", folded_start, SHOWS_WEIGHTS },
	[FORMAT_CHROME] = { "chrome", chrome_start, SHOWS_LOSSES | SHOWS_COUNTERS,
			    chrome_separate_keys },
};
