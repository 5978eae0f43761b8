// SPDX-License-Identifier: MIT
/* --hist: the durations of spans as a summary, in text, JSON or CSV. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "script/formats.h"
#include "script/header.h"
#include "script/json.h"
#include "script/times.h"
#include "stages/histogram.h"

#define BAR_WIDTH 40
#define LABEL_WIDTH 6
#define MEAN (-1)

static const struct statistic {
	const char *label;
	const char *key;
	int permille;
} statistics[] = {
	{ "min", "min_ns", 0 },	   { "mean", "mean_ns", MEAN }, { "p50", "p50_ns", 500 },
	{ "p90", "p90_ns", 900 },  { "p99", "p99_ns", 990 },	{ "p99.9", "p999_ns", 999 },
	{ "max", "max_ns", 1000 },
};

struct counter_sum {
	unsigned __int128 sum;
	uint64_t count; /* of the spans for which it is known */
};

struct histogram_printer {
	struct printer printer;
	const struct layout *layout;
	struct histogram durations;
	struct counter_sum counters[];
};

static void histogram_print(struct printer *printer, const struct line *line,
			    struct buf *out UNUSED)
{
	struct histogram_printer *self = container_of(printer, struct histogram_printer, printer);

	if (!line->event)
		return;
	histogram_add(&self->durations, line->record->duration_ns);
	for (size_t i = 0; i < self->layout->info->nr_counters; i++) {
		if (line->record->used[i].state == VALUE_OK) {
			self->counters[i].sum += line->record->used[i].u;
			self->counters[i].count++;
		}
	}
}

static uint64_t compute(const struct histogram *durations, const struct statistic *statistic)
{
	return statistic->permille == MEAN ? histogram_mean(durations)
					   : histogram_percentile(durations, statistic->permille);
}

static double counter_mean(const struct counter_sum *counter)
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

static void end_line(struct buf *out)
{
	while (out->data[out->len - 1] == ' ')
		out->len--;
	buf_char(out, '\n');
}

static void write_bars(const struct histogram *durations, struct buf *out)
{
	uint64_t tallest = 1;

	for (size_t i = 0; i < HISTOGRAM_OCTAVES; i++)
		tallest = MAX(tallest, durations->octaves[i]);
	buf_printf(out, "%11s    %11s %10s\n", "from", "below", "spans");
	for (unsigned int i = octave_of(durations->min); i <= octave_of(durations->max); i++) {
		add_duration(octave_start(i), out);
		buf_str(out, " .. ");
		add_duration(octave_start(i + 1), out);
		buf_printf(out, " %10" PRIu64 " ", durations->octaves[i]);
		buf_fill(out, '#', howmany(durations->octaves[i] * BAR_WIDTH, tallest));
		end_line(out);
	}
	buf_char(out, '\n');
}

static void write_counter_means(const struct histogram_printer *self, struct buf *out)
{
	const struct stream_info *info = self->layout->info;

	if (info->nr_counters)
		buf_str(out, "\nmean for each span:\n");
	for (size_t i = 0; i < info->nr_counters; i++) {
		if (!self->counters[i].count)
			buf_printf(out, "%14s   ", "?");
		else if (!info->counters[i].is_time)
			buf_printf(out, "%14.3f   ", counter_mean(&self->counters[i]));
		else {
			buf_fill(out, ' ', LABEL_WIDTH);
			add_duration(counter_mean(&self->counters[i]), out);
		}
		buf_char(out, ' ');
		escape_text(out, info->counters[i].name, strlen(info->counters[i].name));
		buf_char(out, '\n');
	}
}

static void write_text(const struct histogram_printer *self, struct buf *out)
{
	const struct histogram *durations = &self->durations;

	if (durations->count)
		write_bars(durations, out);
	buf_printf(out, "%-*s%8" PRIu64 "\n", LABEL_WIDTH, "count", durations->count);
	if (!durations->count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		buf_printf(out, "%-*s", LABEL_WIDTH, statistics[i].label);
		add_duration(compute(durations, &statistics[i]), out);
		end_line(out);
	}
	write_counter_means(self, out);
}

/* These two append `unknown` where there is nothing to take it from. */
static void add_statistic(const struct histogram *durations, size_t index, const char *unknown,
			  struct buf *out)
{
	if (durations->count)
		buf_u64(out, compute(durations, &statistics[index]));
	else
		buf_str(out, unknown);
}

static void add_counter(const struct counter_sum *counter, const char *unknown, struct buf *out)
{
	if (counter->count)
		buf_printf(out, "%.3f", counter_mean(counter));
	else
		buf_str(out, unknown);
}

static void write_json(const struct histogram_printer *self, struct buf *out)
{
	const struct histogram *durations = &self->durations;
	const struct layout *layout = self->layout;

	json_number("{\"count\":", durations->count, out);
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		buf_printf(out, "\"%s\":", statistics[i].key);
		add_statistic(durations, i, "null", out);
		buf_char(out, ',');
	}
	for (size_t i = 0; i < layout->info->nr_counters; i++) {
		buf_str(out, i ? "" : "\"mean_counters\":{");
		buf_append(out, &layout->counters[i].json);
		add_counter(&self->counters[i], "null", out);
		buf_str(out, i + 1 < layout->info->nr_counters ? "," : "},");
	}
	buf_str(out, "\"buckets\":[");
	for (unsigned int i = 0; i < HISTOGRAM_OCTAVES; i++)
		if (durations->octaves[i])
			buf_printf(out,
				   "{\"from_ns\":%" PRIu64 ",\"below_ns\":%" PRIu64
				   ",\"count\":%" PRIu64 "},",
				   octave_start(i), octave_start(i + 1), durations->octaves[i]);
	json_close(']', out);
	buf_str(out, "}\n");
}

static void write_csv(const struct histogram_printer *self, struct buf *out)
{
	const struct stream_info *info = self->layout->info;
	const char *separator = self->layout->style->separator;

	buf_str(out, "count");
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
		buf_printf(out, "%s%s", separator, statistics[i].key);
	for (size_t i = 0; i < info->nr_counters; i++) {
		char *heading AUTO_FREE = xasprintf("mean_%s", info->counters[i].name);

		buf_str(out, separator);
		escape_csv(out, heading, strlen(heading), separator);
	}
	buf_printf(out, "\n%" PRIu64, self->durations.count);
	for (size_t i = 0; i < ARRAY_SIZE(statistics); i++) {
		buf_str(out, separator);
		add_statistic(&self->durations, i, "", out);
	}
	for (size_t i = 0; i < info->nr_counters; i++) {
		buf_str(out, separator);
		add_counter(&self->counters[i], "", out);
	}
	buf_char(out, '\n');
}

static void histogram_finish(struct printer *printer, struct buf *out)
{
	struct histogram_printer *self = container_of(printer, struct histogram_printer, printer);
	enum format format = self->layout->style->format;

	(format == FORMAT_JSON	? write_json
	 : format == FORMAT_CSV ? write_csv
				: write_text)(self, out);
	free(self);
}

struct printer *histogram_start(const struct layout *layout, struct buf *out)
{
	struct histogram_printer *self =
		xcalloc(1, sizeof(*self) + layout->info->nr_counters * sizeof(*self->counters));

	if (layout->style->header && layout->style->format == FORMAT_TEXT)
		header_format(layout->info, NULL, out);
	self->printer = (struct printer){ histogram_print, histogram_finish };
	self->layout = layout;
	return &self->printer;
}
