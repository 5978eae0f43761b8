// SPDX-License-Identifier: MIT
#include "stat/report.h"

#include <math.h>

#include "base/mem.h"
#include "stat/format.h"
#include "stat/own_metrics.h"

/* A title, the headings, the [other] row, and the line that the cursor rests on. */
#define SCREEN_MARGIN 4

static const struct format *const formats[][3] = {
	[SYNTAX_PLAIN] = { &plain_long, &plain_wide, &plain_metrics },
	[SYNTAX_CSV] = { &csv_long, &csv_wide, &csv_metrics },
	[SYNTAX_JSON] = { &json_long, &json_wide, &json_metrics },
};

struct walk {
	struct report *report;
	const struct format *format;
	const struct tally *tally;
	struct page page;
	struct ranking ranking;
	struct error *err;
};

void report_init(struct report *report, const struct report_style *style, struct output *output)
{
	*report =
		(struct report){ .style = *style, .output = output, .least_running_percent = 100 };
	/* This fails for a locale that is not installed, and numbers then stay as they are. */
	if (style->syntax == SYNTAX_PLAIN)
		report->locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
}

void report_free(struct report *report)
{
	if (report->locale)
		freelocale(report->locale);
}

static struct cell take_cell(struct walk *walk, const struct tally_row *row, size_t column)
{
	struct cell cell = cell_at(walk->tally, row, column);
	struct report *report = walk->report;

	report->saw_not_counted |= cell.state == CELL_NOT_COUNTED && row->kind == ROW_PLACE &&
				   !tally_withholds(walk->tally, row, column);
	if (cell.state == CELL_COUNTED)
		report->least_running_percent =
			MIN(report->least_running_percent, cell.running_percent);
	return cell;
}

static struct metric take_metric(struct walk *walk, const struct tally_row *row,
				 const struct ratio *ratio)
{
	struct metric metric = metric_at(walk->tally, row, ratio);

	if (metric.implausible)
		walk->report->implausible = ratio;
	return metric;
}

static void print_own_metric(struct walk *walk, const struct tally_row *row, size_t index,
			     const struct count_line *above)
{
	const struct shape *shape = walk->page.shape;
	const struct sheet *baseline = walk->page.sheet->baseline;
	struct moments moments = own_moments(walk->tally, row, index);
	struct metric_line line = {
		.name = above->name,
		.nr_cpus = above->cell.nr_cpus,
		.metric = take_metric(walk, row,
				      &shape->ratios.items[first_own_ratio(shape) + index]),
		.noise = moments.count ? fabs(noise_percent(moments)) : NAN,
		.change = baseline ? own_change_at(walk->tally, row, index, baseline->tally)
				   : NO_CHANGE,
	};

	if (!isnan(line.metric.value))
		walk->format->metric(&walk->page, &line);
}

static int print_count(struct walk *walk, const struct tally_row *row, size_t column)
{
	const struct shape *shape = walk->page.shape;
	const struct sheet *baseline = walk->page.sheet->baseline;
	struct count_line line = {
		.name = row_name(shape, row),
		.column = &shape->columns.items[column],
		.cell = take_cell(walk, row, column),
		.change = NO_CHANGE,
	};

	if (line.cell.state == CELL_ABSENT)
		return 0;
	for (size_t i = shape->ratios.first[column]; i < shape->ratios.first[column + 1]; i++) {
		struct metric metric = take_metric(walk, row, &shape->ratios.items[i]);

		if (!isnan(metric.value))
			line.metrics[line.nr_metrics++] = metric;
	}
	if (baseline)
		line.change = change_at(walk->tally, row, column, baseline->tally);
	walk->format->count(&walk->page, &line);
	for (size_t i = 0; i < shape->nr_own; i++)
		if (own_column(walk->tally, row, i) == column)
			print_own_metric(walk, row, i, &line);
	return output_flush_if_full(walk->report->output, walk->err);
}

static void print_unsupported(struct walk *walk, const struct column *column)
{
	struct count_line line = {
		.name = { .text = "[all]",
			  .cgroup = columns_cgroup_name(&walk->page.shape->columns, 0) },
		.column = column,
		.cell = { .state = CELL_NOT_SUPPORTED, .noise = NAN, .running_percent = 100 },
		.change = NO_CHANGE,
	};

	if (walk->page.style->lists_unsupported && walk->page.is_first && !column->by_default)
		walk->format->count(&walk->page, &line);
}

static int print_threads_by_event(struct walk *walk)
{
	const struct columns *columns = &walk->page.shape->columns;
	bool keeps_order = walk->page.style->sort && !walk->page.style->top;

	for (size_t column = 0; column < columns->count; column++) {
		if (!columns->items[column].supported) {
			print_unsupported(walk, &columns->items[column]);
			continue;
		}
		if (!keeps_order)
			ranking_sort(&walk->ranking, column);
		for (size_t i = 0; i < walk->ranking.count; i++)
			if (print_count(walk, walk->ranking.rows[i], column))
				return -1;
	}
	return 0;
}

static int print_places(struct walk *walk, size_t first_row, size_t column)
{
	for (size_t i = 0; i < walk->page.shape->places.count; i++)
		if (print_count(walk, walk->tally->rows[first_row + i], column))
			return -1;
	return 0;
}

static int print_places_by_event(struct walk *walk)
{
	const struct shape *shape = walk->page.shape;
	size_t nr_places = shape->places.count;

	for (size_t event = 0; event < shape->columns.nr_events; event++) {
		const struct placement *at = &shape->columns.placements[event];

		if (!at->merged && print_places(walk, at->cgroup * nr_places, at->column))
			return -1;
	}
	for (size_t row = nr_fixed_rows(shape); row < walk->tally->nr_rows; row += nr_places)
		for (size_t column = 0; column < shape->columns.count; column++)
			if (print_places(walk, row, column))
				return -1;
	return 0;
}

static int print_events_by_place(struct walk *walk)
{
	for (size_t i = 0; i < walk->tally->nr_rows; i++)
		for (size_t column = 0; column < walk->page.shape->columns.count; column++)
			if (print_count(walk, walk->tally->rows[i], column))
				return -1;
	return 0;
}

static int print_rows(struct walk *walk)
{
	const struct page *page = &walk->page;
	struct cell *cells AUTO_FREE = xcalloc(page->shape->columns.count, sizeof(*cells));
	struct metric *metrics AUTO_FREE = xcalloc(page->nr_ratios, sizeof(*metrics));

	for (size_t i = 0; i < walk->ranking.count; i++) {
		const struct tally_row *row = walk->ranking.rows[i];
		struct row_line line = { row_name(page->shape, row), 0, cells, metrics };

		for (size_t column = 0; column < page->shape->columns.count; column++) {
			cells[column] = take_cell(walk, row, column);
			line.nr_cpus = MAX(line.nr_cpus, cells[column].nr_cpus);
		}
		for (size_t ratio = 0; ratio < page->nr_ratios; ratio++)
			metrics[ratio] = take_metric(walk, row, page->ratios[ratio]);
		walk->format->row(page, &line);
		if (output_flush_if_full(walk->report->output, walk->err))
			return -1;
	}
	return 0;
}

static void measure_rows(struct walk *walk)
{
	struct page *page = &walk->page;
	const struct shape *shape = page->shape;

	for (size_t i = 0; i < shape->ratios.count; i++)
		if (walk->format->shows(&shape->columns, &shape->ratios.items[i]))
			*ARRAY_PUSH(page->ratios, page->nr_ratios) = &shape->ratios.items[i];
	page->nr_rows = walk->tally->nr_rows;
	page->largest = xcalloc(shape->columns.count, sizeof(*page->largest));
	for (size_t i = 0; i < walk->ranking.count; i++)
		for (size_t column = 0; column < shape->columns.count; column++)
			page->largest[column] =
				fmax(page->largest[column],
				     cell_at(walk->tally, walk->ranking.rows[i], column).shown);
}

static size_t sort_column(const struct columns *columns, const char *heading)
{
	if (heading)
		return columns_find(columns, heading);
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i].supported && event_is_attributable(columns->items[i].event))
			return i;
	return NO_COLUMN;
}

static void rank_rows(struct walk *walk)
{
	const struct report_style *style = walk->page.style;
	const struct tally *tally = walk->tally;
	size_t lines = walk->page.sheet->screen.lines;
	size_t margin = SCREEN_MARGIN + !!tally->overflow + !!tally->unattributed;
	size_t top = style->top;

	if (lines) {
		size_t room = MAX(lines, margin + 1) - margin;

		top = top ? MIN(top, room) : room;
	}
	ranking_init(&walk->ranking, tally, sort_column(&tally->shape->columns, style->sort), top);
	/* Else a reader could not tell an idle tick from one that was missed. */
	if (walk->page.sheet->kind == SHEET_INTERVAL)
		ranking_show_idle(&walk->ranking);
	if (lines && !groups_threads(tally->shape->grouping))
		walk->ranking.count = MIN(walk->ranking.count, top + 1);
}

static int print_body(struct walk *walk)
{
	enum grouping grouping = walk->page.shape->grouping;

	if (walk->format->row)
		return print_rows(walk);
	if (groups_threads(grouping))
		return print_threads_by_event(walk);
	return groups_cpus(grouping) ? print_events_by_place(walk) : print_places_by_event(walk);
}

static int print_as(struct report *report, const struct format *format, const struct sheet *sheet,
		    struct error *err)
{
	locale_t previous = uselocale(report->locale);
	struct walk walk = {
		.report = report,
		.format = format,
		.tally = sheet->tally,
		.page = { .out = &report->output->buf,
			  .style = &report->style,
			  .sheet = sheet,
			  .shape = sheet->tally->shape,
			  .is_first = !report->has_printed },
		.err = err,
	};
	int failed;

	rank_rows(&walk);
	if (format->row)
		measure_rows(&walk);
	if (format->begin)
		format->begin(&walk.page);
	failed = print_body(&walk);
	if (format->end && !failed)
		format->end(&walk.page);
	report->has_printed = true;

	ranking_free(&walk.ranking);
	free(walk.page.ratios);
	free(walk.page.largest);
	uselocale(previous);
	return failed ? -1 : output_flush(report->output, err);
}

int report_print(struct report *report, const struct sheet *sheet, struct error *err)
{
	return print_as(report, formats[report->style.syntax][report->style.layout], sheet, err);
}

int report_print_changes(struct report *report, const struct sheet *sheet, struct error *err)
{
	if (report->style.syntax != SYNTAX_PLAIN)
		return 0;
	return print_as(report, &plain_changes, sheet, err);
}
