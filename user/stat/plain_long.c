// SPDX-License-Identifier: MIT
/* perf stat's plain layout, and the changes between commands. */
#include <math.h>

#include "stat/format.h"

#define METRIC_WIDTH 38

static void begin_counts(const struct page *page)
{
	if (!plain_open(page) || page->sheet->kind != SHEET_INTERVAL)
		return;
	plain_time_heading(page);
	plain_row_heading(page);
	buf_printf(page->out, "%*s %*s events\n", COUNT_WIDTH, "counts",
		   page->shape->columns.unit_width, "unit");
}

static void put_padded(struct buf *out, const char *text, size_t width)
{
	size_t start = out->len;

	plain_text(out, text);
	buf_align_left(out, start, width);
}

static void put_event(const struct page *page, const char *event, const struct row_name *name)
{
	put_padded(page->out, event, EVENT_WIDTH);
	if (page->shape->columns.has_cgroups) {
		buf_char(page->out, ' ');
		put_padded(page->out, name->cgroup, CGROUP_WIDTH);
	}
}

static void put_metric(struct buf *out, const struct metric *metric)
{
	double value;
	const char *unit = metric_with_prefix(metric, &value);

	if (metric_decimals(metric) > 2)
		buf_printf(out, " # %8.*f ", metric_decimals(metric), value);
	else
		buf_printf(out, " # %7.2f%c ", value,
			   metric->ratio->style == RATIO_PERCENT ? '%' : ' ');
	plain_text(out, unit);
}

/* Starts a line that has a ratio and no count. */
static void skip_count(const struct page *page, const struct row_name *name, uint32_t nr_cpus)
{
	const struct columns *columns = &page->shape->columns;

	plain_time(page);
	plain_row_name(page, name, nr_cpus);
	buf_fill(page->out, ' ', COUNT_WIDTH + columns->unit_width + 2);
	put_event(page, "", name);
}

static void put_noise(struct buf *out, double noise)
{
	if (noise > 0)
		buf_printf(out, "  ( +-%6.2f%% )", noise);
}

static void print_count(const struct page *page, const struct count_line *line)
{
	const struct columns *columns = &page->shape->columns;
	const struct cell *cell = &line->cell;
	struct buf *out = page->out;
	size_t start;

	plain_time(page);
	plain_row_name(page, &line->name, cell->nr_cpus);
	if (cell->state == CELL_COUNTED)
		plain_number(page, cell->shown, line->column->fractional, COUNT_WIDTH);
	else
		buf_printf(out, "%*s", COUNT_WIDTH, missing_count_text(cell->state));
	buf_char(out, ' ');
	put_padded(out, line->column->event->unit, columns->unit_width + 1);
	put_event(page, line->column->name, &line->name);

	start = out->len;
	for (size_t i = 0; i < line->nr_metrics; i++) {
		if (i) {
			buf_char(out, '\n');
			skip_count(page, &line->name, cell->nr_cpus);
			start = out->len;
		}
		put_metric(out, &line->metrics[i]);
		if (line->metrics[i].implausible)
			buf_str(out, " (implausible)");
	}
	buf_align_left(out, start, METRIC_WIDTH);
	put_noise(out, cell->noise);
	if (cell->running_percent < 100)
		buf_printf(out, "  (%.2f%%)", cell->running_percent);
	buf_char(out, '\n');
}

static void print_metric(const struct page *page, const struct metric_line *line)
{
	size_t start;

	skip_count(page, &line->name, line->nr_cpus);
	start = page->out->len;
	put_metric(page->out, &line->metric);
	buf_align_left(page->out, start, METRIC_WIDTH);
	put_noise(page->out, line->noise);
	buf_char(page->out, '\n');
}

const struct format plain_long = {
	.begin = begin_counts,
	.count = print_count,
	.metric = print_metric,
	.end = plain_footer,
};

static void begin_changes(const struct page *page)
{
	buf_str(page->out, " Change from ");
	plain_text(page->out, page->sheet->baseline->title);
	buf_str(page->out, " to ");
	plain_text(page->out, page->sheet->title);
	buf_str(page->out, ", with 95% intervals:\n\n");
}

static void put_change(struct buf *out, const struct change *change)
{
	size_t start = out->len;

	if (isnan(change->percent))
		buf_printf(out, "%10s", "from 0");
	else if (isinf(change->high))
		buf_printf(out, "%+9.2f%%  [%+.2f%%, unbounded]", change->percent, change->low);
	else
		buf_printf(out, "%+9.2f%%  [%+.2f%%, %+.2f%%]", change->percent, change->low,
			   change->high);
	buf_align_left(out, start, 34);
	buf_char(out, ' ');
}

static void print_change(const struct page *page, const char *of, const struct row_name *name,
			 uint32_t nr_cpus, const struct change *change)
{
	if (change->verdict == VERDICT_NONE)
		return;
	plain_row_name(page, name, nr_cpus);
	put_change(page->out, change);
	put_event(page, of, name);
	buf_printf(page->out, " %s\n", verdict_text(change->verdict));
}

static void print_count_change(const struct page *page, const struct count_line *line)
{
	print_change(page, line->column->name, &line->name, line->cell.nr_cpus, &line->change);
}

static void print_metric_change(const struct page *page, const struct metric_line *line)
{
	print_change(page, line->metric.ratio->heading, &line->name, line->nr_cpus, &line->change);
}

static void end_changes(const struct page *page)
{
	static const char *const words[] = {
		[VERDICT_NOISE] = "within noise",
		[VERDICT_LOWER] = "faster",
		[VERDICT_HIGHER] = "slower",
	};
	const struct sheet *sheet = page->sheet, *baseline = sheet->baseline;
	struct change change = change_between(moments_of(baseline->seconds, baseline->tally->runs),
					      moments_of(sheet->seconds, sheet->tally->runs));

	if (change.verdict == VERDICT_NONE) {
		buf_str(page->out, " Too few runs to tell.\n\n");
		return;
	}
	if (page->shape->columns.count)
		buf_char(page->out, '\n');
	put_change(page->out, &change);
	buf_printf(page->out, "%-*s %s\n\n", EVENT_WIDTH, "time elapsed", words[change.verdict]);
}

const struct format plain_changes = {
	.begin = begin_changes,
	.count = print_count_change,
	.metric = print_metric_change,
	.end = end_changes,
};
