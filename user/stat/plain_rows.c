// SPDX-License-Identifier: MIT
/* The plain layouts with a line for each row: --wide and --metric-only. */
#include <math.h>

#include "base/clock.h"
#include "stat/format.h"

#define MIN_RATIO_WIDTH 7
#define METRIC_ONLY_WIDTH 20

static bool is_screen(const struct page *page)
{
	return page->sheet->screen.lines;
}

static void put_heading(struct buf *out, const char *heading, size_t width)
{
	size_t start = out->len;

	plain_text(out, heading);
	buf_align_right(out, start, width);
}

/* The headings of the time, the row's name and its cgroup. */
static void put_leading_headings(const struct page *page)
{
	if (!is_screen(page))
		plain_time_heading(page);
	plain_row_heading(page);
	if (page->shape->columns.has_cgroups)
		buf_printf(page->out, "%-*s ", CGROUP_WIDTH, "cgroup");
}

static void put_leading_fields(const struct page *page, const struct row_line *line)
{
	if (!is_screen(page))
		plain_time(page);
	plain_row_name(page, &line->name, line->nr_cpus);
	if (page->shape->columns.has_cgroups) {
		size_t start = page->out->len;

		plain_text(page->out, line->name.cgroup);
		buf_align_left(page->out, start, CGROUP_WIDTH);
		buf_char(page->out, ' ');
	}
}

static void put_metric(struct buf *out, const struct metric *metric, size_t width)
{
	size_t start = out->len;

	if (isnan(metric->value))
		buf_char(out, '-');
	else
		buf_printf(out, "%.*f%s%s", metric_decimals(metric), metric->value,
			   metric->ratio->style == RATIO_PERCENT ? "%" : "",
			   metric->implausible ? "?" : "");
	buf_align_right(out, start, width);
}

/* With the two spaces that set it apart; 0 for a column that is left out. */
static size_t column_width(const struct page *page, size_t index)
{
	const struct column *column = &page->shape->columns.items[index];
	size_t digits = 1 + log10(fmax(page->largest[index], 1));
	/* Room for separators, for decimals and for the mark of an estimate. */
	size_t width = digits + digits / 3 + (column->fractional ? 3 : 0) + 1;

	return column->supported ? 2 + MAX(width, strlen(column->heading)) : 0;
}

static size_t ratio_width(const struct ratio *ratio, size_t least)
{
	return MAX(strlen(ratio->heading), least);
}

/* Ends a line. On a screen, it loses the words that would wrap. */
static void end_line(const struct page *page, size_t start)
{
	struct buf *out = page->out;
	size_t shown = 0, fitting = start;

	for (size_t i = start; is_screen(page) && i < out->len; i++) {
		if (out->data[i] == ' ' && i > start && out->data[i - 1] != ' ')
			fitting = i;
		shown += (out->data[i] & 0xc0) != 0x80;
		if (shown > page->sheet->screen.columns) {
			out->len = fitting;
			break;
		}
	}
	buf_char(out, '\n');
}

/* How many of the columns, and then of the ratios, are shown. */
static size_t fields_that_fit(const struct page *page)
{
	size_t nr_columns = page->shape->columns.count;
	size_t start = page->out->len, used, fields = 0;

	if (!is_screen(page))
		return nr_columns + page->nr_ratios;
	put_leading_headings(page);
	used = page->out->len - start;
	page->out->len = start;
	for (; fields < nr_columns + page->nr_ratios; fields++) {
		if (fields < nr_columns)
			used += column_width(page, fields);
		else
			used += 2 + ratio_width(page->ratios[fields - nr_columns], MIN_RATIO_WIDTH);
		if (used > page->sheet->screen.columns)
			break;
	}
	return fields;
}

static void print_screen_title(const struct page *page, bool is_cut)
{
	size_t start = page->out->len;

	buf_printf(page->out, "%.1f s, %zu row%s%s: ", (double)page->sheet->time_ns / NSEC_PER_SEC,
		   page->nr_rows, page->nr_rows == 1 ? "" : "s",
		   is_cut ? ", more columns than fit" : "");
	plain_text(page->out, page->sheet->title);
	end_line(page, start);
}

static void begin_wide(const struct page *page)
{
	const struct columns *columns = &page->shape->columns;
	size_t fields = fields_that_fit(page);
	size_t start;

	/* Widths follow the numbers, so each interval has its own headings. */
	plain_open(page);
	if (is_screen(page))
		print_screen_title(page, fields < columns->count + page->nr_ratios);
	start = page->out->len;
	put_leading_headings(page);
	for (size_t i = 0; i < MIN(fields, columns->count); i++)
		if (columns->items[i].supported)
			put_heading(page->out, columns->items[i].heading, column_width(page, i));
	for (size_t i = 0; columns->count + i < fields; i++)
		put_heading(page->out, page->ratios[i]->heading,
			    2 + ratio_width(page->ratios[i], MIN_RATIO_WIDTH));
	end_line(page, start);
}

static void put_cell(const struct page *page, const struct cell *cell, size_t index)
{
	struct buf *out = page->out;
	size_t width = column_width(page, index);
	size_t digit = out->len;

	if (cell->state != CELL_COUNTED) {
		buf_printf(out, "%*s", (int)width, "-");
		return;
	}
	plain_number(page, cell->shown, page->shape->columns.items[index].fractional, width);
	while (out->data[digit] == ' ')
		digit++;
	if (cell->running_percent < 100)
		out->data[digit - 1] = '~';
}

static void print_wide(const struct page *page, const struct row_line *line)
{
	const struct columns *columns = &page->shape->columns;
	size_t fields = fields_that_fit(page);
	size_t start = page->out->len;

	put_leading_fields(page, line);
	for (size_t i = 0; i < MIN(fields, columns->count); i++)
		if (columns->items[i].supported)
			put_cell(page, &line->cells[i], i);
	for (size_t i = 0; columns->count + i < fields; i++) {
		buf_str(page->out, "  ");
		put_metric(page->out, &line->metrics[i],
			   ratio_width(page->ratios[i], MIN_RATIO_WIDTH));
	}
	end_line(page, start);
}

const struct format plain_wide = {
	.begin = begin_wide,
	.row = print_wide,
	.shows = shows_supported_but_rates,
	.end = plain_footer,
};

static void begin_metrics(const struct page *page)
{
	if (!plain_open(page))
		return;
	put_leading_headings(page);
	for (size_t i = 0; i < page->nr_ratios; i++) {
		put_heading(page->out, page->ratios[i]->heading, METRIC_ONLY_WIDTH);
		buf_char(page->out, ' ');
	}
	buf_char(page->out, '\n');
}

static void print_metrics(const struct page *page, const struct row_line *line)
{
	put_leading_fields(page, line);
	for (size_t i = 0; i < page->nr_ratios; i++) {
		put_metric(page->out, &line->metrics[i],
			   ratio_width(page->ratios[i], METRIC_ONLY_WIDTH));
		buf_char(page->out, ' ');
	}
	buf_char(page->out, '\n');
}

const struct format plain_metrics = {
	.begin = begin_metrics,
	.row = print_metrics,
	.shows = shows_hardware_metrics,
	.end = plain_footer,
};
