/* SPDX-License-Identifier: MIT */
/*
 * Finds the target's threads that lack the perf events which all of them are to inherit, and tells
 * user space, which opens them (user/host/keeper/heirs.h).
 */
#pragma once

#include "bpf/target.h"

#define MOST_EVENTS_OF_A_TASK 65536

/* The offsets are found by the caller, or every run would pay for looking up these types. */
struct event_search {
	void *head;
	void *link;
	__u64 tag;
	long link_offset;
	long tag_offset;
	struct perf_event *found;
};

static long try_next_event(__u32 index, struct event_search *search)
{
	__u64 tag = 0;
	void *event;

	if (bpf_probe_read_kernel(&search->link, sizeof(void *), search->link) ||
	    search->link == search->head)
		return true;
	event = search->link - search->link_offset;
	bpf_probe_read_kernel(&tag, sizeof(tag), event + search->tag_offset);
	if (tag != search->tag)
		return false;
	search->found = event;
	return true;
}

/* Before Linux 6.2 a task has one context for the CPU's counters, and one for other events. */
enum context_kind {
	HARDWARE_CONTEXT,
	SOFTWARE_CONTEXT
};

static __always_inline struct perf_event_context *context_of(struct task_struct *task,
							     enum context_kind kind)
{
	struct task_struct___two_contexts *old = (void *)task;

	if (!bpf_core_field_exists(old->perf_event_ctxp))
		return kind == SOFTWARE_CONTEXT ? BPF_CORE_READ(task, perf_event_ctxp) : NULL;
	return kind == SOFTWARE_CONTEXT ? BPF_CORE_READ(old, perf_event_ctxp[1])
					: BPF_CORE_READ(old, perf_event_ctxp[0]);
}

static __always_inline struct perf_event *find_in(struct perf_event_context *context, __u64 tag)
{
	struct event_search search = {
		.head = &context->event_list,
		.link = &context->event_list,
		.tag = tag,
		.link_offset = bpf_core_field_offset(struct perf_event, event_entry),
		.tag_offset = bpf_core_field_offset(struct perf_event, attr.sig_data),
	};

	if (context)
		bpf_loop(MOST_EVENTS_OF_A_TASK, try_next_event, &search, 0);
	return search.found;
}

/* Our events carry a tag in `sig_data`, which heirs copy and the kernel has no use for. */
static __always_inline struct perf_event *find_event(struct task_struct *task, __u64 tag)
{
	return find_in(context_of(task, SOFTWARE_CONTEXT), tag)
		       ?: find_in(context_of(task, HARDWARE_CONTEXT), tag);
}

/* The events are opened in turn, so a thread that has the last has them all. */
static __always_inline bool lacks_events(struct task_struct *task)
{
	__u64 tag = READ_ONCE(state.last_bequest);

	return tag ? !find_event(task, tag) : !state.running;
}

static __always_inline void check_birth(struct task_struct *task, __u64 clone_flags)
{
	struct thread *creator = find_thread(bpf_get_current_task_btf());
	struct thread *thread = find_thread(task);
	__u32 news = 0;

	if (!thread)
		return;
	if (lacks_events(task)) {
		news |= BT_LACKS_EVENTS;
		/* Breakpoints go by address space, so a new thread has them even so. */
		if (state.running && !(clone_flags & CLONE_THREAD))
			atomic_add(&state.late_births, 1);
	}
	if (state.pins_contexts) {
		news |= BT_LACKS_PIN;
		if (BPF_CORE_READ(context_of(task, SOFTWARE_CONTEXT), parent_ctx)) {
			news |= BT_IS_CLONE;
			atomic_add(&state.loose_clones, 1);
			thread->may_swap = true;
			if (creator)
				creator->may_swap = true;
		}
	}
	if (news)
		announce(task, thread, news);
}

/* The kernel takes a thread's events away at an exec after which it may not be traced. */
static __always_inline void check_exec(struct task_struct *task, const struct thread *thread)
{
	if (!lacks_events(task))
		return;
	/*
	 * An event that we hold open keeps its process's breakpoints, even once it is taken
	 * away.
	 */
	if (state.running && !thread->is_founder)
		atomic_add(&state.late_execs, 1);
	atomic_add(&state.sampler_gaps, 1);
	announce(task, thread, BT_LACKS_EVENTS | BT_LACKS_PIN);
}

static __always_inline void check_exit(struct task_struct *task, const struct thread *thread)
{
	if (!state.pins_contexts)
		return;
	if (thread->may_swap && state.running && READ_ONCE(state.loose_clones) > 0)
		atomic_add(&state.loose_exits, 1);
	announce(task, thread, BT_HAS_ENDED);
}
