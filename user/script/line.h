/* SPDX-License-Identifier: MIT */
/* What is printed for one record, and the interface of the formats. */
#pragma once

#include "script/layout.h"

/* The part of a span that its end does not tell. */
struct span {
	const struct event_layout *begin;
	const struct value *args; /* one for each of begin->carried */
	uint64_t duration_ns;
	uint32_t pid; /* where it began */
	uint32_t tid;
	/* The totals at its begin; NULL if they are unknown, or are another thread's. */
	const struct reading *counters;
};

struct line {
	const struct record *record;
	const struct event_layout *event; /* NULL unless the record is an event */
	unsigned int fields;
	uint64_t reltime_ns;
	uint64_t deltatime_ns;
	const struct span *span;      /* that the record ends, or NULL */
	const struct value *counters; /* what was used, for each of info->counters; or NULL */
};

/* Printers append whole lines to `out`. */
struct printer {
	void (*print)(struct printer *printer, const struct line *line, struct buf *out);
	/* Appends what comes last, and frees the printer. */
	void (*finish)(struct printer *printer, struct buf *out);
};

/* Appends what comes first. The layout is borrowed. */
typedef struct printer *printer_start(const struct layout *layout, struct buf *out);

printer_start text_start, json_start, csv_start, folded_start, chrome_start, histogram_start;
