// SPDX-License-Identifier: MIT
#include "stages/tables/table_columns.h"

#include "base/mem.h"
#include "stages/tables/counter_ratios.h"

static const struct measure statistics[] = {
	{ "sum", MEASURE_SUM },
	{ "min", MEASURE_PERCENTILE, 0, .is_detail = true },
	{ "mean", MEASURE_MEAN },
	{ "p50", MEASURE_PERCENTILE, 500 },
	{ "p90", MEASURE_PERCENTILE, 900, .is_detail = true },
	{ "p99", MEASURE_PERCENTILE, 990 },
	{ "p999", MEASURE_PERCENTILE, 999, .is_detail = true },
	{ "max", MEASURE_PERCENTILE, 1000 },
};

static struct measure *add_measure(struct table_columns *columns, struct measure measure)
{
	struct measure *added = ARRAY_PUSH(columns->measures, columns->nr_measures);

	*added = measure;
	return added;
}

static void add_statistics(struct table_columns *columns)
{
	const struct table_value *value = &columns->value;

	add_measure(columns, (struct measure){ "count", MEASURE_COUNT });
	for (size_t i = 0; value->name && i < (value->is_period ? 1 : ARRAY_SIZE(statistics)); i++)
		add_measure(columns, statistics[i])->is_time = value->is_time;
	if (value->is_period)
		add_measure(columns, (struct measure){ "percent", MEASURE_PERCENT });
}

/* Returns its index; or NO_COLUMN, for a common field that no event has. */
static size_t add_side(struct table_columns *columns, struct field_ref field)
{
	const struct stream_info *info = columns->info;
	unsigned int bit = 1U << field.field;
	struct table_side *side;

	if (field.field != F_COUNTER && !(fields_available(stream_parts(info)) & bit))
		return NO_COLUMN;
	side = ARRAY_PUSH(columns->sides, columns->nr_sides);
	*side = (struct table_side){ field, xcalloc(info->nr_events, sizeof(bool)) };
	for (size_t i = 0; i < info->nr_events; i++)
		side->is_of_event[i] =
			field.field == F_COUNTER || fields_available(info->events[i].parts) & bit;
	return side - columns->sides;
}

static void add_sides(struct table_columns *columns)
{
	const struct stream_info *info = columns->info;

	for (size_t i = 0; i < info->nr_counters; i++) {
		add_side(columns, (struct field_ref){ F_COUNTER, i });
		add_measure(columns, (struct measure){ info->counters[i].name, MEASURE_COUNTER, i,
						       .is_time = info->counters[i].is_time });
	}
	columns->duration_side =
		info->nr_counters ? add_side(columns, (struct field_ref){ F_DURATION }) : NO_COLUMN;
	columns->queued_side = add_side(columns, (struct field_ref){ F_QUEUED });
	if (columns->queued_side != NO_COLUMN)
		add_measure(columns, (struct measure){ field_name(F_QUEUED), MEASURE_SIDE,
						       columns->queued_side, .is_time = true });
}

static void add_ratios(struct table_columns *columns)
{
	counter_ratios_init(&columns->ratios, columns->info);
	for (size_t i = 0; i < columns->ratios.count; i++) {
		const struct ratio *ratio = &columns->ratios.items[i];

		if (ratio->denominator != NO_COLUMN || columns->duration_side != NO_COLUMN)
			add_measure(columns, (struct measure){ ratio->heading, MEASURE_RATIO, i,
							       ratio->style == RATIO_RATE });
	}
}

static int choose_order(struct table_columns *columns, struct error *err)
{
	const char *name = columns->options->sort ?: columns->value.name ? "sum" : "count";
	struct buf all AUTO(buf_free) = { 0 };

	if (!strcmp(name, "key"))
		return 0;
	for (size_t i = 0; i < columns->nr_measures; i++) {
		struct measure *measure = &columns->measures[i];

		if (!strcmp(name, measure->name)) {
			measure->is_detail = false;
			columns->order = measure;
			return 0;
		}
		buf_printf(&all, "%s, ", measure->name);
	}
	return fail_usage(err, "--sort: this table has no column '%s'; use %sor key", name,
			  buf_string(&all));
}

static int choose_value(struct table_columns *columns, struct error *err)
{
	const struct table_options *options = columns->options;
	struct table_value *value = &columns->value;

	if (options->is_bare_histogram && !(stream_parts(columns->info) & PART_DURATION))
		return fail_usage(err, "--hist needs durations or a value; add --span, --begin and "
				       "--end, or --value NAME");
	if (table_value_bind(value, columns->info, options->value, err))
		return -1;
	if (value->mixes_periods && !options->value && !table_keys_have(&options->keys, "event")) {
		note("the periods of different events do not add up, so rows have only a count; "
		     "add event to --by, or choose one with -e");
		*value = (struct table_value){ .by_event = value->by_event };
	}
	if (options->has_histogram && !value->name)
		return fail_usage(err, "--hist needs a value, and these events have none of their "
				       "own; add --value NAME");
	return 0;
}

int table_columns_init(struct table_columns *columns, const struct stream_info *info,
		       const struct table_options *options, struct error *err)
{
	*columns = (struct table_columns){ .options = options, .info = info };
	if (table_keys_bind(&columns->keys, info, &options->keys, err) ||
	    choose_value(columns, err))
		return -1;
	columns->has_buckets = !columns->value.is_period || options->has_histogram;
	add_statistics(columns);
	add_sides(columns);
	add_ratios(columns);
	return choose_order(columns, err);
}

void table_columns_free(struct table_columns *columns)
{
	table_keys_unbind(&columns->keys);
	table_value_unbind(&columns->value);
	for (size_t i = 0; i < columns->nr_sides; i++)
		free(columns->sides[i].is_of_event);
	free(columns->sides);
	free(columns->measures);
	ratios_free(&columns->ratios);
}

static struct amount side_of(const struct table_row *row, size_t index)
{
	const struct side_sum *side = &row->sides[index];

	return side->count || !row->summary.count ? whole_amount(side->sum) : (struct amount){};
}

static double sum_at(const struct table_row *row, size_t side)
{
	return side == NO_COLUMN ? 0 : (double)row->sides[side].sum;
}

/* Both of its terms must be of the same events. Counters do not cover the time in a queue. */
static struct amount ratio_of(const struct table_columns *columns, const struct ratio *ratio,
			      const struct table_row *row)
{
	bool is_of_time = ratio->denominator == NO_COLUMN;
	size_t denominator = is_of_time ? columns->duration_side : ratio->denominator;
	double above = MAX(sum_at(row, ratio->numerator), sum_at(row, ratio->rival));
	double below =
		sum_at(row, denominator) - (is_of_time ? sum_at(row, columns->queued_side) : 0);

	if (below <= 0 || row->sides[ratio->numerator].count != row->sides[denominator].count)
		return (struct amount){};
	return real_amount(ratio->factor * above / below);
}

struct amount measure_row(const struct table_columns *columns, const struct measure *measure,
			  const struct table_row *row, double whole)
{
	const struct summary *summary = &row->summary;

	switch (measure->kind) {
	case MEASURE_COUNT:
		return whole_amount(summary->count);
	case MEASURE_SUM:
		return summary_sum(summary);
	case MEASURE_MEAN:
		return summary_mean(summary, measure->is_time);
	case MEASURE_PERCENTILE:
		return summary_percentile(summary, measure->which);
	case MEASURE_PERCENT:
		return whole && summary->nr_values ? real_amount(100.0 * summary->sum / whole)
						   : (struct amount){};
	case MEASURE_RATIO:
		return ratio_of(columns, &columns->ratios.items[measure->which], row);
	default:
		return side_of(row, measure->which);
	}
}
