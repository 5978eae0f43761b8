/* SPDX-License-Identifier: MIT */
/* Turns events into the tables that the BPF programs run from. Touches no kernel. */
#pragma once

#include <linux/types.h>
#include <sys/types.h>

#include "model/event.h"
#include "model/shortcuts.h"
#include "model/target.h"

#include "bpf/tracer_abi.h"

/* What a stream takes at each event. */
struct capture {
	unsigned int max_string;
	unsigned int max_frames; /* 0 for no stacks */
	bool walk_user_frames;
	bool python;
	unsigned int stack_bytes;
	uint64_t frequency_hz; /* of samples, unless `period` is set; 0 for the default */
	uint64_t period;
	unsigned int owner_parts;
	uint64_t shortest_wait_ns; /* that gets a record */
	uint64_t shortest_for_why_ns;
	bool waker_stacks;
	bool stacks_only_for_why;
};

/* All that it points to outlives the plan. */
struct plan_request {
	const struct target *target;
	pid_t command_pid;
	struct cgroup_choice cgroups; /* which narrow any target, if there are any */
	const struct event *const *counted;
	size_t nr_counted;
	bool by_cpu;
	bool by_name;
	const struct event *streamed;
	size_t nr_streamed;
	struct capture capture;
	struct shortcut_finder shortcuts;
	unsigned int max_threads; /* 0 for the default */
};

enum hook {
	HOOK_UPROBE,
	HOOK_DEFINED_UPROBE, /* an event that is in tracefs already */
	HOOK_KPROBE,
	HOOK_SYSCALL,
	HOOK_RAW_TRACEPOINT,
	HOOK_TRACEPOINT,
	HOOK_SAMPLER,
	HOOK_WAIT,
	HOOK_ACTIVITY,
	NR_HOOKS,
};

struct plan_site {
	struct bt_site abi;
	const struct event *event;
	const struct probe_site *place; /* of a probe */
	enum hook hook;
	bool is_chained;   /* to an earlier site, whose attachment serves it */
	unsigned int copy; /* of a program that exists in several; and see plan_kprobes.c */
	/* The type of each argument, and the state VALUE_ABSENT or VALUE_OK. */
	struct value shapes[BT_MAX_ARGS];
};

struct breakpoint {
	uint64_t offset;
	uint64_t semaphore; /* its offset, or 0 */
	uint32_t site;	    /* the first of its chain */
};

/* Breakpoints that the kernel can take together. */
struct uprobe_batch {
	size_t index; /* in the plan */
	const struct probe_file *file;
	const char *name; /* of one of its events, for messages */
	bool is_return;	  /* of the kernel's kind */
	bool is_shadowed; /* has semaphores that the kernel may miss; see plan_uprobes.c */
	struct breakpoint *breakpoints; /* by offset */
	size_t count;
};

/* Where in a slot's totals a counted event is. */
struct column {
	enum {
		COLUMN_TOTAL,
		COLUMN_SWITCHES, /* of both kinds */
		COLUMN_COUNTER,
		COLUMN_ZERO,
	} kind;
	uint32_t total;
	uint32_t counter; /* for COLUMN_COUNTER, its index in plan.counters */
};

struct plan {
	struct plan_request request;
	struct bt_config config;
	struct plan_site *sites;
	size_t nr_sites;
	size_t nr_with_hook[NR_HOOKS];
	struct uprobe_batch *batches;
	size_t nr_batches;
	struct probe_site *startups; /* the places of sites with that role */
	bool has_unwatched_shadows;
	bool uprobes_read_text;
	struct bt_fetch *fetches;
	size_t nr_fetches;
	struct bt_shortcut *shortcuts; /* one for each site, if config.shortcuts has any */
	struct bt_filter *filters;
	size_t nr_filters;
	struct column *columns;			       /* one for each counted event */
	const struct event *counters[BT_MAX_COUNTERS]; /* config.nr_counters of them */
	uint32_t syscall_sites[2][BT_MAX_SYSCALLS];
};

static inline bool site_is_return(const struct plan_site *site)
{
	return site->abi.role == BT_RETURN || site->abi.role == BT_KERNEL_RETURN;
}

static inline bool plan_has_probes(const struct plan *plan)
{
	return plan->nr_batches || plan->nr_with_hook[HOOK_DEFINED_UPROBE] ||
	       plan->nr_with_hook[HOOK_KPROBE];
}

static inline bool plan_takes_stacks_of(const struct plan *plan, const struct event *event)
{
	const struct capture *capture = &plan->request.capture;

	return capture->max_frames && event->use != PART_FOR_PARKING &&
	       (!capture->stacks_only_for_why || event->use & PART_FOR_WHY);
}

static inline bool plan_streams_waits(const struct plan *plan)
{
	return plan->nr_with_hook[HOOK_WAIT];
}

/* Whether only the target's processes are to get breakpoints. */
static inline bool plan_confines_probes(const struct plan *plan)
{
	return plan->config.scope != BT_SCOPE_SYSTEM && plan->config.scope != BT_SCOPE_CGROUP &&
	       plan->request.target->probe_scope == PROBE_SCOPE_TARGET;
}

/* For a site with HOOK_DEFINED_UPROBE. It takes the place of a batch's index. */
static inline uint64_t defined_cookie(const struct plan *plan, const struct plan_site *site)
{
	return plan->nr_batches + site->copy;
}

/* `plan` must be freed, whatever this returns. */
int plan_build(struct plan *plan, const struct plan_request *request, struct error *err);
void plan_free(struct plan *plan);

/* For an event with HOOK_SAMPLER. */
struct perf_event_attr plan_sampling_attr(const struct plan *plan, const struct event *event);

/* A counted event's reading, from a slot's totals or from the difference of two. */
struct reading plan_reading(const struct plan *plan, size_t index, const __u64 *totals);
