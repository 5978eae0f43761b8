// SPDX-License-Identifier: MIT
#include "script/event_choice.h"

#include "base/mem.h"
#include "parse/spec/filter_parse.h"
#include "parse/trace/tracepoint.h"
#include "script/dropped_calls.h"
#include "script/event_names.h"
#include "script/relay.h"

#define NONE SIZE_MAX

/* One event of the file, as one spec wants it. */
struct chosen {
	size_t also;		       /* the next choice of the same event, or NONE */
	const struct event_spec *spec; /* if it names the arguments; else NULL */
	const char **arg_names;
	size_t *positions; /* of each of them, among the recorded ones */
	struct value *values;
	const char *filter_text;
	struct filter *filter;
	struct tracepoint *tracepoint; /* only for a filter */
	bool is_unchecked;
};

struct event_choice {
	struct relay relay;
	const struct stream_info *source;
	struct stream_info info;
	struct event_specs *specs; /* by request */
	size_t nr_specs;
	struct stream_event *events;
	struct chosen *chosen; /* beside `events` */
	size_t nr_chosen;
	size_t nr_unchecked;
	size_t *first_choice; /* by the index of the file's event */
	struct stream_counter *counters;
	size_t *counter_sources;
	size_t nr_counter_sources;
	struct reading *readings;
	struct dropped_calls dropped;
};

/* A file tells the types of a probe's arguments only in its records, hence `args`. */
static int parse_filter(struct chosen *chosen, const struct stream_event *event,
			const struct value *args, struct error *err)
{
	const struct tracepoint *tracepoint = chosen->tracepoint;
	size_t count = tracepoint ? tracepoint->nr_fields : event->nr_args;
	struct filter_field *fields AUTO_FREE = xcalloc(count, sizeof(*fields));

	for (size_t i = 0; i < count; i++) {
		fields[i].name = tracepoint ? tracepoint->fields[i].name : event->arg_names[i];
		fields[i].type = tracepoint ? tracepoint->fields[i].type : args[i].type;
	}
	chosen->filter = filter_parse(chosen->filter_text, fields, count, err);
	return chosen->filter ? 0 : error_prepend(err, "--filter for %s: ", event->name);
}

static int prepare_tracepoint(struct chosen *chosen, const struct stream_event *event,
			      struct error *err)
{
	chosen->tracepoint = tracepoint_parse(event->format ?: "", err);
	if (!chosen->tracepoint)
		return error_prepend(err, "%s: ", event->name);
	chosen->values = xcalloc(chosen->tracepoint->nr_fields, sizeof(*chosen->values));
	return parse_filter(chosen, event, NULL, err);
}

/* A recording keeps only the arguments that were named, so their positions have moved. */
static bool bind_by_name(const struct stream_event *event, const struct event_spec *spec,
			 size_t *positions)
{
	for (size_t i = 0; i < spec->nr_args; i++) {
		size_t at = 0;

		while (at < event->nr_args && strcmp(event->arg_names[at], spec->args[i].name) != 0)
			at++;
		if (at == event->nr_args)
			return false;
		positions[i] = at;
	}
	return true;
}

static int name_args(struct chosen *chosen, struct stream_event *event,
		     const struct event_spec *spec, struct error *err)
{
	bool by_name;

	chosen->positions = xcalloc(spec->nr_args, sizeof(*chosen->positions));
	by_name = bind_by_name(event, spec, chosen->positions);
	if ((!by_name && spec->nr_positions > event->nr_args) || event->kind == STREAM_TRACEPOINT)
		return fail_usage(err,
				  "%s was recorded with %zu argument%s, not %zu; shorten the list",
				  event->name, event->nr_args, event->nr_args == 1 ? "" : "s",
				  spec->nr_positions);
	chosen->spec = spec;
	chosen->arg_names = xcalloc(spec->nr_args, sizeof(*chosen->arg_names));
	chosen->values = xcalloc(spec->nr_args, sizeof(*chosen->values));
	for (size_t i = 0; i < spec->nr_args; i++) {
		chosen->arg_names[i] = spec->args[i].name;
		if (!by_name)
			chosen->positions[i] = spec->args[i].position;
	}
	event->arg_names = chosen->arg_names;
	event->nr_args = spec->nr_args;
	return 0;
}

/* `spec` and `filter` may be NULL. */
static int choose(struct event_choice *choice, size_t source, const struct event_spec *spec,
		  const char *filter, struct error *err)
{
	struct stream_event *event = ARRAY_PUSH(choice->events, choice->info.nr_events);
	struct chosen *chosen = ARRAY_PUSH(choice->chosen, choice->nr_chosen);
	size_t *link = &choice->first_choice[source];

	*event = choice->source->events[source];
	event->index = choice->nr_chosen - 1;
	*chosen = (struct chosen){ .also = NONE, .filter_text = filter };
	while (*link != NONE)
		link = &choice->chosen[*link].also;
	*link = event->index;
	if (spec && spec->has_args && name_args(chosen, event, spec, err))
		return -1;
	chosen->is_unchecked = chosen->spec || (filter && event->kind != STREAM_TRACEPOINT);
	choice->nr_unchecked += chosen->is_unchecked;
	return filter && event->kind == STREAM_TRACEPOINT ? prepare_tracepoint(chosen, event, err)
							  : 0;
}

static int choose_requested(struct event_choice *choice, const struct event_request *request,
			    struct error *err)
{
	struct event_specs *specs = ARRAY_PUSH(choice->specs, choice->nr_specs);
	const struct stream_info *source = choice->source;

	if (event_specs_parse(specs, request->events, err))
		return -1;
	for (size_t i = 0; i < specs->count; i++) {
		const struct event_spec *spec = &specs->items[i];

		if (check_event_exists(source, spec, err))
			return -1;
		for (size_t j = 0; j < source->nr_events; j++)
			if (event_spec_matches(spec, source->events[j].name) &&
			    choose(choice, j, spec, request->filter, err))
				return -1;
	}
	return 0;
}

static void keep_counter(struct event_choice *choice, size_t source)
{
	*ARRAY_PUSH(choice->counters, choice->info.nr_counters) = choice->source->counters[source];
	*ARRAY_PUSH(choice->counter_sources, choice->nr_counter_sources) = source;
}

static int choose_counters(struct event_choice *choice, const char *list, struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };

	if (event_specs_parse(&specs, list, err))
		return -1;
	for (size_t i = 0; i < specs.count; i++) {
		size_t before = choice->info.nr_counters;

		for (size_t j = 0; j < choice->source->nr_counters; j++)
			if (event_spec_matches(&specs.items[i], choice->source->counters[j].name))
				keep_counter(choice, j);
		if (choice->info.nr_counters == before)
			return fail_usage(err,
					  "the counter %.200s was not recorded; give --counters "
					  "together with -w",
					  specs.items[i].text);
	}
	return 0;
}

struct event_choice *event_choice_new(const struct stream_info *info,
				      const struct event_requests *requests,
				      const struct string_list *counters, struct error *err)
{
	struct event_choice *choice = xcalloc(1, sizeof(*choice));
	int failed = 0;

	choice->source = info;
	choice->info = *info;
	choice->info.nr_events = choice->info.nr_counters = 0;
	choice->first_choice = xcalloc(info->nr_events, sizeof(*choice->first_choice));
	for (size_t i = 0; i < info->nr_events; i++)
		choice->first_choice[i] = NONE;
	for (size_t i = 0; !failed && !requests->count && i < info->nr_events; i++)
		failed = choose(choice, i, NULL, NULL, err);
	for (size_t i = 0; !failed && i < requests->count; i++)
		failed = choose_requested(choice, &requests->items[i], err);
	for (size_t i = 0; !counters->count && i < info->nr_counters; i++)
		keep_counter(choice, i);
	for (size_t i = 0; !failed && i < counters->count; i++)
		failed = choose_counters(choice, counters->items[i], err);
	if (failed) {
		event_choice_free(choice);
		return NULL;
	}
	choice->info.events = choice->events;
	choice->info.counters = choice->counters;
	choice->readings = xcalloc(choice->info.nr_counters, sizeof(*choice->readings));
	return choice;
}

void event_choice_free(struct event_choice *choice)
{
	for (size_t i = 0; i < choice->nr_chosen; i++) {
		struct chosen *chosen = &choice->chosen[i];

		free(chosen->arg_names);
		free(chosen->positions);
		free(chosen->values);
		filter_free(chosen->filter);
		tracepoint_free(chosen->tracepoint);
	}
	for (size_t i = 0; i < choice->nr_specs; i++)
		event_specs_free(&choice->specs[i]);
	free(choice->specs);
	free(choice->events);
	free(choice->chosen);
	free(choice->first_choice);
	free(choice->counters);
	free(choice->counter_sources);
	free(choice->readings);
	dropped_calls_free(&choice->dropped);
	free(choice);
}

const struct stream_info *event_choice_info(const struct event_choice *choice)
{
	return &choice->info;
}

/* An integer's `len` is its width in bytes, if that is known. */
static void convert_integer(struct value *value, const struct event_arg *arg)
{
	unsigned int size = value->len && value->len <= 8 ? value->len : 8;
	unsigned int unused_bits;

	value->len = arg->size ? MIN(arg->size, size) : size;
	unused_bits = 64 - 8 * value->len;
	value->u <<= unused_bits;
	if (arg->type == ARG_INT)
		value->i >>= unused_bits;
	else
		value->u >>= unused_bits;
}

/* Integers can be shown in another base or sign, and strings as bytes; nothing else was kept. */
static bool convert(struct value *value, const struct event_arg *arg)
{
	bool was_integer = value->type <= VALUE_HEX;
	bool was_text = value->type == VALUE_STR || value->type == VALUE_BYTES;
	bool has_content = value_is_known(value);

	switch (arg->type) {
	case ARG_INT:
	case ARG_UINT:
	case ARG_HEX:
		convert_integer(value, arg);
		value->type = arg->type == ARG_INT    ? VALUE_INT
			      : arg->type == ARG_UINT ? VALUE_UINT
						      : VALUE_HEX;
		return was_integer || !has_content;
	case ARG_STR:
	case ARG_BYTES:
		value->type = arg->type == ARG_STR ? VALUE_STR : VALUE_BYTES;
		if (arg->length && arg->length <= value->len && has_content) {
			value->len = arg->length;
			value->state = VALUE_OK;
		}
		return was_text || !has_content;
	case ARG_FLOAT:
		return (!was_integer && !was_text) || !has_content;
	default:
		return true;
	}
}

static int convert_args(struct chosen *chosen, struct record *record, struct error *err)
{
	for (size_t i = 0; i < chosen->spec->nr_args; i++) {
		const struct event_arg *arg = &chosen->spec->args[i];

		chosen->values[i] = record->args[chosen->positions[i]];
		if (!convert(&chosen->values[i], arg))
			return fail_usage(err,
					  "the argument %s of %s was recorded as another type; "
					  "drop the type, or give it when recording",
					  arg->name, record->event->name);
	}
	record->args = chosen->values;
	return 0;
}

/* Returns 1 if the record passes, 0 if not, or -1. */
static int apply_filter(struct chosen *chosen, const struct record *record, struct error *err)
{
	if (!chosen->filter_text)
		return 1;
	if (!chosen->filter && parse_filter(chosen, record->event, record->args, err))
		return -1;
	if (!chosen->tracepoint)
		return filter_accepts(chosen->filter, record, record->args);
	tracepoint_values(chosen->tracepoint, record->raw, record->raw_size, chosen->values);
	return filter_accepts(chosen->filter, record, chosen->values);
}

bool event_choice_is_checked(const struct event_choice *choice)
{
	return !choice->nr_unchecked;
}

/* A value that could not be read converts to any type, and so proves nothing. */
static bool has_named_values(const struct chosen *chosen)
{
	for (size_t i = 0; chosen->spec && i < chosen->spec->nr_args; i++)
		if (!value_is_known(&chosen->values[i]))
			return false;
	return true;
}

int event_choice_check(struct event_choice *choice, const struct record *record, struct error *err)
{
	size_t index =
		record->kind == RECORD_EVENT ? choice->first_choice[record->event->index] : NONE;

	for (; index != NONE; index = choice->chosen[index].also) {
		struct chosen *chosen = &choice->chosen[index];
		struct record copy = *record;

		if (!chosen->is_unchecked)
			continue;
		copy.event = &choice->events[index];
		if ((chosen->spec && convert_args(chosen, &copy, err)) ||
		    apply_filter(chosen, &copy, err) < 0)
			return -1;
		chosen->is_unchecked = !has_named_values(chosen);
		choice->nr_unchecked -= !chosen->is_unchecked;
	}
	return choice->nr_unchecked ? SINK_OPEN : SINK_DONE;
}

static int pass_on(struct event_choice *choice, size_t index, struct record record,
		   struct error *err)
{
	struct chosen *chosen = &choice->chosen[index];
	int passes;

	record.event = &choice->events[index];
	if (chosen->spec && convert_args(chosen, &record, err))
		return -1;
	passes = apply_filter(chosen, &record, err);
	dropped_calls_see(&choice->dropped, &record, passes > 0);
	if (passes <= 0)
		return passes < 0 ? -1 : SINK_OPEN;
	if (record.counters) {
		for (size_t i = 0; i < choice->info.nr_counters; i++)
			choice->readings[i] = record.counters[choice->counter_sources[i]];
		record.counters = choice->readings;
	}
	return relay_write(&choice->relay, &record, err);
}

static int choice_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct event_choice *choice = container_of(sink, struct event_choice, relay.sink);
	int state = SINK_OPEN;

	if (record->kind != RECORD_EVENT)
		return relay_write(&choice->relay, record, err);
	for (size_t index = choice->first_choice[record->event->index];
	     index != NONE && state == SINK_OPEN; index = choice->chosen[index].also)
		state = pass_on(choice, index, *record, err);
	return state;
}

static int choice_close(struct record_sink *sink, struct error *err)
{
	struct event_choice *choice = container_of(sink, struct event_choice, relay.sink);
	int result = relay_close(&choice->relay, err);

	event_choice_free(choice);
	return result;
}

struct record_sink *event_choice_sink(struct event_choice *choice, struct record_sink *next)
{
	choice->relay = (struct relay){ { choice_write, relay_flush, choice_close }, next };
	return &choice->relay.sink;
}
