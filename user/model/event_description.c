// SPDX-License-Identifier: MIT
#include "model/event_description.h"

#include "base/mem.h"
#include "model/look.h"
#include "model/wait.h"

static enum stream_event_kind kind_of(const struct event *event)
{
	if (event->kind == EVENT_PROBE)
		return event->probe->kind == PROBE_RETURN ? STREAM_RETURN_PROBE : STREAM_PROBE;
	if (event->kind == EVENT_COUNTER)
		return STREAM_SAMPLE;
	if (event->syscall_side == NOT_A_SYSCALL)
		return STREAM_TRACEPOINT;
	return event->syscall_side == SYSCALL_ENTER ? STREAM_SYSCALL_ENTER : STREAM_SYSCALL_EXIT;
}

/* An argument that any site passes as other than an integer is not one. */
static enum value_type noted_type(const struct probe *probe, size_t position)
{
	for (size_t i = 0; i < probe->nr_sites; i++) {
		const struct operand *operand = &probe->sites[i].args[position];

		if (position < probe->sites[i].nr_args && (operand->is_float || operand->size > 8))
			return operand->size > 8 ? VALUE_BYTES : VALUE_DOUBLE;
	}
	return VALUE_INT;
}

static enum value_type value_type_of(const struct event *event, const struct event_arg *arg)
{
	if (arg->bound)
		return arg->bound->read.type;
	return arg->type ? arg_value_type(arg->type) : noted_type(event->probe, arg->position);
}

/* A system call declares most flags, and some addresses, as plain integers. */
static bool is_named_as_bits(const char *name)
{
	static const char *const words[] = { "flag",	"flg",	 "mask", "prot", "mode",
					     "options", "cmd",	 "arg",	 "addr", "brk",
					     "start",	"newsp", "tls" };

	/* Such as addrlen and protocol. */
	if (strstr(name, "len") || strstr(name, "size") || !strcmp(name, "protocol"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

static bool is_pointer(const struct tracepoint *format, const char *name)
{
	for (size_t i = 0; i < format->nr_fields; i++)
		if (!strcmp(format->fields[i].name, name))
			return strchr(format->fields[i].c_type, '*');
	return false;
}

static struct stream_field describe_arg(const struct event *event, const struct event_arg *arg)
{
	struct stream_field field = { arg->name, value_type_of(event, arg), arg->size,
				      .look = arg_look(arg->type),
				      .enumeration = arg->enumeration };

	if (event->syscall_side != SYSCALL_ENTER)
		return field;
	field.width = event->arg_sizes[arg->position];
	field.is_pointer = is_pointer(event->tracepoint, arg->name) || !strcmp(arg->name, "addr") ||
			   !strcmp(arg->name, "brk");
	if (!field.look && (field.is_pointer || is_named_as_bits(arg->name)))
		field.look = LOOK_REGISTER;
	return field;
}

static struct stream_event describe_wait(const struct event *event)
{
	struct stream_event wait = {
		.kind = event->kind == EVENT_BLOCKED_TIME ? STREAM_BLOCKED : STREAM_RUNQ,
		.parts = PART_CPU | PART_DURATION | event->use,
		.name = event->name,
		.request = event->request,
	};
	const struct stream_field *fields = wait_fields(wait.kind, &wait.nr_fields);

	wait.fields = xmemdup(fields, wait.nr_fields * sizeof(*fields));
	return wait;
}

static struct stream_event describe_activity(const struct event *event)
{
	struct stream_event side = {
		.kind = STREAM_PLAIN,
		.parts = PART_CPU | event->use,
		.name = event->name,
		.request = event->request,
	};
	const struct stream_field *fields = activity_fields(event->activity, &side.nr_fields);

	side.fields = xmemdup(fields, side.nr_fields * sizeof(*fields));
	return side;
}

static struct stream_event describe_hit(const struct event *event)
{
	enum stream_event_kind kind = kind_of(event);
	struct tracepoint *tracepoint = kind == STREAM_TRACEPOINT ? event->tracepoint : NULL;
	size_t count = tracepoint ? tracepoint->nr_fields : event->nr_args;
	struct stream_field *fields = xcalloc(count, sizeof(*fields));
	unsigned int parts = PART_CPU | event->use;

	for (size_t i = 0; i < count; i++)
		fields[i] = tracepoint ? tracepoint_describe(&tracepoint->fields[i])
				       : describe_arg(event, &event->args[i]);
	if (event->kind == EVENT_PROBE)
		parts |= PART_IP | (probe_is_in_go(event->probe) ? PART_GOROUTINE : 0);
	if (event->kind == EVENT_COUNTER)
		parts |= PART_IP | PART_PERIOD | PART_ADDR;
	return (struct stream_event){ .kind = kind,
				      .parts = parts,
				      .name = event->name,
				      .fields = fields,
				      .nr_fields = count,
				      .format = event->format,
				      .tracepoint = tracepoint,
				      .request = event->request };
}

struct stream_event event_describe(const struct event *event)
{
	if (event->activity >= ACTIVITY_EXEC)
		return describe_activity(event);
	return event_is_waiting(event) ? describe_wait(event) : describe_hit(event);
}

void event_description_free(struct stream_event *description)
{
	free((void *)description->fields);
}
