// SPDX-License-Identifier: MIT
/* System calls. A thread is in at most one. An entry keeps room_for_address() in its `addr`. */
#include "base/mem.h"
#include "model/constants.h"
#include "model/record_copy.h"
#include "model/socket_address.h"
#include "stages/spans/activity_kinds.h"
#include "stages/spans/call_fields.h"

/* An entry or an exit. */
struct side {
	struct call *call; /* NULL if the stream has no entry to it */
	int places[MAX_CALL_ARGS + 1];
};

struct call {
	const struct stream_event *entry; /* these two are the source's */
	const struct stream_event *exit;
	struct call_fields fields;
	bool execs;
	bool never_returns;
};

struct calls {
	struct strmap by_name;
	struct enumeration *errors;
	struct idmap exec_threads; /* by process, a uint64_t: an exec gives its thread another id */
	/* A command is traced from within its exec. That line has no duration. */
	const struct stream_event *first_exec;
	bool has_begun;
	struct side sides[]; /* by event */
};

static struct call *call_of(struct calls *calls, const struct stream_event *event)
{
	const char *name = call_name_in(event->name);
	struct strmap_entry *known = strmap_add(&calls->by_name, name, strlen(name));

	if (!known->value)
		known->value = xmemdup(&(struct call){ .execs = call_execs(name),
						       .never_returns = call_never_returns(name) },
				       sizeof(struct call));
	return known->value;
}

static void describe_side(struct activities *activities, struct side *side, size_t index)
{
	struct stream_event *event = &activities->events[index];
	struct calls *calls = activities->calls;
	struct call *call = side->call;

	if (!call->fields.count)
		call_fields_init(&call->fields, call->entry, call->exit, calls->errors);
	call_fields_locate(call->fields.items, call->fields.nr_args + 1,
			   &activities->source->events[index], side->places);
	event->kind = STREAM_CALL;
	event->fields = call->fields.items;
	event->nr_fields = call->fields.count;
	if (call->never_returns)
		event->parts &= ~PART_FOR_BEGIN;
	if (!calls->first_exec && event->parts & PART_FOR_END &&
	    !strcmp(call_name_in(event->name), "execve")) {
		struct stream_event *twin = &activities->events[activities->info.nr_events];

		*twin = *event;
		twin->index = activities->info.nr_events++;
		twin->parts &= ~PART_FOR_END;
		calls->first_exec = twin;
	}
}

void calls_describe(struct activities *activities)
{
	const struct stream_info *source = activities->source;
	struct calls *calls = xcalloc(1, sizeof(*calls) + source->nr_events * sizeof(struct side));

	activities->calls = calls;
	calls->errors = errno_names();
	for (size_t i = 0; i < source->nr_events; i++) {
		const struct stream_event *event = &source->events[i];

		if (!activities->kinds[i] || !call_name_in(event->name))
			continue;
		calls->sides[i].call = call_of(calls, event);
		if (event->parts & PART_FOR_BEGIN)
			calls->sides[i].call->entry = event;
		else
			calls->sides[i].call->exit = event;
	}
	for (size_t i = 0; i < source->nr_events; i++) {
		if (calls->sides[i].call && calls->sides[i].call->entry)
			describe_side(activities, &calls->sides[i], i);
		else
			calls->sides[i].call = NULL;
	}
}

void calls_free(struct calls *calls)
{
	strmap_free(&calls->by_name, free);
	idmap_free(&calls->exec_threads, free);
	enumeration_free(calls->errors);
	free(calls);
}

static struct value unknown(const struct stream_field *field)
{
	return (struct value){ field->type == VALUE_ANY ? VALUE_INT : field->type,
			       VALUE_UNREADABLE };
}

static struct value read_arg(const struct record *record, int place,
			     const struct stream_field *field)
{
	struct value value = place == NOWHERE ? unknown(field) : record_field(record, place);
	unsigned int unused_bits = (64 - 8 * field->width) % 64;

	if (value.type > VALUE_HEX || field->type > VALUE_HEX)
		return value;
	value.type = field->type;
	value.u <<= unused_bits;
	value.u = field->type == VALUE_INT ? (uint64_t)(value.i >> unused_bits)
					   : value.u >> unused_bits;
	return value;
}

static void spell_address(const struct call_fields *fields, struct value *args, struct buf *room)
{
	struct value *arg = &args[fields->address];
	struct socket_address address;

	if (arg->type <= VALUE_HEX)
		arg->state = arg->state == VALUE_OK && !arg->u ? VALUE_NULL : VALUE_UNREADABLE;
	address = socket_address_read(arg, room);
	*arg = address.text;
	args[fields->nr_args + CALL_FAMILY] = address.family;
	args[fields->nr_args + CALL_PORT] = address.port;
}

/* A buffer whose size could not be read may have had no room at all. */
static uint64_t room_for_address(const struct call_fields *fields, const struct record *entry)
{
	struct value room;

	if (fields->room == NOWHERE)
		return UINT64_MAX;
	room = record_field(entry, fields->room);
	return room.state == VALUE_OK ? room.u : 0;
}

/* The kernel tells the address's whole length, however little of it the buffer took. */
static void cut_to_room(struct value *address, uint64_t room)
{
	if (address->type != VALUE_BYTES || !value_is_known(address) || address->len <= room)
		return;
	address->len = room;
	address->state = VALUE_CUT;
}

/* A summed entry comes just before its exit, and leaves its thread's own call alone. */
static uint64_t caller_of(const struct activities *activities, const struct record *record)
{
	return record->summed ? UINT64_MAX : record_identity(&activities->info, record, F_THREAD);
}

static int see_entry(struct activities *activities, const struct side *side,
		     const struct record *record, struct error *err)
{
	const struct call_fields *fields = &side->call->fields;
	uint64_t thread = caller_of(activities, record);
	struct value args[ARRAY_SIZE(fields->items)];
	struct record begin = activity_record(activities, record, args);

	for (size_t i = 0; i < fields->count; i++)
		args[i] = read_arg(record, i < fields->nr_args ? side->places[i] : NOWHERE,
				   &fields->items[i]);
	if (fields->address != NOWHERE)
		spell_address(fields, args, &activities->text);
	begin.addr = room_for_address(fields, record);
	record_free(begun_take(activities, &activities->open_calls, thread));
	if (!side->call->never_returns)
		begun_add(activities, &activities->open_calls, thread, &begin);
	if (side->call->execs)
		free(idmap_put(&activities->calls->exec_threads,
			       record_identity(&activities->info, record, F_PROCESS),
			       xmemdup(&thread, sizeof(thread))));
	return record->summed ? SINK_OPEN : stage_pass(&activities->stage, &begin, err);
}

static void set_result(struct value *results, struct value ret)
{
	bool has_failed = ret.state == VALUE_OK && ret.i < 0 && ret.i >= -MAX_ERRNO;

	results[CALL_RET] = ret;
	results[CALL_ERRNO] = has_failed ? (struct value){ VALUE_INT, .i = -ret.i }
					 : (struct value){ VALUE_INT, VALUE_NULL };
	if (has_failed && errno_restarts(-ret.i))
		results[CALL_RET] = (struct value){ VALUE_INT, VALUE_UNREADABLE };
}

/* Fills in what the entry could not read. A failed call has left its buffers as they were. */
static void complete_args(const struct call_fields *fields, const int *places,
			  const struct record *begin, const struct record *exit, struct value *args,
			  struct buf *room)
{
	bool has_failed = args[fields->nr_args + CALL_ERRNO].state == VALUE_OK;

	for (size_t i = 0; i < fields->nr_args; i++) {
		bool is_address = (int)i == fields->address;

		if (args[i].state != VALUE_UNREADABLE || places[i] == NOWHERE ||
		    (is_address && fields->is_filled_in && has_failed))
			continue;
		args[i] = record_field(exit, places[i]);
		if (is_address && begin)
			cut_to_room(&args[i], begin->addr);
		if (is_address)
			spell_address(fields, args, room);
	}
}

static struct value result_of(const struct side *side, const struct record *exit)
{
	const struct call_fields *fields = &side->call->fields;

	return read_arg(exit, side->places[fields->nr_args], &fields->items[fields->nr_args]);
}

/* An execveat that succeeds leaves as an execve, so `call` need not be the exit's own. */
static int pass_exit(struct activities *activities, const struct call *call,
		     const struct record *begin, const struct record *exit, struct error *err)
{
	const struct side *side = &activities->calls->sides[exit->event->index];
	const struct call_fields *fields = &call->fields;
	struct value args[ARRAY_SIZE(fields->items)];
	struct record end = activity_record(activities, exit, args);
	int places[MAX_CALL_ARGS + 1];

	for (size_t i = 0; i < fields->count; i++)
		args[i] = begin ? begin->args[i] : unknown(&fields->items[i]);
	memcpy(places, side->places, sizeof(places));
	if (call != side->call) {
		call_fields_locate(fields->items, fields->nr_args, exit->event, places);
		end.event = &activities->events[call->exit->index];
	}
	set_result(args + fields->nr_args, result_of(side, exit));
	complete_args(fields, places, begin, exit, args, &activities->text);
	if (begin)
		end.tid = begin->tid;
	else if (!exit->summed)
		end.event = activities->calls->first_exec;
	return stage_pass(&activities->stage, &end, err);
}

static int see_exit(struct activities *activities, const struct side *side,
		    const struct record *record, struct error *err)
{
	struct calls *calls = activities->calls;
	uint64_t thread = caller_of(activities, record);
	bool has_execed = side->call->execs && !result_of(side, record).u;
	uint64_t *former AUTO_FREE =
		side->call->execs
			? idmap_remove(&calls->exec_threads,
				       record_identity(&activities->info, record, F_PROCESS))
			: NULL;
	struct record *begin = begun_take(activities, &activities->open_calls,
					  has_execed && former ? *former : thread);
	const struct call *call = begin ? calls->sides[begin->event->index].call : NULL;
	int state = SINK_OPEN;

	if (call && (call == side->call || (has_execed && call->execs && call->exit)))
		state = pass_exit(activities, call, begin, record, err);
	else if (record->summed || (has_execed && !calls->has_begun && calls->first_exec &&
				    calls->first_exec->fields == side->call->fields.items))
		state = pass_exit(activities, side->call, NULL, record, err);
	record_free(begin);
	return state;
}

int calls_see(struct activities *activities, const struct record *record, struct error *err)
{
	const struct side *side = &activities->calls->sides[record->event->index];
	int state;

	if (!side->call)
		return SINK_OPEN;
	state = (record->event->parts & PART_FOR_BEGIN ? see_entry : see_exit)(activities, side,
									       record, err);
	activities->calls->has_begun = true;
	return state;
}
