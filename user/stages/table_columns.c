// SPDX-License-Identifier: MIT
#include "stages/table_columns.h"

#include "base/mem.h"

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

/* Unless it is a counter, it is added only if some event has a common field of that name. */
static void add_side(struct table_columns *columns, struct field_ref field)
{
	const struct stream_info *info = columns->info;
	struct table_side side = { field, xcalloc(info->nr_events, sizeof(bool)) };
	bool is_counter = field.field == F_COUNTER, is_wanted = is_counter;

	for (size_t i = 0; i < info->nr_events; i++) {
		const struct stream_event *event = &info->events[i];
		struct field_scope scope = { event, FIELD(OWN) - 1 };
		struct field_ref found;

		if (is_counter) {
			side.is_of_event[i] = true;
		} else if (field_bind(&scope, field.about.name, &found)) {
			side.field = found;
			is_wanted = side.is_of_event[i] = true;
		}
	}
	if (!is_wanted)
		return free(side.is_of_event);
	add_measure(columns,
		    (struct measure){ field.about.name, is_counter ? MEASURE_COUNTER : MEASURE_SIDE,
				      columns->nr_sides,
				      .is_time = side.field.about.unit == UNIT_NANOSECONDS });
	*ARRAY_PUSH(columns->sides, columns->nr_sides) = side;
}

static void add_sides(struct table_columns *columns)
{
	for (size_t i = 0; i < columns->info->nr_counters; i++) {
		const struct stream_counter *counter = &columns->info->counters[i];
		enum field_unit unit = counter->is_time ? UNIT_NANOSECONDS : UNIT_NONE;

		add_side(columns,
			 (struct field_ref){
				 F_COUNTER, i, { counter->name, VALUE_UINT, .unit = unit } });
	}
	add_side(columns, (struct field_ref){ .about.name = "queued" });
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
}

static struct amount side_of(const struct table_row *row, size_t index)
{
	const struct side_sum *side = &row->sides[index];

	return side->count || !row->summary.count ? whole_amount(side->sum) : (struct amount){};
}

struct amount measure_row(const struct table_columns *columns UNUSED, const struct measure *measure,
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
	default:
		return side_of(row, measure->which);
	}
}
