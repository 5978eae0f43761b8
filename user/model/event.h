/* SPDX-License-Identifier: MIT */
/* Events as -e names them, resolved for this machine and target. */
#pragma once

#include <linux/perf_event.h>

#include "base/number.h"
#include "model/activity.h"
#include "model/enumeration.h"
#include "model/expression.h"
#include "model/fetch.h"
#include "model/filter.h"
#include "model/probe.h"
#include "model/tracepoint.h"

enum event_kind {
	EVENT_COUNTER, /* anything that only perf_event_open() can count */
	EVENT_TRACEPOINT,
	EVENT_PROBE,
	/* Only BPF can count these. */
	EVENT_RUNQ_WAIT,
	EVENT_BLOCKED_TIME,
	EVENT_VOLUNTARY_SWITCHES,
	EVENT_INVOLUNTARY_SWITCHES,
	/* The tool measures these itself. */
	EVENT_DURATION_TIME,
	EVENT_USER_TIME,
	EVENT_SYSTEM_TIME,
};

enum arg_type {
	ARG_AS_NOTED, /* the operand's own sign and floatness; bytes if it is wider than 8 */
	ARG_INT,
	ARG_UINT,
	ARG_HEX,
	ARG_FLOAT,
	ARG_STR,
	ARG_BYTES,
	/* In network order. */
	ARG_BIG_ENDIAN,
	ARG_IPV4,
	ARG_IPV6,
	ARG_WORDS, /* the argv of an exec */
};

#define NO_POSITION (-1)

/* What an expression comes to at the sites that are on one instruction. */
struct bound_arg {
	const void *home; /* the file, or in the kernel the symbol, in which the offset is */
	uint64_t offset;
	enum site_place place;
	struct site_arg read;
};

/* One printed argument of a probe or of a system call. */
struct event_arg {
	char *name;
	enum arg_type type;
	uint8_t size;	   /* s32, u8 and their kin: only so many low bytes count; else 0 */
	int position;	   /* among the site's operands, or the system call's arguments */
	uint32_t length;   /* str[16], bytes[16]; else 0 */
	char *length_name; /* of the argument that holds the length; or NULL */
	bool is_filled_in; /* by a system call: a socket's address, or its length */

	/* One that is an expression has NO_POSITION. */
	struct expression *expression; /* only in an event_spec */
	struct bound_arg *bound;       /* only in an event; see model/site_arg.h */
	size_t nr_bound;
	struct enumeration *enumeration; /* or NULL */
};

/* Not for ARG_AS_NOTED. */
static inline enum value_type arg_value_type(enum arg_type type)
{
	static const enum value_type types[] = {
		[ARG_INT] = VALUE_INT,	       [ARG_UINT] = VALUE_UINT, [ARG_HEX] = VALUE_HEX,
		[ARG_FLOAT] = VALUE_DOUBLE,    [ARG_STR] = VALUE_STR,	[ARG_BYTES] = VALUE_BYTES,
		[ARG_BIG_ENDIAN] = VALUE_UINT, [ARG_IPV4] = VALUE_UINT, [ARG_IPV6] = VALUE_BYTES,
		[ARG_WORDS] = VALUE_STR,
	};

	return types[type];
}

static inline bool arg_is_swapped(const struct event_arg *arg)
{
	return arg->type == ARG_BIG_ENDIAN || arg->type == ARG_IPV4;
}

enum syscall_side {
	NOT_A_SYSCALL,
	SYSCALL_ENTER,
	SYSCALL_EXIT,
};

#define UNKNOWN_SYSCALL (-1)

/* From Ice Lake on, Intel's topdown metrics count only in a group that `slots` leads. */
enum topdown_part {
	NOT_TOPDOWN,
	TOPDOWN_SLOTS,
	TOPDOWN_METRIC,
};

struct event {
	enum event_kind kind;
	char *name;    /* as printed */
	char *unit;    /* "" for none */
	double scale;  /* from a count to `unit` */
	bool in_group; /* belongs to the same {group} as the event before it */
	char *cgroup;  /* btstat -G: counts only there; or NULL */

	/* Counters and tracepoints. Only what identifies the event, and its modifiers, are set. */
	struct perf_event_attr attr;
	struct id_list cpus; /* the PMU's own, for uncore and hybrid PMUs; else empty */
	bool is_uncore;	     /* counts a package, not the thread that runs on the CPU */
	bool weak_group;     /* :W; if its group cannot be opened, the members count alone */
	char *pmu;	     /* the name of a hybrid or uncore PMU; else NULL */
	enum topdown_part topdown;
	/* If `attr` has a hybrid PMU's own code for a generic event, what it replaces; else 0. */
	uint32_t generic_type;
	uint64_t generic_config;
	/*
	 * One name may stand for the same counter in several boxes of an uncore PMU. Each box is
	 * an event; they share `name` and a `merge_key` that is not 0, and need not be neighbours.
	 */
	size_t merge_key;
	char *box_name; /* with a merge_key: what --no-merge prints */

	char *format; /* the text of a tracepoint's format file */
	struct tracepoint *tracepoint;
	enum syscall_side syscall_side;
	int syscall_nr; /* or UNKNOWN_SYSCALL */
	enum activity activity;

	const struct probe *probe;

	/*
	 * For probes and system calls, with the defaults filled in and `_` left out. A system
	 * call's paths are ARG_STR; its other arguments are ARG_INT or ARG_UINT, and `arg_sizes`
	 * gives the width of their C types, by position.
	 */
	struct event_arg *args;
	size_t nr_args;
	uint8_t arg_sizes[6];

	/* Or NULL. Its fields are `args`; for any other tracepoint, tracepoint->fields. */
	struct filter *filter;

	const struct event_request *request; /* btscript's, that brought it; or NULL */
	unsigned int use;		     /* USE_PARTS */
};

struct event_list {
	struct event *events;
	size_t count;
	struct probe_catalog *probes; /* owns what event.probe points to */
};

/* One -e or flag like it, with the --filter that follows it. Both are borrowed. */
struct event_request {
	const char *events;
	const char *filter; /* or NULL */
	unsigned int use;   /* USE_PARTS */
	bool is_streamed;   /* so its arguments are read, even without a filter */
};

struct event_requests {
	struct event_request *items;
	size_t count;
};

/* In tracefs, as by perf probe. BPF takes it as a probe, and perf counters as a tracepoint. */
static inline bool event_is_defined_probe(const struct event *event)
{
	return event->kind == EVENT_PROBE && event->attr.type == PERF_TYPE_TRACEPOINT;
}

static inline bool event_is_for_perf(const struct event *event)
{
	return event->kind == EVENT_COUNTER || event->kind == EVENT_TRACEPOINT ||
	       event_is_defined_probe(event);
}

/* The first with this use, or NULL. */
static inline struct event_request *requests_find(const struct event_requests *requests,
						  unsigned int use)
{
	for (size_t i = 0; i < requests->count; i++)
		if (requests->items[i].use == use)
			return &requests->items[i];
	return NULL;
}

/* Whether the default events stay: all of a file's, or the target's USDT probes. */
static inline bool requests_leave_defaults(const struct event_requests *requests)
{
	for (size_t i = 0; i < requests->count; i++)
		if (!(requests->items[i].use & (PART_FOR_WITH | PART_FOR_TRIGGER)))
			return false;
	return true;
}

static inline bool event_is_software(const struct event *event, enum perf_sw_ids id)
{
	return event->kind == EVENT_COUNTER && event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == id;
}

static inline bool event_is_clock(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_TASK_CLOCK) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool event_is_waiting(const struct event *event)
{
	return event->kind == EVENT_RUNQ_WAIT || event->kind == EVENT_BLOCKED_TIME;
}

static inline bool event_is_tool_time(const struct event *event)
{
	return event->kind == EVENT_DURATION_TIME || event->kind == EVENT_USER_TIME ||
	       event->kind == EVENT_SYSTEM_TIME;
}
