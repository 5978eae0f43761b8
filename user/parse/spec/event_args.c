// SPDX-License-Identifier: MIT
#include "parse/spec/event_args.h"

#include "base/mem.h"
#include "model/event_description.h"
#include "model/site_arg.h"
#include "parse/spec/filter_parse.h"

/* A system call's format calls every argument 8 bytes wide and unsigned. These are not. */
static const struct c_type {
	const char *name;
	uint8_t size;
	enum arg_type type;
} c_types[] = {
	{ "int", 4, ARG_INT },	    { "__s32", 4, ARG_INT },	 { "s32", 4, ARG_INT },
	{ "pid_t", 4, ARG_INT },    { "clockid_t", 4, ARG_INT }, { "timer_t", 4, ARG_INT },
	{ "mqd_t", 4, ARG_INT },    { "key_t", 4, ARG_INT },	 { "key_serial_t", 4, ARG_INT },
	{ "rwf_t", 4, ARG_INT },    { "long", 8, ARG_INT },	 { "off_t", 8, ARG_INT },
	{ "loff_t", 8, ARG_INT },   { "unsigned", 4, ARG_UINT }, { "unsigned int", 4, ARG_UINT },
	{ "u32", 4, ARG_UINT },	    { "__u32", 4, ARG_UINT },	 { "uint32_t", 4, ARG_UINT },
	{ "uid_t", 4, ARG_UINT },   { "gid_t", 4, ARG_UINT },	 { "qid_t", 4, ARG_UINT },
	{ "umode_t", 2, ARG_UINT },
};

/* Strings that are not declared const. Most other `char *` arguments are for the kernel to fill. */
static const char *const mutable_strings[] = { "dev_name", "dir_name", "type", "filename" };
/* Constant bytes that need not be text, nor end in a NUL. */
static const char *const constant_buffers[] = { "buf", "u_msg_ptr" };

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

static bool is_string(const struct event *event, const struct tracepoint_field *field)
{
	if (!strcmp(field->c_type, "const char *"))
		return !is_one_of(field->name, constant_buffers, ARRAY_SIZE(constant_buffers));
	if (strcmp(field->c_type, "char *") != 0)
		return false;
	return strstr(event->format, "sys_enter_umount\n") ||
	       is_one_of(field->name, mutable_strings, ARRAY_SIZE(mutable_strings));
}

static struct c_type c_type_of(const struct event *event, const struct tracepoint_field *field)
{
	const char *name = field->c_type + (strncmp(field->c_type, "const ", 6) ? 0 : 6);

	if (is_string(event, field))
		return (struct c_type){ name, 8, ARG_STR };
	for (size_t i = 0; i < ARRAY_SIZE(c_types); i++)
		if (!strcmp(name, c_types[i].name))
			return c_types[i];
	if (!strncmp(name, "enum ", strlen("enum ")) && !strchr(name, '*'))
		return (struct c_type){ name, 4, ARG_UINT };
	return (struct c_type){ name, 8, ARG_UINT };
}

/* Takes `name`. */
static void add_arg(struct event *event, char *name, enum arg_type type)
{
	int position = event->nr_args;

	*ARRAY_PUSH(event->args, event->nr_args) =
		(struct event_arg){ .name = name, .type = type, .position = position };
}

void event_set_syscall_args(struct event *event)
{
	/* The first field is the call's number. Newer kernels end with copies of user memory. */
	for (size_t i = 1; i < event->tracepoint->nr_fields; i++) {
		const struct tracepoint_field *field = &event->tracepoint->fields[i];
		struct c_type type = c_type_of(event, field);

		if (field->storage != FIELD_INLINE ||
		    event->nr_args == ARRAY_SIZE(event->arg_sizes))
			break;
		event->arg_sizes[event->nr_args] = type.size;
		add_arg(event, xstrdup(field->name), type.type);
	}
}

size_t probe_arg_count(const struct probe *probe)
{
	size_t most = 0;

	for (size_t i = 0; i < probe->nr_sites; i++)
		most = MAX(most, probe->sites[i].nr_args);
	return most;
}

static void add_numbered_args(struct event *event)
{
	for (size_t i = 1, count = probe_arg_count(event->probe); i <= count; i++)
		add_arg(event, xasprintf("arg%zu", i), ARG_AS_NOTED);
}

/* Among the first `count` of a list. Each takes two registers. */
static size_t count_go_strings(const struct probe *probe, const struct event_spec *spec,
			       size_t count)
{
	size_t strings = 0;

	for (size_t i = 0; i < count; i++)
		strings += is_plain_string(&spec->args[i]);
	return probe_is_in_go(probe) ? strings : 0;
}

int event_set_probe_args(struct event *event, const struct event_spec *spec, struct error *err)
{
	size_t available = probe_arg_count(event->probe), needed;

	if (!spec || !spec->has_args) {
		if (event->probe->kind == PROBE_RETURN)
			add_arg(event, xstrdup("retval"), ARG_AS_NOTED);
		else if (event->probe->kind == PROBE_USDT)
			add_numbered_args(event);
		return 0;
	}
	needed = spec->nr_positions + count_go_strings(event->probe, spec, spec->nr_args);
	if (needed > available)
		return fail_usage(err, "%s has %zu argument%s%s, not %zu; shorten the list",
				  event->name, available, available == 1 ? "" : "s",
				  event->probe->kind == PROBE_FUNCTION ? " in registers" : "",
				  needed);
	for (size_t i = 0; i < spec->nr_args; i++) {
		struct event_arg *arg = ARRAY_PUSH(event->args, event->nr_args);

		*arg = spec->args[i];
		arg->name = xstrdup(arg->name);
		arg->length_name = xstrdup(arg->length_name);
		arg->expression = NULL;
		if (arg->position != NO_POSITION)
			arg->position += count_go_strings(event->probe, spec, i);
		if (arg->type == ARG_FLOAT && arg->position != NO_POSITION &&
		    event->probe->kind != PROBE_USDT)
			return fail_usage(
				err,
				"a function's floats are in registers that a probe cannot read; "
				"leave %s out of the list",
				arg->name);
	}
	return 0;
}

static struct filter *parse_filter(const struct event *event, const char *text, struct error *err)
{
	struct stream_event described AUTO(event_description_free) = event_describe(event);

	/* The kernel knows these, whether or not they go into a record. */
	described.parts |= PART_PPID | PART_UID;
	return filter_parse(text, &(struct field_scope){ &described, WAIT_FILTER_FIELDS }, err);
}

static void drop_untested_args(struct event *event)
{
	size_t needed = 0;

	for (size_t i = 0; i < event->filter->count; i++)
		if (event->filter->tests[i].subject.field == F_OWN)
			needed = MAX(needed, event->filter->tests[i].subject.index + 1);
	while (event->nr_args > needed)
		free(event->args[--event->nr_args].name);
}

int event_set_filter(struct event *event, const char *text, bool default_args, struct error *err)
{
	bool on_demand = default_args && !event->nr_args && event->probe &&
			 event->probe->kind == PROBE_FUNCTION;

	if (event->kind != EVENT_COUNTER && event->kind != EVENT_TRACEPOINT &&
	    event->kind != EVENT_PROBE && !event_is_waiting(event))
		return fail_usage(err, "%s cannot be filtered; give it an -e of its own",
				  event->name);
	if (on_demand)
		add_numbered_args(event);
	event->filter = parse_filter(event, text, err);
	if (!event->filter)
		return error_prepend(err, "--filter for %s: ", event->name);
	if (on_demand)
		drop_untested_args(event);
	return 0;
}
