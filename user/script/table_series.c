// SPDX-License-Identifier: MIT
#include "script/table_series.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/exposition.h"
#include "base/mem.h"

/*
 * A bucket that appears late spoils rates and sums over hosts. So those of these powers of two are
 * there from the start: 1 us to a minute, or 1 to a million.
 */
#define FIRST_TIME_POWER 9
#define LAST_TIME_POWER 35
#define LAST_PLAIN_POWER 19

char *series_name(const char *name)
{
	char *safe = xstrdup(name);

	for (char *at = safe; *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	return safe;
}

static void add_number(struct amount number, bool is_time, struct buf *out)
{
	__int128 size = number.whole < 0 ? -number.whole : number.whole;

	if (number.kind != AMOUNT_WHOLE) {
		amount_format(real_amount(number.real / (is_time ? NSEC_PER_SEC : 1)), out);
	} else if (is_time) {
		buf_str(out, number.whole < 0 ? "-" : "");
		amount_format(whole_amount(size / NSEC_PER_SEC), out);
		buf_printf(out, ".%09" PRIu64, (uint64_t)(size % NSEC_PER_SEC));
	} else {
		amount_format(number, out);
	}
}

struct sample {
	const char *family;
	const char *suffix;
	const char *labels;
	const char *last_label;
	struct amount number;
	bool is_time;
};

static void add_sample(const struct sample *sample, struct buf *out)
{
	char *name AUTO_FREE = xasprintf("%s%s", sample->family, sample->suffix ?: "");
	char *labels AUTO_FREE = xasprintf("%s%s", sample->labels, sample->last_label ?: "");

	exposition_series(out, name, labels);
	add_number(sample->number, sample->is_time, out);
	buf_char(out, '\n');
}

static const struct table_row *row_at(const struct table_totals *totals, size_t index)
{
	return ((const struct series *)totals->series.entries[index]->value)->totals;
}

static void add_counts(const struct table_totals *totals, struct buf *out)
{
	struct sample sample = { "btscript_events_total" };
	char *own_labels AUTO_FREE =
		xstrndup(totals->own_labels.data ?: "", totals->own_labels.len);

	exposition_family(out, sample.family, "counter", "Events and spans seen by btscript.");
	for (size_t i = 0; i < totals->series.count; i++) {
		sample.labels = totals->series.entries[i]->key;
		sample.number = whole_amount(row_at(totals, i)->summary.count);
		add_sample(&sample, out);
	}
	/* A series of zero would be the same in the files of all runs that have no --label. */
	if (!totals->nr_lost)
		return;
	sample = (struct sample){ "btscript_lost_events_total", .labels = own_labels,
				  .number = whole_amount(totals->nr_lost) };
	exposition_family(out, sample.family, "counter", "Events that btscript has lost.");
	add_sample(&sample, out);
}

/* Those that any series needs, as all must have the same. */
static void find_bounds(const struct table_totals *totals, struct summary *bounds)
{
	bool is_time = totals->columns->value.is_time;
	int last = is_time ? LAST_TIME_POWER : LAST_PLAIN_POWER;

	for (int power = is_time ? FIRST_TIME_POWER : 0; power <= last; power++)
		summary_add(bounds, &(struct value){ VALUE_UINT, .u = UINT64_C(1) << power }, true);
	for (size_t i = 0; i < totals->series.count; i++)
		summary_merge(bounds, &row_at(totals, i)->summary);
}

static void add_buckets(struct sample sample, const struct summary *summary,
			const struct summary *bounds, bool is_time, struct buf *out)
{
	struct buf label AUTO(buf_free) = { 0 };
	struct octave bound, next;
	size_t at = 0;
	bool has_next = summary_next_octave(summary, &at, &next);

	sample.suffix = "_bucket";
	sample.number = whole_amount(0);
	for (size_t position = 0; summary_next_octave(bounds, &position, &bound);) {
		if (has_next && next.index == bound.index) {
			sample.number.whole += next.count;
			has_next = summary_next_octave(summary, &at, &next);
		}
		label.len = 0;
		buf_str(&label, "," BUCKET_LABEL "=\"");
		add_number(octave_last(bound.index, bounds->real_sum), is_time, &label);
		buf_char(&label, '"');
		sample.last_label = buf_string(&label);
		add_sample(&sample, out);
	}
	sample.last_label = "," BUCKET_LABEL "=\"+Inf\"";
	add_sample(&sample, out);
}

static void add_histograms(const struct table_totals *totals, struct buf *out)
{
	const struct table_value *value = &totals->columns->value;
	char *name AUTO_FREE = series_name(value->name);
	char *family AUTO_FREE = xasprintf("btscript_%s%s", name,
					   value->is_time	    ? "_seconds"
					   : strstr(name, "_total") ? "_value"
								    : "");
	struct summary bounds AUTO(summary_free) = { 0 };

	exposition_family(out, family, "histogram", "Values summed by btscript.");
	find_bounds(totals, &bounds);
	for (size_t i = 0; i < totals->series.count; i++) {
		const struct summary *summary = &row_at(totals, i)->summary;
		const char *labels = totals->series.entries[i]->key;

		add_buckets((struct sample){ family, .labels = labels }, summary, &bounds,
			    value->is_time, out);
		add_sample(&(struct sample){ family, "_sum", labels, NULL, summary_sum(summary),
					     value->is_time },
			   out);
		add_sample(&(struct sample){ family, "_count", labels, NULL,
					     whole_amount(summary->nr_values) },
			   out);
	}
}

static void add_sides(const struct table_totals *totals, const char *family, bool is_time,
		      struct buf *out)
{
	const struct table_columns *columns = totals->columns;
	struct buf label AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < columns->nr_measures; i++) {
		const struct measure *measure = &columns->measures[i];

		if ((measure->kind != MEASURE_SIDE && measure->kind != MEASURE_COUNTER) ||
		    measure->is_time != is_time)
			continue;
		if (!label.len)
			exposition_family(out, family, "counter",
					  "What threads used, by btscript.");
		label.len = 0;
		exposition_label(&label, COUNTER_LABEL, measure->name, strlen(measure->name));
		for (size_t row = 0; row < totals->series.count; row++) {
			struct amount sum = measure_row(columns, measure, row_at(totals, row), 0);

			if (sum.kind)
				add_sample(&(struct sample){ family, NULL,
							     totals->series.entries[row]->key,
							     buf_string(&label), sum, is_time },
					   out);
		}
	}
}

void series_format(const struct table_totals *totals, struct buf *out)
{
	add_counts(totals, out);
	if (totals->columns->value.name)
		add_histograms(totals, out);
	add_sides(totals, "btscript_used_events_total", false, out);
	add_sides(totals, "btscript_used_seconds_total", true, out);
}
