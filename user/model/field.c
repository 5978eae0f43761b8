// SPDX-License-Identifier: MIT
#include "model/field.h"

#include <string.h>

#include "model/tracepoint.h"

#define PART_PLACE (PART_IP | PART_STACK)

static const struct common_field {
	struct stream_field about;
	unsigned int needs; /* any of these stream_event_parts */
} common_fields[NR_COMMON_FIELDS] = {
	[F_HOST] = { { "host", VALUE_STR } },
	[F_COMM] = { { "comm", VALUE_STR } },
	[F_PID] = { { "pid", VALUE_UINT } },
	[F_TID] = { { "tid", VALUE_UINT } },
	[F_CPU] = { { "cpu", VALUE_UINT }, PART_CPU },
	[F_PPID] = { { "ppid", VALUE_UINT }, PART_PPID },
	[F_UID] = { { "uid", VALUE_UINT }, PART_UID },
	[F_CGROUP] = { { "cgroup", VALUE_STR }, PART_CGROUP },
	[F_TOD] = { { "tod", VALUE_ANY } },
	[F_TIME] = { { "time", VALUE_UINT, .unit = UNIT_NANOSECONDS } },
	[F_RELTIME] = { { "reltime", VALUE_UINT, .unit = UNIT_NANOSECONDS } },
	[F_DELTATIME] = { { "deltatime", VALUE_UINT, .unit = UNIT_NANOSECONDS } },
	[F_PERIOD] = { { "period", VALUE_UINT } },
	[F_EVENT] = { { "event", VALUE_STR } },
	[F_TRACE] = { { "trace", VALUE_ANY } },
	[F_ADDR] = { { "addr", VALUE_HEX }, PART_ADDR },
	[F_IP] = { { "ip", VALUE_HEX }, PART_PLACE },
	[F_SYM] = { { "sym", VALUE_STR }, PART_PLACE },
	[F_SYMOFF] = { { "symoff", VALUE_UINT }, PART_PLACE },
	[F_DSO] = { { "dso", VALUE_STR }, PART_PLACE },
	[F_SRCLINE] = { { "srcline", VALUE_STR }, PART_PLACE },
	[F_SELF] = { { "self", VALUE_UINT, .unit = UNIT_NANOSECONDS }, PART_SELF },
	[F_QUEUED] = { { "queued", VALUE_UINT, .unit = UNIT_NANOSECONDS }, PART_QUEUED },
	[F_THREAD] = { { "thread", VALUE_UINT } },
	[F_PROCESS] = { { "process", VALUE_UINT } },
	[F_DURATION] = { { "duration", VALUE_UINT, .unit = UNIT_NANOSECONDS }, PART_DURATION },
};

const char *field_name(enum field field)
{
	return common_fields[field].about.name;
}

unsigned int fields_available(unsigned int parts)
{
	unsigned int fields = 0;

	for (enum field field = 0; field < NR_COMMON_FIELDS; field++)
		if (!common_fields[field].needs || common_fields[field].needs & parts)
			fields |= 1U << field;
	return fields;
}

unsigned int owner_parts(unsigned int fields)
{
	unsigned int parts = 0;

	for (enum field field = 0; field < NR_COMMON_FIELDS; field++)
		if (fields & OWNER_FIELDS & 1U << field)
			parts |= common_fields[field].needs;
	return parts;
}

int fields_check(unsigned int fields, unsigned int parts, struct error *err)
{
	unsigned int missing = fields & ~fields_available(parts);

	if (missing)
		return fail_usage(err, "none of these events has the field %s; drop it",
				  field_name(__builtin_ctz(missing)));
	return 0;
}

static size_t count_in(const struct field_scope *scope, enum field field)
{
	if (!(scope->allowed & 1U << field))
		return 0;
	switch (field) {
	case F_OWN:
		return scope->event->nr_fields;
	case F_CARRIED:
		return scope->event->parts & PART_CARRIED ? scope->info->nr_carried : 0;
	case F_COUNTER:
		return scope->info->nr_counters;
	default:
		return !common_fields[field].needs ||
		       common_fields[field].needs & scope->event->parts;
	}
}

static struct stream_field about(const struct field_scope *scope, enum field field, size_t index)
{
	const struct stream_counter *counter;

	switch (field) {
	case F_OWN:
		return scope->event->fields[index];
	case F_CARRIED:
		return scope->info->carried[index].about;
	case F_COUNTER:
		counter = &scope->info->counters[index];
		return (struct stream_field){ counter->name, VALUE_UINT,
					      .unit = counter->is_time ? UNIT_NANOSECONDS
								       : UNIT_NONE };
	default:
		return common_fields[field].about;
	}
}

static bool find_in(const struct field_scope *scope, enum field field, const char *name,
		    struct field_ref *ref)
{
	for (size_t i = 0, count = count_in(scope, field); i < count; i++) {
		*ref = (struct field_ref){ field, i, about(scope, field, i) };
		if (!strcmp(name, ref->about.name))
			return true;
	}
	return false;
}

bool field_bind(const struct field_scope *scope, const char *name, struct field_ref *ref)
{
	for (enum field field = F_OWN; field <= F_COUNTER; field++)
		if (find_in(scope, field, name, ref))
			return true;
	/* What filters written for perf call the thread. */
	if (!strcmp(name, "common_pid"))
		name = field_name(F_TID);
	for (enum field field = 0; field < NR_COMMON_FIELDS; field++)
		if (find_in(scope, field, name, ref))
			return true;
	return false;
}

void field_suggest(const struct field_scope *scope, struct suggestions *near)
{
	for (enum field field = 0; field <= F_COUNTER; field++)
		for (size_t i = 0, count = count_in(scope, field); i < count; i++)
			suggest_consider(near, about(scope, field, i).name);
}

struct value field_read_common(enum field field, const struct record *record)
{
	return field_read(&(struct field_ref){ field, .about = common_fields[field].about },
			  record);
}

bool field_is_named(const struct stream_event *event, const char *name)
{
	return event->kind != STREAM_PROBE || strncmp(name, "arg", 3) != 0 || !name[3] ||
	       name[3 + strspn(name + 3, "0123456789")];
}

static struct value unknown(const struct field_ref *ref, enum value_state state)
{
	return (struct value){ .type = ref->about.type == VALUE_ANY ? VALUE_INT : ref->about.type,
			       .state = state };
}

static struct value number(const struct field_ref *ref, uint64_t bits)
{
	return (struct value){ .type = ref->about.type, .u = bits };
}

static struct value id(const struct field_ref *ref, uint32_t bits)
{
	return bits == UNKNOWN_ID ? unknown(ref, VALUE_UNREADABLE) : number(ref, bits);
}

static struct value text(const struct field_ref *ref, const char *string, size_t max)
{
	if (!string)
		return unknown(ref, VALUE_UNREADABLE);
	return (struct value){ .type = VALUE_STR, .len = strnlen(string, max), .bytes = string };
}

/* Several begins may each carry a field of this name. */
static struct value read_carried(const struct field_ref *ref, const struct record *record)
{
	for (size_t i = 0; i < record->nr_carried; i++)
		if (!strcmp(record->carried[i].field->about.name, ref->about.name))
			return record->carried[i].value;
	return unknown(ref, VALUE_ABSENT);
}

static struct value read_place(const struct field_ref *ref, const struct frame *place)
{
	switch (ref->field) {
	case F_IP:
		return number(ref, place->ip);
	case F_SYM:
		return text(ref, place->sym, UINT32_MAX);
	case F_SYMOFF:
		return place->sym ? number(ref, place->offset) : unknown(ref, VALUE_UNREADABLE);
	case F_DSO:
		return text(ref, place->dso, UINT32_MAX);
	default:
		return text(ref, place->srcline, UINT32_MAX);
	}
}

struct value record_field(const struct record *record, size_t index)
{
	const struct tracepoint *tracepoint = record->event->tracepoint;

	if (!tracepoint)
		return record->args[index];
	return tracepoint_value(&tracepoint->fields[index], record->raw, record->raw_size);
}

struct value field_read(const struct field_ref *ref, const struct record *record)
{
	switch (ref->field) {
	case F_OWN:
		return record_field(record, ref->index);
	case F_CARRIED:
		return read_carried(ref, record);
	case F_COUNTER:
		return record->used ? record->used[ref->index] : unknown(ref, VALUE_UNREADABLE);
	case F_HOST:
		return text(ref, host_name(record), UINT32_MAX);
	case F_COMM:
		return text(ref, record->comm, COMM_SIZE);
	case F_PID:
	case F_PROCESS:
		return number(ref, record->pid);
	case F_TID:
	case F_THREAD:
		return number(ref, record->tid);
	case F_CPU:
		return number(ref, record->cpu);
	case F_PPID:
		return id(ref, record->ppid);
	case F_UID:
		return id(ref, record->uid);
	case F_CGROUP:
		return text(ref, record->cgroup, UINT32_MAX);
	case F_TIME:
		return number(ref, record->time_ns);
	case F_RELTIME:
		return number(ref, record->reltime_ns);
	case F_DELTATIME:
		return number(ref, record->deltatime_ns);
	case F_DURATION:
		return number(ref, record->duration_ns);
	case F_QUEUED:
		return number(ref, record->queued.ns);
	case F_SELF:
		return record->self_ns == UNKNOWN_NS ? unknown(ref, VALUE_UNREADABLE)
						     : number(ref, record->self_ns);
	case F_PERIOD:
		return number(ref, record_period(record));
	case F_EVENT:
		return text(ref, record->event->name, UINT32_MAX);
	case F_ADDR:
		return number(ref, record->addr);
	case F_IP ... F_SRCLINE:
		return read_place(ref, record_place(record));
	default: /* F_TOD and F_TRACE are only ever printed. */
		return unknown(ref, VALUE_ABSENT);
	}
}
