// SPDX-License-Identifier: MIT
#include "stages/spans/call_fields.h"

#include <fnmatch.h>

#include "model/activity.h"
#include "model/constants.h"
#include "parse/spec/event_format.h"

static int place_of(const struct stream_event *event, const char *prefix, const char *name,
		    const char *suffix)
{
	size_t before = strlen(prefix), len = strlen(name);

	for (size_t i = 0; event && i < event->nr_fields; i++) {
		const char *own = event->fields[i].name;

		if (!strncmp(own, prefix, before) && !strncmp(own + before, name, len) &&
		    !strcmp(own + before + len, suffix))
			return i;
	}
	return NOWHERE;
}

/* Newer kernels end a tracepoint with copies of its strings. */
static int copy_in(const struct stream_event *event, const char *name)
{
	int place = place_of(event, "__", name, "_val");

	return place != NOWHERE && event->fields[place].type == VALUE_STR ? place : NOWHERE;
}

void call_fields_locate(const struct stream_field *fields, size_t count,
			const struct stream_event *event, int *places)
{
	for (size_t i = 0; i < count; i++) {
		places[i] = fields[i].type == VALUE_STR ? copy_in(event, fields[i].name) : NOWHERE;
		if (places[i] == NOWHERE)
			places[i] = place_of(event, "", fields[i].name, "");
	}
}

/* A tracepoint's own description makes each argument an unsigned word. */
static void take_args(struct call_fields *fields, const struct stream_event *entry)
{
	bool is_raw = entry->kind == STREAM_TRACEPOINT;
	struct stream_event typed = { .fields = fields->items, .format = entry->format };

	for (size_t i = is_raw; i < entry->nr_fields && typed.nr_fields < MAX_CALL_ARGS; i++)
		if (is_raw ? strncmp(entry->fields[i].name, "__", 2) != 0 : (int)i != fields->room)
			fields->items[typed.nr_fields++] = entry->fields[i];
	fields->nr_args = typed.nr_fields;
	if (!is_raw)
		return;
	for (size_t i = 0; i < fields->nr_args; i++)
		fields->items[i] = (struct stream_field){ fields->items[i].name, VALUE_ANY };
	syscall_apply_format(&typed);
	for (struct stream_field *arg = fields->items; arg < fields->items + fields->nr_args; arg++)
		if (arg->type == VALUE_STR && copy_in(entry, arg->name) == NOWHERE)
			arg->type = VALUE_UINT;
}

static bool is_bytes(const struct stream_event *event, const char *name)
{
	int place = place_of(event, "", name, "");

	return place != NOWHERE && event->fields[place].type == VALUE_BYTES;
}

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

/* The kernel declares many a descriptor unsigned, or long. */
static void refine_number(struct stream_field *arg, const char *call)
{
	if (matches("?(old|new)fd", arg->name))
		*arg = (struct stream_field){ arg->name, VALUE_INT, sizeof(int) };
	arg->constants = constants_for(call, arg->name);
}

void call_fields_init(struct call_fields *fields, const struct stream_event *entry,
		      const struct stream_event *exit, const struct enumeration *errors)
{
	const char *call = call_name_in(entry->name);
	const struct stream_field results[NR_CALL_RESULTS] = {
		[CALL_RET] = { "ret", VALUE_INT,
			       .look = matches("@(mmap|mremap|brk|shmat)", call) ? LOOK_REGISTER
										 : LOOK_PLAIN },
		[CALL_ERRNO] = { "errno", VALUE_INT, .enumeration = errors },
		[CALL_FAMILY] = { "family", VALUE_STR },
		[CALL_PORT] = { "port", VALUE_UINT },
	};

	*fields = (struct call_fields){ .address = NOWHERE,
					.room = place_of(entry, "", CALL_ROOM, "") };
	take_args(fields, entry);
	for (size_t i = 0; i < fields->nr_args; i++) {
		struct stream_field *arg = &fields->items[i];

		if (is_bytes(entry, arg->name) || is_bytes(exit, arg->name)) {
			fields->address = i;
			fields->is_filled_in = arg->type != VALUE_BYTES;
			*arg = (struct stream_field){ arg->name, VALUE_STR };
		} else if (arg->type <= VALUE_HEX) {
			refine_number(arg, call);
		}
	}
	memcpy(fields->items + fields->nr_args, results, sizeof(results));
	fields->count =
		fields->nr_args + (fields->address == NOWHERE ? CALL_FAMILY : NR_CALL_RESULTS);
}
