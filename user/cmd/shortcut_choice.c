// SPDX-License-Identifier: MIT
#include "cmd/shortcut_choice.h"

#include "base/clock.h"
#include "base/mem.h"
#include "model/activity.h"
#include "model/wait.h"
#include "stages/spans/activities.h"
#include "stages/spans/span_fields.h"
#include "stages/tables/table_keys.h"
#include "stages/tables/table_value.h"
#include "stages/with.h"

#define THREAD_NUMBERS (FIELD(PID) | FIELD(TID) | FIELD(CPU))
#define KNOWN_NUMBERS (THREAD_NUMBERS | FIELD(DURATION) | FIELD(SELF))
#define KNOWN_KEYS                                                                      \
	(THREAD_NUMBERS | OWNER_FIELDS | FIELD(COMM) | FIELD(THREAD) | FIELD(PROCESS) | \
	 FIELD(EVENT) | FIELD(HOST))

struct choice {
	struct shortcuts shortcuts;
	const struct stream_info *source;
	const struct stream_info *info; /* as it comes out of pairing */
	struct chain chain;		/* the stages before that, which get no record */
	struct span_roles roles;
	struct span_fields fields;
};

static void choice_free(struct shortcuts *shortcuts)
{
	struct choice *choice = container_of(shortcuts, struct choice, shortcuts);

	for (size_t i = 0; i < choice->source->nr_events; i++) {
		free(shortcuts->by_event[i].subjects);
		free(shortcuts->by_event[i].uses);
	}
	free(shortcuts->by_event);
	span_fields_free(&choice->fields);
	span_roles_free(&choice->roles);
	chain_end(&choice->chain, NULL);
	free(choice);
}

static int bind_spans(struct choice *choice, const struct span_options *options)
{
	struct error ignored;

	chain_start(&choice->chain, choice->source);
	activities_append(&choice->chain);
	if (with_append(&choice->chain, &ignored))
		return -1;
	choice->info = &choice->roles.info;
	if (span_roles_find(&choice->roles, choice->chain.info, options, &ignored))
		return -1;
	return span_fields_choose(&choice->fields, &choice->roles, options, &ignored);
}

static bool is_hit(const struct stream_event *event)
{
	return event->kind != STREAM_SAMPLE && !event_is_wait(event);
}

/* `self` takes one count of the time in spans, so the kernel pairs all of them or none. */
static bool stay_on_threads(const struct choice *choice)
{
	for (size_t i = 0; i < choice->source->nr_events; i++) {
		const struct span_role *role = &choice->roles.by_event[i];
		const struct stream_event *event = &choice->source->events[i];

		if ((role->begins || role->ends) &&
		    ((role->begins && role->ends) || role->is_queued || !is_hit(event) ||
		     role->tie == TIED_BY_FIELDS || event->parts & PART_GOROUTINE))
			return false;
	}
	return true;
}

static void assign_parts(struct choice *choice)
{
	for (size_t i = 0; i < choice->source->nr_events; i++) {
		const struct span_role *role = &choice->roles.by_event[i];
		const struct stream_event *source = &choice->source->events[i];
		struct event_shortcut *event = &choice->shortcuts.by_event[i];

		if (source->parts & PART_FOR_WITH ||
		    activity_of(source->name, source->parts) == ACTIVITY_ODD_CALL)
			event->part = NEEDS_BEGINS;
		else if (role->begins || role->ends)
			event->part = role->begins ? BEGINS_SPANS : ENDS_SPANS;
		event->family = role->family;
		event->by_call = role->tie == TIED_BY_CALL;
	}
}

static bool begins_for(const struct choice *choice, size_t begin, size_t end)
{
	const struct span_role *roles = choice->roles.by_event;

	return roles[begin].begins && roles[end].ends && roles[begin].family == roles[end].family;
}

static bool is_given_by_with(const struct choice *choice, const char *name)
{
	for (size_t i = 0; i < choice->fields.first_own; i++)
		if (!strcmp(name, choice->fields.carried[i].about.name))
			return true;
	return false;
}

/* A field that a stage has bound, and what for. */
struct need {
	const struct field_ref *ref;
	enum field_use use;
	unsigned int common; /* the fields of that kind that the kernel can use so */
};

static struct shortcut_field take_own(struct choice *choice, size_t event, size_t index,
				      const struct need *need)
{
	enum field_use *uses = choice->shortcuts.by_event[event].uses;

	if (uses)
		uses[index] = MAX(uses[index], need->use);
	return (struct shortcut_field){ true, { F_OWN, index, need->ref->about } };
}

/* The address itself, its family or its port. */
static bool is_address_part(const struct choice *choice, size_t event, const char *name)
{
	const struct stream_event *call = &choice->info->events[event];
	const struct field_scope scope = { call, FIELD(OWN) };
	struct field_ref own, port;

	return field_bind(&scope, "port", &port) && field_bind(&scope, name, &own) &&
	       (own.index == port.index || own.about.type == VALUE_STR);
}

/* What is spelt out of a socket's address hangs on several fields, and is no use to a test. */
static bool locate_in_call(struct choice *choice, size_t event, const struct need *need,
			   struct shortcut_field *field)
{
	const struct stream_event *source = &choice->source->events[event];
	const struct stream_field *about = &need->ref->about;
	bool is_end = choice->roles.by_event[event].ends, is_errno = !strcmp(about->name, "errno");
	struct field_ref own;

	if (is_address_part(choice, event, about->name)) {
		for (size_t i = 0; i < source->nr_fields; i++)
			take_own(choice, event, i, need);
		return need->use == FIELD_IN_KEY;
	}
	if (field_bind(&(struct field_scope){ source, FIELD(OWN) }, is_errno ? "ret" : about->name,
		       &own))
		*field = take_own(choice, event, own.index, need);
	if (!is_end)
		field->derivation = AS_DECLARED;
	else if (field->is_there && !own.index)
		field->derivation = is_errno ? AS_ERRNO : AS_RESULT;
	else
		*field = (struct shortcut_field){ true, { F_CARRIED, .about = *about } };
	return true;
}

static bool locate_in_begin(struct choice *choice, size_t event, const struct need *need,
			    struct shortcut_field *field)
{
	const struct span_fields *fields = &choice->fields;
	const struct of_event *own = &fields->by_event[event];

	for (size_t i = own->first; i < own->first + own->count; i++) {
		if (strcmp(fields->carried[i].about.name, need->ref->about.name) != 0)
			continue;
		*field = take_own(choice, event, fields->sources[i].index, need);
		field->ref.about = fields->carried[i].about;
		return !fields->sources[i].printed.before;
	}
	return true;
}

/*
 * Says where a field of a hit or a span is in the records of `event`, which may be the span's
 * begin. Returns false if the kernel has no way to it.
 */
static bool locate(struct choice *choice, size_t event, const struct need *need,
		   struct shortcut_field *field)
{
	const struct field_ref *ref = need->ref;

	*field = (struct shortcut_field){ 0 };
	if (ref->field == F_OWN && choice->info->events[event].kind == STREAM_CALL)
		return locate_in_call(choice, event, need, field);
	if (choice->roles.by_event[event].begins)
		return ref->field != F_CARRIED || locate_in_begin(choice, event, need, field);
	*field = ref->field == F_OWN ? take_own(choice, event, ref->index, need)
				     : (struct shortcut_field){ true, *ref };
	if (ref->field == F_CARRIED)
		return !is_given_by_with(choice, ref->about.name);
	return ref->field == F_OWN || need->common & 1U << ref->field;
}

/* A --span has one begin. Returns whether the kernel can run the filter, if there is one. */
static bool choose_filter(struct choice *choice, size_t index)
{
	const struct filter *filter = choice->fields.by_event[index].filter;
	struct event_shortcut *end = &choice->shortcuts.by_event[index], *begin;
	bool is_known = true;
	size_t other = 0;

	if (!filter || end->part != ENDS_SPANS)
		return !filter;
	while (!begins_for(choice, other, index))
		other++;
	begin = &choice->shortcuts.by_event[other];
	begin->subjects = xcalloc(filter->count, sizeof(*begin->subjects));
	end->subjects = xcalloc(filter->count, sizeof(*end->subjects));
	for (size_t i = 0; i < filter->count; i++) {
		const struct need need = { &filter->tests[i].subject, FIELD_TESTED,
					   KNOWN_NUMBERS | FIELD(COMM) };

		is_known &= locate(choice, index, &need, &end->subjects[i]);
		is_known &= locate(choice, other, &need, &begin->subjects[i]);
	}
	begin->filter = end->filter = is_known ? filter : NULL;
	return is_known;
}

static bool add_key(struct choice *choice, size_t index, const struct key_binding *binding)
{
	const struct need need = { &binding->field, FIELD_IN_KEY, KNOWN_KEYS };
	struct shortcut_field field;
	bool is_known = true;

	if (binding->source != KEY_FIELD)
		return binding->source == KEY_MISSING;
	choice->shortcuts.key_fields |= KNOWN_KEYS & 1U << binding->field.field;
	for (size_t i = 0; i < choice->source->nr_events; i++)
		if (i == index || begins_for(choice, i, index))
			is_known &= locate(choice, i, &need, &field);
	return is_known;
}

static bool add_value(struct choice *choice, size_t index, const struct value_binding *binding)
{
	const struct need need = { &binding->field, FIELD_TESTED, KNOWN_NUMBERS };
	bool is_known = true;

	for (size_t i = 0; binding->is_bound && i < choice->source->nr_events; i++) {
		struct shortcut_field field;

		if (i != index && !begins_for(choice, i, index))
			continue;
		is_known &= locate(choice, i, &need, &field);
		if (!field.is_there)
			continue;
		choice->shortcuts.by_event[i].value = field;
		is_known &= field.ref.about.type <= VALUE_HEX;
	}
	return is_known;
}

static unsigned int fields_selected(const struct selection *selection)
{
	return (selection->comms.count ? FIELD(COMM) : 0) |
	       (selection->pids.count ? FIELD(PID) : 0) | (selection->tids.count ? FIELD(TID) : 0) |
	       (selection->cpus.count ? FIELD(CPU) : 0);
}

/* Whether all that is taken from its records goes into rows. */
static bool is_only_for_rows(const struct choice *choice, size_t index)
{
	enum span_part part = choice->shortcuts.by_event[index].part;
	const struct span_role *role = &choice->roles.by_event[index];
	const struct stream_event *event = &choice->info->events[index];

	if (part || role->begins || role->ends)
		return part == BEGINS_SPANS || part == ENDS_SPANS;
	return is_hit(event) && !(event->parts & (USE_PARTS | PART_SILENT));
}

static bool can_be_summed(struct choice *choice, size_t index, const struct table_keys *keys,
			  const struct table_value *value)
{
	bool is_known = add_value(choice, index, &value->by_event[index]);

	for (size_t i = 0; i < keys->count; i++)
		is_known &= add_key(choice, index, &keys->items[i].by_event[index]);
	return is_known;
}

static void choose_sums(struct choice *choice, const struct shortcut_options *options)
{
	const struct table_options *table = options->table;
	struct event_shortcut *events = choice->shortcuts.by_event;
	struct table_keys keys AUTO(table_keys_unbind) = { 0 };
	struct table_value value AUTO(table_value_unbind) = { 0 };
	struct error ignored;

	if (table_keys_bind(&keys, choice->info, &table->keys, &ignored) ||
	    table_value_bind(&value, choice->info, table->value, &ignored))
		return;
	choice->shortcuts.key_fields = fields_selected(options->selection);
	choice->shortcuts.interval_ns = table->interval_ms * NSEC_PER_MSEC;
	for (size_t i = 0; i < choice->source->nr_events; i++)
		if (is_only_for_rows(choice, i))
			events[i].uses =
				xcalloc(choice->source->events[i].nr_fields, sizeof(*events->uses));
	for (size_t i = 0; i < choice->source->nr_events; i++)
		if (events[i].uses && events[i].part != BEGINS_SPANS)
			events[i].is_summed = can_be_summed(choice, i, &keys, &value);
}

/* A row has no time for each event, no order, and no counters. */
static bool may_sum(const struct stream_info *info, const struct shortcut_options *options)
{
	return options->table && !options->selection->times.count &&
	       !options->selection->max_events && !info->nr_counters && !options->spans->unended &&
	       !(stream_parts(info) & PART_STACK);
}

struct shortcuts *shortcuts_choose(const struct stream_info *info,
				   const struct shortcut_options *options)
{
	struct choice *choice = xcalloc(1, sizeof(*choice));
	struct shortcuts *shortcuts = &choice->shortcuts;

	choice->source = info;
	*shortcuts = (struct shortcuts){
		.by_event = xcalloc(info->nr_events, sizeof(*shortcuts->by_event)),
		.slower_ns = options->selection->slower_ns,
		.selects_names = options->selection->comms.count,
		.free = choice_free,
	};
	if (bind_spans(choice, options->spans)) {
		choice_free(shortcuts);
		return NULL;
	}
	if (options->spans->has_spans && !options->spans->unended && stay_on_threads(choice))
		assign_parts(choice);
	if (may_sum(info, options))
		choose_sums(choice, options);
	for (size_t i = 0; i < info->nr_events; i++)
		shortcuts->by_event[i].is_summed &= choose_filter(choice, i);
	return shortcuts;
}
