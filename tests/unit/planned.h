/* SPDX-License-Identifier: MIT */
/* Events of each kind, in a file and a kernel that are made up, and plans for them. */
#pragma once

#include "base/mem.h"
#include "check.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "parse/trace/tracepoint.h"
#include "plan/plan.h"

#define FORMAT_LINE(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"
#define FORMAT_OF(lines) "name: made_up\nID: 300\nformat:\n" lines "\nprint fmt: \"\""

#define OPERAND(kind_, size_, ...)                                                          \
	{                                                                                   \
		.kind = OPERAND_##kind_, .size = size_, .index = REGISTER_NONE, __VA_ARGS__ \
	}

static const struct probe_file app = { .path = "/opt/app", .fd = 3 };

/* The second site has fewer arguments. */
static struct probe_site usdt_sites[] = {
	{ .file = &app,
	  .offset = 0x200,
	  .args = { OPERAND(VALUE, 4, .base = 1, .is_signed = true), OPERAND(VALUE, 8, .base = 2),
		    OPERAND(MEMORY, 4, .base = 3, .offset = -8, .is_float = true),
		    OPERAND(MEMORY, 16, .base = 4) },
	  .nr_args = 4 },
	{ .file = &app,
	  .offset = 0x100,
	  .args = { OPERAND(CONSTANT, 4, .base = REGISTER_NONE, .offset = 7) },
	  .nr_args = 1 },
};
static struct probe_site exit_sites[] = {
	{ .file = &app,
	  .role = SITE_RETURN,
	  .offset = 0x100,
	  .args = { OPERAND(VALUE, 8, .base = 0) },
	  .nr_args = 1 },
};
static const struct probe usdt_probe = {
	.kind = PROBE_USDT, .name = "sdt_app:hit", .sites = usdt_sites, .nr_sites = 2
};
static const struct probe return_probe = {
	.kind = PROBE_RETURN, .name = "probe_app:work__return", .sites = exit_sites, .nr_sites = 1
};

#define MAX_PLANNED 80

struct planned {
	struct event streamed[MAX_PLANNED];
	struct event counted[MAX_PLANNED];
	const struct event *pointers[MAX_PLANNED];
	struct target target;
	struct plan_request request;
	struct plan plan;
	struct error err;
};

static inline struct event named_event(enum event_kind kind, const char *name)
{
	return (struct event){ .kind = kind, .name = xstrdup(name) };
}

/* `text` is as for -e, but only its list of arguments counts. */
static inline struct event probe_event(const struct probe *probe, const char *text)
{
	struct event event = named_event(EVENT_PROBE, probe->name);
	struct event_specs specs AUTO(event_specs_free) = {};
	struct error err;

	event.probe = probe;
	CHECK(!event_specs_parse(&specs, text, &err));
	CHECK(!event_set_probe_args(&event, specs.items, &err));
	return event;
}

static inline struct event event_with_format(const char *name, uint64_t id, const char *format)
{
	struct event event = named_event(EVENT_TRACEPOINT, name);

	event.attr = (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id };
	event.format = xstrdup(format);
	event.tracepoint = tracepoint_parse(format, &(struct error){});
	CHECK(event.tracepoint);
	return event;
}

static inline struct event tracepoint_event(uint64_t id)
{
	return event_with_format(
		"made:up", id,
		FORMAT_OF(FORMAT_LINE("char name[16]", 8, 16, 0) FORMAT_LINE("int prio", 24, 4, 1)
				  FORMAT_LINE("__data_loc char[] path", 28, 4, 0)));
}

static inline struct event syscall_event(int number)
{
	struct event event = event_with_format(
		"syscalls:sys_enter_openat", 400,
		FORMAT_OF(FORMAT_LINE("int __syscall_nr", 8, 4, 1) FORMAT_LINE("int dfd", 16, 8, 0)
				  FORMAT_LINE("const char * filename", 24, 8, 0)));

	event.syscall_side = SYSCALL_ENTER;
	event.syscall_nr = number;
	event_set_syscall_args(&event);
	return event;
}

static inline struct event counter_event(uint32_t type, uint64_t config)
{
	struct event event = named_event(EVENT_COUNTER, "counter");

	event.attr = (struct perf_event_attr){ .type = type, .config = config };
	return event;
}

static inline struct event filtered(struct event event, const char *text)
{
	struct error err;

	CHECK(!event_set_filter(&event, text, false, &err));
	return event;
}

static inline struct planned *planned_new(void)
{
	struct planned *planned = xcalloc(1, sizeof(*planned));

	planned->target.kind = TARGET_COMMAND;
	planned->request = (struct plan_request){ .target = &planned->target,
						  .streamed = planned->streamed,
						  .counted = planned->pointers,
						  .capture.max_string = 20 };
	return planned;
}

static inline void add_streamed(struct planned *planned, struct event event)
{
	planned->streamed[planned->request.nr_streamed++] = event;
}

static inline void add_counted(struct planned *planned, struct event event)
{
	size_t i = planned->request.nr_counted++;

	planned->counted[i] = event;
	planned->pointers[i] = &planned->counted[i];
}

/* NULL if it is refused. */
static inline const struct plan *build(struct planned *planned)
{
	return plan_build(&planned->plan, &planned->request, &planned->err) ? NULL : &planned->plan;
}

static inline void planned_free(struct planned **planned)
{
	plan_free(&(*planned)->plan);
	for (size_t i = 0; i < (*planned)->request.nr_streamed; i++)
		event_release(&(*planned)->streamed[i]);
	for (size_t i = 0; i < (*planned)->request.nr_counted; i++)
		event_release(&(*planned)->counted[i]);
	free(*planned);
}

#define PLANNED(name) struct planned *name AUTO(planned_free) = planned_new()

enum {
	AT_USDT,
	AT_SHORT_USDT,
	AT_RETURN,
	AT_TRACEPOINT,
	AT_SYSCALL,
	AT_SAMPLE,
};

/* Its sites are as above. A record has 3 words for arguments, and one for the stack pointer. */
static inline const struct plan *build_every_kind(struct planned *planned, bool stacks_and_counters)
{
	add_streamed(planned, probe_event(&usdt_probe, "sdt_app:hit(n,s:str,f)"));
	add_streamed(planned, probe_event(&return_probe, "uretprobe:app:work"));
	add_streamed(planned, tracepoint_event(300));
	add_streamed(planned, syscall_event(257));
	add_streamed(planned, counter_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
	if (stacks_and_counters) {
		add_counted(planned, named_event(EVENT_BLOCKED_TIME, "blocked-time"));
		planned->request.capture.max_frames = 4;
		planned->request.capture.stack_bytes = 64;
	}
	CHECK(build(planned));
	return &planned->plan;
}
