// SPDX-License-Identifier: MIT
#include <errno.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/events/resolver.h"
#include "host/events/syscalls.h"
#include "host/machine/tracefs.h"
#include "parse/spec/event_args.h"
#include "parse/trace/tracepoint.h"

struct search {
	struct resolver *resolver;
	const struct event_spec *spec;
};

static void describe_syscall(struct event *event, const char *name)
{
	static const char *const prefixes[] = {
		[SYSCALL_ENTER] = "sys_enter_",
		[SYSCALL_EXIT] = "sys_exit_",
	};

	for (int side = SYSCALL_ENTER; side <= SYSCALL_EXIT; side++) {
		size_t len = strlen(prefixes[side]);

		if (strncmp(name, prefixes[side], len) != 0)
			continue;
		event->syscall_side = side;
		event->syscall_nr = syscall_number(name + len);
		event_set_syscall_args(event);
	}
}

static int add_tracepoint(void *context, const char *system, const char *name)
{
	const struct search *search = context;
	struct resolver *resolver = search->resolver;
	char *printed AUTO_FREE = xasprintf("%s:%s", system, name);
	struct event *event = resolver_add(resolver, EVENT_TRACEPOINT, printed);

	event->format = read_text_at(resolver->tracefs, "%s/%s/format", system, name);
	if (!event->format) {
		error_set(resolver->err, STATUS_FAILED, errno, "cannot read the format of %s",
			  printed);
		return error_append(resolver->err, "; " TO_READ_TRACEFS);
	}
	event->tracepoint = tracepoint_parse(event->format, resolver->err);
	if (!event->tracepoint)
		return error_prepend(resolver->err, "%s: ", printed);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = event->tracepoint->id;
	if (!strcmp(system, "syscalls"))
		describe_syscall(event, name);
	if (apply_terms(resolver, search->spec, NULL, event))
		return -1;
	if (strstr(event->format, " __probe_"))
		resolve_definition(resolver, system, name, event);
	return 0;
}

int resolve_tracepoints(struct resolver *resolver, const struct event_spec *spec)
{
	struct search search = { resolver, spec };
	size_t first = resolver->list->count;

	if (resolver->tracefs < 0)
		resolver->tracefs = tracefs_open(resolver->root, resolver->err);
	if (resolver->tracefs < 0 ||
	    tracefs_each(resolver->tracefs, spec->scope, spec->name, add_tracepoint, &search))
		return -1;
	return resolver->list->count > first ? FOUND : NOT_FOUND;
}
