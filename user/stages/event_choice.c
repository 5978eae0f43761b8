// SPDX-License-Identifier: MIT
#include "stages/event_choice.h"

#include "base/mem.h"
#include "model/site_arg.h"
#include "model/wait.h"
#include "parse/spec/filter_parse.h"
#include "parse/spec/span_spec.h"
#include "stages/dropped_calls.h"
#include "stages/event_names.h"
#include "stages/retype.h"

#define NONE SIZE_MAX

/* One event of the file, as one spec wants it. */
struct chosen {
	size_t also;		       /* the next choice of the same event, or NONE */
	const struct event_spec *spec; /* if it names the arguments; else NULL */
	struct stream_field *fields;
	struct event_arg *args; /* whose positions are among the recorded ones; they own nothing */
	size_t nr_args;
	struct value *values;
	const char *filter_text;
	struct filter *filter;
	bool has_untyped; /* fields, and a spec or a filter that may not fit their types */
};

struct event_choice {
	struct stage stage;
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

static int parse_filter(struct chosen *chosen, const struct stream_event *event, struct error *err)
{
	struct stream_event named = *event;

	/* Where a file has no CPU, a test of it finds the number that the lines would show. */
	named.parts |= PART_CPU;
	filter_free(chosen->filter);
	chosen->filter = filter_parse(chosen->filter_text,
				      &(struct field_scope){ &named, WAIT_FILTER_FIELDS }, err);
	return chosen->filter ? 0 : error_prepend(err, "--filter for %s: ", event->name);
}

static int refuse_type(const struct stream_event *event, const char *name, struct error *err)
{
	return fail_usage(err,
			  "the argument %s of %s was recorded as another type; "
			  "drop the type, or give it when recording",
			  name, event->name);
}

static int position_of(const struct stream_event *event, const char *name)
{
	for (size_t i = 0; i < event->nr_fields; i++)
		if (!strcmp(event->fields[i].name, name))
			return i;
	return NO_POSITION;
}

/* A recording keeps only the arguments that were named, so their positions have moved. */
static bool has_all_names(const struct stream_event *event, const struct event_spec *spec)
{
	for (size_t i = 0; i < spec->nr_args; i++)
		if (position_of(event, spec->args[i].name) == NO_POSITION)
			return false;
	return true;
}

/* A star stands for all that the list does not name. */
static void add_unnamed(struct chosen *chosen, const struct stream_event *event)
{
	for (size_t i = 0; i < event->nr_fields; i++)
		if (!event_arg_named(chosen->spec->args, chosen->spec->nr_args,
				     event->fields[i].name))
			*ARRAY_PUSH(chosen->args, chosen->nr_args) =
				(struct event_arg){ (char *)event->fields[i].name, .position = i };
}

static int add_named(struct chosen *chosen, const struct stream_event *event, struct event_arg arg,
		     bool by_name, struct error *err)
{
	if (by_name || arg.expression)
		arg.position = position_of(event, arg.name);
	/* NAME=OTHER gives a new name to what was recorded. */
	if (arg.position == NO_POSITION && arg.expression && !arg.expression->count)
		arg.position = position_of(event, arg.expression->root);
	if (arg.position == NO_POSITION)
		return fail_usage(err,
				  "%s was recorded without %s; an expression is worked out only "
				  "while recording",
				  event->name, arg.name);
	*ARRAY_PUSH(chosen->args, chosen->nr_args) = arg;
	return 0;
}

static int name_args(struct chosen *chosen, struct stream_event *event,
		     const struct event_spec *spec, struct error *err)
{
	size_t recorded = event_nr_args(event);
	bool by_name = has_all_names(event, spec);

	if (event_is_wait(event))
		return fail_usage(err, "%s is a wait, which takes no list of arguments; drop it",
				  event->name);
	if ((!by_name && spec->nr_positions > recorded) || event->kind == STREAM_TRACEPOINT)
		return fail_usage(
			err, "%s was recorded with %zu argument%s, not %zu; shorten the list",
			event->name, recorded, recorded == 1 ? "" : "s", spec->nr_positions);
	chosen->spec = spec;
	for (size_t i = 0; i <= spec->nr_args; i++) {
		if (spec->has_star && i == spec->star_index)
			add_unnamed(chosen, event);
		if (i < spec->nr_args && add_named(chosen, event, spec->args[i], by_name, err))
			return -1;
	}
	chosen->fields = xcalloc(chosen->nr_args, sizeof(*chosen->fields));
	chosen->values = xcalloc(chosen->nr_args, sizeof(*chosen->values));
	for (size_t i = 0; i < chosen->nr_args; i++) {
		struct stream_field *field = &chosen->fields[i];

		*field = event->fields[chosen->args[i].position];
		field->name = chosen->args[i].name;
		if (!retype_field(field, &chosen->args[i]))
			return refuse_type(event, field->name, err);
	}
	event->nr_fields = chosen->nr_args;
	return 0;
}

static bool is_untyped(const struct stream_event *event)
{
	for (size_t i = 0; i < event->nr_fields; i++)
		if (event->fields[i].type == VALUE_ANY)
			return true;
	return false;
}

/* `spec` may be NULL. */
static int choose(struct event_choice *choice, size_t source, const struct event_spec *spec,
		  const struct event_request *request, struct error *err)
{
	const char *filter = request->filter;
	struct stream_event *event = ARRAY_PUSH(choice->events, choice->info.nr_events);
	struct chosen *chosen = ARRAY_PUSH(choice->chosen, choice->nr_chosen);
	size_t *link = &choice->first_choice[source];

	*event = choice->source->events[source];
	event->index = choice->nr_chosen - 1;
	if (spec)
		event->parts = (event->parts & ~USE_PARTS) | request->use;
	*chosen = (struct chosen){ .also = NONE, .filter_text = filter };
	while (*link != NONE)
		link = &choice->chosen[*link].also;
	*link = event->index;
	if (!spec || !spec->has_args)
		chosen->fields = xmemdup(event->fields, event->nr_fields * sizeof(*event->fields));
	else if (name_args(chosen, event, spec, err))
		return -1;
	event->fields = chosen->fields;
	chosen->has_untyped = (chosen->spec || filter) && is_untyped(event);
	choice->nr_unchecked += chosen->has_untyped;
	return filter ? parse_filter(chosen, event, err) : 0;
}

static int take_request(void *context, const struct event_request *part,
			const struct event_request *whole, struct error *err)
{
	struct event_choice *choice = context;
	struct event_specs *specs = ARRAY_PUSH(choice->specs, choice->nr_specs);
	const struct stream_info *source = choice->source;

	if (event_specs_parse(specs, part->events, err))
		return -1;
	for (size_t i = 0; i < specs->count; i++) {
		bool *fits AUTO_FREE = events_for_use(source, &specs->items[i], part->use, err);

		if (!fits)
			return -1;
		for (size_t j = 0; j < source->nr_events; j++) {
			if (!fits[j])
				continue;
			if (choose(choice, j, &specs->items[i], part, err))
				return -1;
			choice->events[choice->info.nr_events - 1].request = whole;
		}
	}
	return 0;
}

static int list_names(void *context, const char *events, struct strmap *names, struct error *err)
{
	const struct stream_info *source = ((const struct event_choice *)context)->source;
	bool *named AUTO_FREE = events_named(source, events, err);

	for (size_t i = 0; named && i < source->nr_events; i++)
		if (named[i])
			strmap_add(names, source->events[i].name, strlen(source->events[i].name));
	return named ? 0 : -1;
}

/* A trigger is printed too. */
static bool is_trigger(const struct event_choice *choice, size_t source)
{
	for (size_t i = choice->first_choice[source]; i != NONE; i = choice->chosen[i].also)
		if (choice->events[i].parts & PART_FOR_TRIGGER)
			return true;
	return false;
}

/* Spans in Go code need these, and no flag names them. */
static int choose_parking(struct event_choice *choice, struct error *err)
{
	for (size_t i = 0; i < choice->source->nr_events; i++)
		if (choice->source->events[i].parts & PART_FOR_PARKING &&
		    choose(choice, i, NULL, &(struct event_request){ 0 }, err))
			return -1;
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

static void choice_free(struct event_choice *choice)
{
	for (size_t i = 0; i < choice->nr_chosen; i++) {
		struct chosen *chosen = &choice->chosen[i];

		free(chosen->fields);
		free(chosen->args);
		free(chosen->values);
		filter_free(chosen->filter);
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

static int convert_args(struct chosen *chosen, struct record *record, struct error *err)
{
	for (size_t i = 0; i < chosen->nr_args; i++) {
		const struct event_arg *arg = &chosen->args[i];

		chosen->values[i] = record->args[arg->position];
		if (!retype_value(&chosen->values[i], arg))
			return refuse_type(record->event, arg->name, err);
	}
	record->args = chosen->values;
	return 0;
}

/* Where a file gives no types, the first value that could be read tells each. */
static int learn_types(struct event_choice *choice, struct chosen *chosen,
		       const struct record *record, struct error *err)
{
	bool has_learnt = false;

	for (size_t i = 0; i < record->event->nr_fields; i++) {
		if (chosen->fields[i].type == VALUE_ANY && value_is_known(&record->args[i])) {
			chosen->fields[i].type = record->args[i].type;
			has_learnt = true;
		}
	}
	if (!has_learnt)
		return 0;
	chosen->has_untyped = is_untyped(record->event);
	choice->nr_unchecked -= !chosen->has_untyped;
	return chosen->filter ? parse_filter(chosen, record->event, err) : 0;
}

/* Makes the record one of the chosen event. */
static int adapt(struct event_choice *choice, size_t index, struct record *record,
		 struct error *err)
{
	struct chosen *chosen = &choice->chosen[index];

	record->event = &choice->events[index];
	if (chosen->spec && convert_args(chosen, record, err))
		return -1;
	return chosen->has_untyped ? learn_types(choice, chosen, record, err) : 0;
}

bool event_choice_is_checked(const struct event_choice *choice)
{
	return !choice->nr_unchecked;
}

int event_choice_check(struct event_choice *choice, const struct record *record, struct error *err)
{
	size_t index =
		record->kind == RECORD_EVENT ? choice->first_choice[record->event->index] : NONE;

	for (; index != NONE; index = choice->chosen[index].also) {
		struct record copy = *record;

		if (adapt(choice, index, &copy, err))
			return -1;
	}
	return choice->nr_unchecked ? SINK_OPEN : SINK_DONE;
}

static int pass_on(struct event_choice *choice, size_t index, struct record record,
		   struct error *err)
{
	const struct chosen *chosen = &choice->chosen[index];
	bool passes;

	if (adapt(choice, index, &record, err))
		return -1;
	passes = !chosen->filter || filter_accepts(chosen->filter, &record);
	dropped_calls_see(&choice->dropped, &record, passes);
	if (!passes)
		return SINK_OPEN;
	if (record.counters) {
		for (size_t i = 0; i < choice->info.nr_counters; i++)
			choice->readings[i] = record.counters[choice->counter_sources[i]];
		record.counters = choice->readings;
	}
	return stage_pass(&choice->stage, &record, err);
}

static int choice_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct event_choice *choice = container_of(sink, struct event_choice, stage.sink);
	int state = SINK_OPEN;

	if (record->kind != RECORD_EVENT)
		return stage_pass(&choice->stage, record, err);
	for (size_t index = choice->first_choice[record->event->index];
	     index != NONE && state == SINK_OPEN; index = choice->chosen[index].also)
		state = pass_on(choice, index, *record, err);
	return state;
}

static int choice_close(struct record_sink *sink, struct error *err)
{
	struct event_choice *choice = container_of(sink, struct event_choice, stage.sink);
	int result = stage_close_next(&choice->stage, err);

	choice_free(choice);
	return result;
}

struct event_choice *event_choice_append(struct chain *chain, const struct event_requests *requests,
					 const struct string_list *counters, bool has_spans,
					 struct error *err)
{
	const struct stream_info *info = chain->info;
	struct event_choice *choice = xcalloc(1, sizeof(*choice));
	const struct request_taker taker = { list_names, take_request, choice };
	bool takes_all = requests_leave_defaults(requests);
	int failed = 0;

	choice->source = info;
	choice->info = *info;
	choice->info.nr_events = choice->info.nr_counters = 0;
	choice->first_choice = xcalloc(info->nr_events, sizeof(*choice->first_choice));
	for (size_t i = 0; i < info->nr_events; i++)
		choice->first_choice[i] = NONE;
	for (size_t i = 0; !failed && i < requests->count; i++)
		failed = request_expand(&requests->items[i], &taker, err);
	for (size_t i = 0; !failed && takes_all && i < info->nr_events; i++)
		if (!is_trigger(choice, i))
			failed = choose(choice, i, NULL, &(struct event_request){ 0 }, err);
	if (!failed && !takes_all && has_spans)
		failed = choose_parking(choice, err);
	for (size_t i = 0; !counters->count && i < info->nr_counters; i++)
		keep_counter(choice, i);
	for (size_t i = 0; !failed && i < counters->count; i++)
		failed = choose_counters(choice, counters->items[i], err);
	if (failed) {
		choice_free(choice);
		return NULL;
	}
	choice->info.events = choice->events;
	choice->info.counters = choice->counters;
	choice->readings = xcalloc(choice->info.nr_counters, sizeof(*choice->readings));
	choice->stage.sink = (struct record_sink){ choice_write, stage_flush, choice_close };
	chain_append(chain, &choice->stage, &choice->info);
	return choice;
}
