/* SPDX-License-Identifier: MIT */
/* What report.c hands to a format: finished numbers, to be laid out. */
#pragma once

#include "stat/report.h"

#define TIME_WIDTH 16
#define COUNT_WIDTH 18
#define EVENT_WIDTH 32
#define CGROUP_WIDTH 16

/* One sheet on its way out. */
struct page {
	struct buf *out;
	const struct report_style *style;
	const struct sheet *sheet;
	const struct shape *shape;
	bool is_first; /* of the whole report */

	/* For a format that prints whole rows. */
	const struct ratio **ratios;
	size_t nr_ratios;
	double *largest; /* value of each column */
	size_t nr_rows;	 /* that the tally has, shown or not */
};

struct count_line {
	struct row_name name;
	const struct column *column;
	struct cell cell;
	struct metric metrics[MAX_RATIOS_PER_COLUMN]; /* only those that are defined */
	size_t nr_metrics;
	struct change change;
};

/* A ratio on a line of its own, under that of a count. */
struct metric_line {
	struct row_name name;
	uint32_t nr_cpus;
	struct metric metric;
	double noise; /* NaN unless it is a --metric of means */
	struct change change;
};

struct row_line {
	struct row_name name;
	uint32_t nr_cpus;
	const struct cell *cells;     /* one for each column */
	const struct metric *metrics; /* one for each of page->ratios */
};

/* A format has either `count` and `metric`, or `row` and `shows`. `begin` and `end` may be NULL. */
struct format {
	void (*begin)(const struct page *page);
	void (*count)(const struct page *page, const struct count_line *line);
	void (*metric)(const struct page *page, const struct metric_line *line);
	void (*row)(const struct page *page, const struct row_line *line);
	bool (*shows)(const struct columns *columns, const struct ratio *ratio);
	void (*end)(const struct page *page);
};

extern const struct format plain_long, plain_wide, plain_metrics, plain_changes;
extern const struct format csv_long, csv_wide, csv_metrics;
extern const struct format json_long, json_wide, json_metrics;

/* Choices for `shows`. */
bool shows_all(const struct columns *columns, const struct ratio *ratio);
bool shows_supported_but_rates(const struct columns *columns, const struct ratio *ratio);
bool shows_hardware_metrics(const struct columns *columns, const struct ratio *ratio);

/* Pieces that the formats share. */
const char *missing_count_text(enum cell_state state);
const char *verdict_text(enum verdict verdict);
int metric_decimals(const struct metric *metric);
/* The line for a count's second ratio, or a later one. */
struct metric_line further_metric(const struct count_line *line, size_t index);
/* Brings a rate into the range of its prefix, such as K/sec. Returns the unit. */
const char *metric_with_prefix(const struct metric *metric, double *value);
/* Seconds with nine decimals, the whole ones right-aligned in `width`. */
void put_seconds(struct buf *out, uint64_t ns, size_t width);
/* "text" or "text-id", not yet escaped. */
void join_row_name(const struct row_name *name, char joined[LABEL_SIZE]);

/* Pieces of plain output. */
void plain_text(struct buf *out, const char *text);
void plain_number(const struct page *page, double value, bool fractional, int width);
void plain_row_name(const struct page *page, const struct row_name *name, uint32_t nr_cpus);
void plain_row_heading(const struct page *page);
/* The time column of an interval, and its heading. */
void plain_time(const struct page *page);
void plain_time_heading(const struct page *page);
/* Clears the screen or prints the title, as is due. Returns whether the headings are. */
bool plain_open(const struct page *page);
void plain_footer(const struct page *page);
