/* SPDX-License-Identifier: MIT */
/*
 * Running time for --wall. A sample weighs what its thread has run since the one before, and what
 * is left at the end becomes a sample with no stack. With the waits, that is the thread's life.
 */
#pragma once

#include "bpf/waits.h"

static __always_inline __u64 later_of(__u64 first, __u64 second)
{
	return first > second ? first : second;
}

/* Of the run that is under way, the part that no sample has taken. */
static __always_inline __u64 unsampled_run(const struct stay *stay, __u64 now)
{
	__u64 from = later_of(later_of(stay->since_ns, stay->waiter->sampled_ns), state.from_ns);
	__u64 to = at_most(now, READ_ONCE(state.until_ns));

	return stay->state == BT_RUNNING && to > from && is_counted_cpu(stay->cpu) ? to - from : 0;
}

/* Returns false for a thread whose waits are left out too, such as the idle one. */
static __always_inline bool weigh_sample(__u64 *weight)
{
	__u64 now = bpf_ktime_get_ns();
	struct stay stay;

	if (!state.running || !is_counted_cpu(bpf_get_smp_processor_id()) ||
	    !find_stay(&stay, bpf_get_current_task_btf()))
		return false;
	*weight = stay.waiter->unsampled_ns + unsampled_run(&stay, now);
	stay.waiter->unsampled_ns = 0;
	stay.waiter->sampled_ns = now;
	return true;
}

static __always_inline void write_unsampled(const struct stay *stay, __u64 now)
{
	__u64 rest = __sync_lock_test_and_set(&stay->waiter->unsampled_ns, 0);
	struct hit hit;

	if (stay->state == BT_RUNNING && claim_stay(stay))
		rest += unsampled_run(stay, now);
	if (!rest || !begin_record_of(&hit, stay->task, config.waiting.wall_site, stay->cpu))
		return;
	add_words(&hit, BT_TAG_SAMPLE, rest, 0);
	end_record_at(&hit, &now);
}

/* Returns `now`, which it reads if that is 0 and the thread is one of ours. */
static __always_inline __u64 see_departure(const struct bt_cpu *cpu, struct task_struct *task,
					   __u64 now)
{
	struct stay stay;

	if (!config.waiting.wall || !stay_in_slot(&stay, task, cpu->slot))
		return now;
	now = now ?: bpf_ktime_get_ns();
	if (task->__state & TASK_DEAD || now >= READ_ONCE(state.until_ns))
		write_unsampled(&stay, now);
	else
		stay.waiter->unsampled_ns += unsampled_run(&stay, now);
	return now;
}
