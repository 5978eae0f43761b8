// SPDX-License-Identifier: MIT
#include "stages/tables/table_value.h"

#include "base/mem.h"
#include "parse/spec/generic_events.h"
#include "stages/tables/table_keys.h"

static bool samples_time(const struct stream_event *event)
{
	char *bare AUTO_FREE = xstrndup(event->name, strcspn(event->name, ":/"));
	struct generic_event generic;

	return event->kind == STREAM_SAMPLE && generic_event_find(bare, &generic) &&
	       generic.counts != COUNTS_EVENTS;
}

/* Beside durations, only the samples of a clock are in the same unit. */
static bool bind_default(const struct stream_info *info, const struct stream_event *event,
			 bool has_durations, struct field_ref *field)
{
	struct field_scope scope = { event, FIELD(DURATION) | FIELD(PERIOD), info };

	if (field_bind(&scope, field_name(F_DURATION), field))
		return true;
	return (has_durations ? samples_time(event) : event->kind == STREAM_SAMPLE) &&
	       field_bind(&scope, field_name(F_PERIOD), field);
}

static bool is_number(const struct stream_field *field)
{
	return field->type != VALUE_STR && field->type != VALUE_BYTES;
}

static void describe(struct table_value *value, const struct stream_info *info)
{
	const char *first_event = NULL;

	value->is_time = value->is_period = true;
	for (size_t i = 0; i < info->nr_events; i++) {
		const struct stream_event *event = &info->events[i];
		const struct field_ref *field = &value->by_event[i].field;
		bool is_period = field->field == F_PERIOD && event->kind == STREAM_SAMPLE;

		if (!value->by_event[i].is_bound)
			continue;
		if (!value->name || !is_period)
			value->name = field->about.name;
		first_event = first_event ?: event->name;
		value->mixes_periods |= strcmp(first_event, event->name) != 0;
		value->is_period &= is_period;
		value->is_time &=
			is_period ? samples_time(event) : field->about.unit == UNIT_NANOSECONDS;
	}
	value->is_time &= !!value->name;
	value->is_period &= !!value->name;
	value->mixes_periods &= value->is_period;
}

int table_value_bind(struct table_value *value, const struct stream_info *info, const char *name,
		     struct error *err)
{
	bool has_durations = stream_parts(info) & PART_DURATION;
	bool is_text = false;

	*value = (struct table_value){ .by_event =
					       xcalloc(info->nr_events, sizeof(*value->by_event)) };
	for (size_t i = 0; i < info->nr_events; i++) {
		const struct stream_event *event = &info->events[i];
		struct field_scope scope = table_scope(info, event);
		struct field_ref *field = &value->by_event[i].field;

		if (event->parts & PART_SILENT ||
		    !(name ? field_bind(&scope, name, field)
			   : bind_default(info, event, has_durations, field)))
			continue;
		value->by_event[i].is_bound = is_number(&field->about);
		is_text |= !is_number(&field->about);
	}
	describe(value, info);
	if (!name || value->name)
		return 0;
	if (is_text)
		return fail_usage(err, "--value: %s is not a number; use it in --by", name);
	return table_lacks(info, "--value", name, err);
}

void table_value_unbind(struct table_value *value)
{
	free(value->by_event);
}
