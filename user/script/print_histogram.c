// SPDX-License-Identifier: MIT
/* --hist alone: the one row of a table of durations, in text, JSON or CSV. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "script/formats.h"
#include "script/header.h"
#include "script/json.h"
#include "script/table_cells.h"

#define LABEL_WIDTH 6

struct histogram_printer {
	struct printer printer;
	const struct layout *layout;
};

static bool is_statistic(const struct measure *measure)
{
	return measure->kind == MEASURE_MEAN || measure->kind == MEASURE_PERCENTILE;
}

static double counter_mean(const struct side_sum *counter)
{
	return (double)counter->sum / counter->count;
}

static void add_duration(double ns, struct buf *out)
{
	static const char *const units[] = { "ns", "us", "ms", "s " };
	size_t unit = 0;

	for (; ns >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	buf_printf(out, "%8.*f %s", unit ? 3 : 0, ns, units[unit]);
}

static void write_bar(const struct summary *durations, struct octave octave, struct buf *out)
{
	add_duration(amount_as_real(octave_first(octave.index, false)), out);
	buf_str(out, " .. ");
	add_duration(amount_as_real(octave_limit(octave.index, false)), out);
	buf_printf(out, " %10" PRIu64, octave.count);
	cell_bar(durations, octave.count, out);
	buf_char(out, '\n');
}

static void write_bars(const struct summary *durations, struct buf *out)
{
	struct octave octave;
	int next = 0;

	buf_printf(out, "%11s    %11s %10s\n", "from", "below", "spans");
	for (size_t position = 0; summary_next_octave(durations, &position, &octave);) {
		for (; next && next < octave.index; next++)
			write_bar(durations, (struct octave){ next }, out);
		write_bar(durations, octave, out);
		next = octave.index ? octave.index + 1 : octave_of_power(0);
	}
	buf_char(out, '\n');
}

static void write_counter_means(const struct stream_info *info, const struct side_sum *counters,
				struct buf *out)
{
	if (info->nr_counters)
		buf_str(out, "\nmean for each span:\n");
	for (size_t i = 0; i < info->nr_counters; i++) {
		if (!counters[i].count)
			buf_printf(out, "%14s   ", "?");
		else if (!info->counters[i].is_time)
			buf_printf(out, "%14.3f   ", counter_mean(&counters[i]));
		else {
			buf_fill(out, ' ', LABEL_WIDTH);
			add_duration(counter_mean(&counters[i]), out);
		}
		buf_char(out, ' ');
		escape_text(out, info->counters[i].name, strlen(info->counters[i].name));
		buf_char(out, '\n');
	}
}

static void write_text(const struct layout *layout, const struct shown_row *row, struct buf *out)
{
	const struct table_columns *columns = layout->info->table;
	const struct summary *durations = &row->row->summary;

	if (durations->nr_values)
		write_bars(durations, out);
	buf_printf(out, "%-*s%8" PRIu64 "\n", LABEL_WIDTH, "count", durations->count);
	if (!durations->nr_values)
		return;
	for (size_t i = 0; i < columns->nr_measures; i++) {
		const char *name = columns->measures[i].name;

		if (!is_statistic(&columns->measures[i]))
			continue;
		buf_printf(out, "%-*s", LABEL_WIDTH, strcmp(name, "p999") ? name : "p99.9");
		add_duration(amount_as_real(row->amounts[i]), out);
		out->len -= out->data[out->len - 1] == ' ';
		buf_char(out, '\n');
	}
	write_counter_means(layout->info, row->row->sides, out);
}

static void add_counter(const struct side_sum *counter, const char *unknown, struct buf *out)
{
	if (counter->count)
		buf_printf(out, "%.3f", counter_mean(counter));
	else
		buf_str(out, unknown);
}

static void write_json(const struct layout *layout, const struct shown_row *row, struct buf *out)
{
	const struct table_columns *columns = layout->info->table;

	json_number("{\"count\":", row->row->summary.count, out);
	for (size_t i = 0; i < columns->nr_measures; i++) {
		if (!is_statistic(&columns->measures[i]))
			continue;
		buf_printf(out, "\"%s_ns\":", columns->measures[i].name);
		cell_amount(&columns->measures[i], row->amounts[i], "null", out);
		buf_char(out, ',');
	}
	for (size_t i = 0; i < layout->info->nr_counters; i++) {
		buf_str(out, i ? "" : "\"mean_counters\":{");
		buf_append(out, &layout->counters[i].json);
		add_counter(&row->row->sides[i], "null", out);
		buf_str(out, i + 1 < layout->info->nr_counters ? "," : "},");
	}
	buf_str(out, "\"buckets\":");
	cell_buckets(&row->row->summary, true, out);
	buf_str(out, "}\n");
}

static void write_csv(const struct layout *layout, const struct shown_row *row, struct buf *out)
{
	const struct stream_info *info = layout->info;
	const struct table_columns *columns = info->table;
	const char *separator = layout->style->separator;

	buf_str(out, "count");
	for (size_t i = 0; i < columns->nr_measures; i++)
		if (is_statistic(&columns->measures[i]))
			buf_printf(out, "%s%s_ns", separator, columns->measures[i].name);
	for (size_t i = 0; i < info->nr_counters; i++) {
		char *heading AUTO_FREE = xasprintf("mean_%s", info->counters[i].name);

		buf_str(out, separator);
		escape_csv(out, heading, strlen(heading), separator);
	}
	buf_printf(out, "\n%" PRIu64, row->row->summary.count);
	for (size_t i = 0; i < columns->nr_measures; i++) {
		if (!is_statistic(&columns->measures[i]))
			continue;
		buf_str(out, separator);
		cell_amount(&columns->measures[i], row->amounts[i], "", out);
	}
	for (size_t i = 0; i < info->nr_counters; i++) {
		buf_str(out, separator);
		add_counter(&row->row->sides[i], "", out);
	}
	buf_char(out, '\n');
}

static void histogram_print(struct printer *printer, const struct line *line, struct buf *out)
{
	const struct layout *layout =
		container_of(printer, struct histogram_printer, printer)->layout;
	enum format format = layout->style->format;

	if (line->record->kind == RECORD_ROW)
		(format == FORMAT_JSON	? write_json
		 : format == FORMAT_CSV ? write_csv
					: write_text)(layout, line->record->row, out);
}

static void histogram_finish(struct printer *printer, struct buf *out UNUSED)
{
	free(container_of(printer, struct histogram_printer, printer));
}

struct printer *histogram_start(const struct layout *layout, struct buf *out)
{
	struct histogram_printer *self = xcalloc(1, sizeof(*self));

	if (layout->style->header && layout->style->format == FORMAT_TEXT)
		header_format(layout->info, NULL, out);
	*self = (struct histogram_printer){ { histogram_print, histogram_finish }, layout };
	return &self->printer;
}
