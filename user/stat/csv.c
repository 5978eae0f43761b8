// SPDX-License-Identifier: MIT
/* The layouts of -x. A separator follows each field, and end_line() drops the last one. */
#include <math.h>

#include "base/escape.h"
#include "stat/format.h"

static void end_field(const struct page *page)
{
	buf_str(page->out, page->style->separator);
}

static void end_line(const struct page *page)
{
	page->out->len -= strlen(page->style->separator);
	buf_char(page->out, '\n');
}

static void put_text(const struct page *page, const char *text)
{
	escape_csv(page->out, text, strlen(text), page->style->separator);
	end_field(page);
}

static void put_empty(const struct page *page, size_t count)
{
	while (count--)
		end_field(page);
}

/* Ends the number that began at `start`, in quotes if the separator is one such as "." or "-". */
static void end_number(const struct page *page, size_t start)
{
	struct buf *out = page->out;
	size_t len = out->len - start;

	if (strpbrk(buf_string(out) + start, page->style->separator)) {
		buf_str(out, "\"\"");
		memmove(out->data + start + 1, out->data + start, len);
		out->data[start] = '"';
	}
	end_field(page);
}

static void put_integer(const struct page *page, uint64_t value)
{
	size_t start = page->out->len;

	buf_u64(page->out, value);
	end_number(page, start);
}

/* NaN or infinity leaves the field empty. */
static void put_number(const struct page *page, double value, int decimals, const char *suffix)
{
	size_t start = page->out->len;

	if (isfinite(value)) {
		buf_fixed(page->out, value, decimals);
		buf_str(page->out, suffix);
	}
	end_number(page, start);
}

static void put_headings(const struct page *page, const char *const *names)
{
	for (; *names; names++)
		put_text(page, *names);
}

#define PUT_HEADINGS(page, ...) put_headings(page, (const char *const[]){ __VA_ARGS__, NULL })

static void put_sheet_headings(const struct page *page)
{
	if (page->style->has_table)
		put_text(page, "run");
	if (page->style->has_commands)
		put_text(page, "command");
	if (page->style->has_intervals || page->style->marks_summary)
		put_text(page, "time");
}

static void put_sheet_fields(const struct page *page)
{
	const struct sheet *sheet = page->sheet;

	if (page->style->has_table && sheet->kind == SHEET_MEANS)
		put_text(page, "mean");
	else if (page->style->has_table)
		put_integer(page, sheet->run);
	if (page->style->has_commands)
		put_text(page, sheet->command);
	if (sheet->kind == SHEET_INTERVAL) {
		size_t start = page->out->len;

		put_seconds(page->out, sheet->time_ns, 0);
		end_number(page, start);
	} else if (page->style->marks_summary) {
		put_text(page, "summary");
	}
}

static void put_name_headings(const struct page *page, const char *heading)
{
	if (heading)
		put_text(page, heading);
	if (groups_cpus(page->shape->grouping))
		put_text(page, "cpus");
}

static void put_name_fields(const struct page *page, const struct row_name *name, uint32_t nr_cpus)
{
	char joined[LABEL_SIZE];

	if (page->shape->grouping == BY_TARGET)
		return;
	join_row_name(name, joined);
	put_text(page, joined);
	if (groups_cpus(page->shape->grouping))
		put_integer(page, nr_cpus);
}

static void put_cgroup(const struct page *page, const char *text)
{
	if (page->shape->columns.has_cgroups)
		put_text(page, text);
}

static void begin_counts(const struct page *page)
{
	if (!page->style->header || !page->is_first)
		return;
	put_sheet_headings(page);
	put_name_headings(page, grouping_info(page->shape->grouping)->key);
	PUT_HEADINGS(page, "count", "unit", "event");
	put_cgroup(page, "cgroup");
	if (page->style->has_noise)
		put_text(page, "noise");
	PUT_HEADINGS(page, "running-ns", "running-percent", "metric-value", "metric-unit");
	if (page->style->has_commands)
		PUT_HEADINGS(page, "change", "change-low", "change-high", "verdict");
	end_line(page);
}

static void put_count(const struct page *page, const struct count_line *line)
{
	const struct cell *cell = &line->cell;

	if (cell->state == CELL_COUNTED)
		put_number(page, cell->shown, line->column->fractional ? 2 : 0, "");
	else
		put_text(page, missing_count_text(cell->state));
	put_text(page, line->column->event->unit);
	put_text(page, line->column->name);
	put_cgroup(page, line->name.cgroup);
	if (page->style->has_noise)
		put_number(page, cell->noise, 2, "%");
	put_integer(page, cell->running_ns);
	put_number(page, cell->running_percent, 2, "");
}

static void put_metric(const struct page *page, const struct metric *metric)
{
	double value;
	const char *unit = metric_with_prefix(metric, &value);

	put_number(page, value, metric_decimals(metric), "");
	put_text(page, unit);
}

static void put_change(const struct page *page, const struct change *change)
{
	put_number(page, change->percent, 2, "%");
	put_number(page, change->low, 2, "%");
	put_number(page, change->high, 2, "%");
	put_text(page, verdict_text(change->verdict));
}

static void print_metric(const struct page *page, const struct metric_line *line)
{
	put_sheet_fields(page);
	put_name_fields(page, &line->name, line->nr_cpus);
	put_empty(page, 3);
	put_cgroup(page, line->name.cgroup);
	if (page->style->has_noise)
		put_number(page, line->noise, 2, "%");
	put_empty(page, 2);
	put_metric(page, &line->metric);
	if (page->style->has_commands)
		put_change(page, &line->change);
	end_line(page);
}

static void print_count(const struct page *page, const struct count_line *line)
{
	const struct report_style *style = page->style;

	put_sheet_fields(page);
	put_name_fields(page, &line->name, line->cell.nr_cpus);
	put_count(page, line);
	if (line->nr_metrics)
		put_metric(page, &line->metrics[0]);
	else
		put_empty(page, 2);
	if (style->has_commands)
		put_change(page, &line->change);
	end_line(page);

	for (size_t i = 1; i < line->nr_metrics; i++) {
		struct metric_line further = further_metric(line, i);

		print_metric(page, &further);
	}
}

const struct format csv_long = {
	.begin = begin_counts,
	.count = print_count,
	.metric = print_metric,
};

static void put_ratio_headings(const struct page *page)
{
	for (size_t i = 0; i < page->nr_ratios; i++)
		put_text(page, page->ratios[i]->heading);
}

static void put_ratios(const struct page *page, const struct row_line *line)
{
	for (size_t i = 0; i < page->nr_ratios; i++)
		put_number(page, line->metrics[i].value, metric_decimals(&line->metrics[i]), "");
}

static void begin_wide(const struct page *page)
{
	enum grouping grouping = page->shape->grouping;

	if (!page->is_first)
		return;
	put_sheet_headings(page);
	put_name_headings(page, groups_threads(grouping) ? "comm" : grouping_info(grouping)->key);
	if (grouping == BY_THREAD || grouping == BY_PROCESS)
		put_text(page, "pid");
	if (grouping == BY_THREAD)
		put_text(page, "tid");
	put_cgroup(page, "cgroup");
	for (size_t i = 0; i < page->shape->columns.count; i++)
		put_text(page, page->shape->columns.items[i].heading);
	put_ratio_headings(page);
	end_line(page);
}

static void print_wide(const struct page *page, const struct row_line *line)
{
	const struct columns *columns = &page->shape->columns;
	enum grouping grouping = page->shape->grouping;
	const struct row_name *name = &line->name;

	put_sheet_fields(page);
	put_name_fields(page, &(struct row_name){ .text = name->text }, line->nr_cpus);
	if (grouping == BY_THREAD || grouping == BY_PROCESS)
		put_number(page, name->has_id ? (double)name->pid : NAN, 0, "");
	if (grouping == BY_THREAD)
		put_number(page, name->has_id ? (double)name->id : NAN, 0, "");
	put_cgroup(page, name->cgroup);
	for (size_t i = 0; i < columns->count; i++)
		put_number(page, line->cells[i].state == CELL_COUNTED ? line->cells[i].shown : NAN,
			   columns->items[i].fractional ? 2 : 0, "");
	put_ratios(page, line);
	end_line(page);
}

const struct format csv_wide = { .begin = begin_wide, .row = print_wide, .shows = shows_all };

/* As in perf, these lines keep their last separator. */
static void begin_metrics(const struct page *page)
{
	enum grouping grouping = page->shape->grouping;

	if (!page->is_first)
		return;
	put_sheet_headings(page);
	put_name_headings(page, grouping == BY_THREAD ? "comm-pid" : grouping_info(grouping)->key);
	put_cgroup(page, "cgroup");
	put_ratio_headings(page);
	buf_char(page->out, '\n');
}

static void print_metrics(const struct page *page, const struct row_line *line)
{
	put_sheet_fields(page);
	put_name_fields(page, &line->name, line->nr_cpus);
	put_cgroup(page, line->name.cgroup);
	put_ratios(page, line);
	buf_char(page->out, '\n');
}

const struct format csv_metrics = {
	.begin = begin_metrics,
	.row = print_metrics,
	.shows = shows_hardware_metrics,
};
