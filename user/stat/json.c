// SPDX-License-Identifier: MIT
/* The layouts of -j: an object a line, spaced as perf spaces it. */
#include <math.h>

#include "base/escape.h"
#include "stat/format.h"

static void put_key(struct buf *out, const char *key)
{
	if (out->data[out->len - 1] != '{')
		buf_str(out, ", ");
	escape_json(out, key, strlen(key));
	buf_str(out, " : ");
}

static void put_string(struct buf *out, const char *key, const char *text)
{
	put_key(out, key);
	escape_json(out, text, strlen(text));
}

static void put_integer(struct buf *out, const char *key, uint64_t value)
{
	put_key(out, key);
	buf_u64(out, value);
}

static void put_number(struct buf *out, const char *key, double value, int decimals)
{
	put_key(out, key);
	if (isfinite(value))
		buf_fixed(out, value, decimals);
	else
		buf_str(out, "null");
}

static void put_quoted_number(struct buf *out, const char *key, double value, int decimals)
{
	put_key(out, key);
	buf_char(out, '"');
	buf_fixed(out, value, decimals);
	buf_char(out, '"');
}

static void open_object(struct buf *out, const char *key)
{
	put_key(out, key);
	buf_char(out, '{');
}

static void open_line(const struct page *page)
{
	const struct sheet *sheet = page->sheet;

	buf_char(page->out, '{');
	if (page->style->has_table && sheet->kind != SHEET_MEANS)
		put_integer(page->out, "run", sheet->run);
	if (page->style->has_commands)
		put_string(page->out, "command", sheet->command);
	if (sheet->kind == SHEET_INTERVAL) {
		put_key(page->out, "interval");
		put_seconds(page->out, sheet->time_ns, 0);
	}
}

static void put_name(const struct page *page, const struct row_name *name, uint32_t nr_cpus)
{
	enum grouping grouping = page->shape->grouping;
	char joined[LABEL_SIZE];

	if (grouping == BY_TARGET)
		return;
	join_row_name(name, joined);
	put_string(page->out, grouping_info(grouping)->key,
		   joined + (grouping == BY_CPU ? strlen("CPU") : 0));
	if (groups_cpus(grouping))
		put_integer(page->out, "aggregate-number", nr_cpus);
}

static void put_cgroup(const struct page *page, const struct row_name *name)
{
	if (page->shape->columns.has_cgroups)
		put_string(page->out, "cgroup", name->cgroup);
}

static int precise_decimals(const struct metric *metric)
{
	return MAX(metric_decimals(metric) + 3, 6);
}

static void put_metric(struct buf *out, const struct metric *metric)
{
	double value;
	const char *unit = metric_with_prefix(metric, &value);

	put_quoted_number(out, "metric-value", value, precise_decimals(metric));
	put_string(out, "metric-unit", unit);
}

static void put_change(struct buf *out, const struct change *change)
{
	if (change->verdict == VERDICT_NONE)
		return;
	put_number(out, "change", change->percent, 2);
	put_number(out, "change-low", change->low, 2);
	put_number(out, "change-high", change->high, 2);
	put_string(out, "verdict", verdict_text(change->verdict));
}

static void print_metric(const struct page *page, const struct metric_line *line)
{
	open_line(page);
	put_name(page, &line->name, line->nr_cpus);
	put_cgroup(page, &line->name);
	if (!isnan(line->noise))
		put_number(page->out, "variance", line->noise, 2);
	put_metric(page->out, &line->metric);
	put_change(page->out, &line->change);
	buf_str(page->out, "}\n");
}

static void print_count(const struct page *page, const struct count_line *line)
{
	const struct cell *cell = &line->cell;
	struct buf *out = page->out;

	open_line(page);
	put_name(page, &line->name, cell->nr_cpus);
	if (cell->state == CELL_COUNTED)
		put_quoted_number(out, "counter-value", cell->value, 6);
	else
		put_string(out, "counter-value", missing_count_text(cell->state));
	put_string(out, "unit", line->column->event->unit);
	put_string(out, "event", line->column->name);
	put_cgroup(page, &line->name);
	if (page->sheet->kind == SHEET_MEANS)
		put_number(out, "variance", cell->noise, 2);
	put_integer(out, "event-runtime", cell->running_ns);
	put_number(out, "pcnt-running", cell->running_percent, 2);
	if (line->nr_metrics) {
		put_metric(out, &line->metrics[0]);
	} else {
		put_quoted_number(out, "metric-value", 0, 6);
		put_string(out, "metric-unit", cell->state == CELL_COUNTED ? "(null)" : "");
	}
	put_change(out, &line->change);
	buf_str(out, "}\n");

	for (size_t i = 1; i < line->nr_metrics; i++) {
		struct metric_line further = further_metric(line, i);

		print_metric(page, &further);
	}
}

const struct format json_long = { .count = print_count, .metric = print_metric };

static void put_thread(const struct page *page, const struct row_name *name)
{
	enum grouping grouping = page->shape->grouping;

	put_string(page->out, "comm", name->text);
	if (grouping != BY_COMM)
		put_number(page->out, "pid", name->has_id ? (double)name->pid : NAN, 0);
	if (grouping == BY_THREAD)
		put_number(page->out, "tid", name->has_id ? (double)name->id : NAN, 0);
}

/* Present only if some count is an estimate. */
static void put_shares(const struct page *page, const struct cell *cells)
{
	const struct columns *columns = &page->shape->columns;
	bool is_open = false;

	for (size_t i = 0; i < columns->count; i++) {
		if (cells[i].running_percent == 100)
			continue;
		if (!is_open)
			open_object(page->out, "pcnt-running");
		is_open = true;
		put_number(page->out, columns->items[i].heading, cells[i].running_percent, 2);
	}
	if (is_open)
		buf_char(page->out, '}');
}

static void print_wide(const struct page *page, const struct row_line *line)
{
	const struct columns *columns = &page->shape->columns;
	struct buf *out = page->out;

	open_line(page);
	if (groups_threads(page->shape->grouping))
		put_thread(page, &line->name);
	else
		put_name(page, &line->name, line->nr_cpus);
	put_cgroup(page, &line->name);
	open_object(out, "counts");
	for (size_t i = 0; i < columns->count; i++)
		put_number(out, columns->items[i].heading,
			   line->cells[i].state == CELL_COUNTED ? line->cells[i].shown : NAN,
			   columns->items[i].fractional ? 6 : 0);
	buf_char(out, '}');
	open_object(out, "metrics");
	for (size_t i = 0; i < page->nr_ratios; i++)
		put_number(out, page->ratios[i]->heading, line->metrics[i].value,
			   precise_decimals(&line->metrics[i]));
	buf_char(out, '}');
	put_shares(page, line->cells);
	buf_str(out, "}\n");
}

const struct format json_wide = { .row = print_wide, .shows = shows_all };

static void print_metrics(const struct page *page, const struct row_line *line)
{
	size_t start;

	open_line(page);
	put_name(page, &line->name, line->nr_cpus);
	put_cgroup(page, &line->name);
	start = page->out->len;
	for (size_t i = 0; i < page->nr_ratios; i++)
		if (!isnan(line->metrics[i].value))
			put_quoted_number(page->out, page->ratios[i]->heading,
					  line->metrics[i].value,
					  metric_decimals(&line->metrics[i]));
	if (page->out->len == start)
		put_string(page->out, "metric-value", "none");
	buf_str(page->out, "}\n");
}

const struct format json_metrics = { .row = print_metrics, .shows = shows_hardware_metrics };
