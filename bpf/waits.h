/* SPDX-License-Identifier: MIT */
/*
 * Waits as records. One is written as the wait ends, and its stamp becomes the time at which
 * bpf/account.h changes the thread's state, so that durations add up to the totals.
 *
 * A user stack can be read only by its own thread. So a wait that has turned out long gets a
 * ticket, and the thread writes its stack under that as soon as it is back on a CPU.
 */
#pragma once

#include "bpf/wait_objects.h"
#include "bpf/wait_records.h"
#include "bpf/wakers.h"

/* Beside a thread's slot. What one thread leaves here means nothing to the next. */
struct waiter {
	__u64 ticket;	/* of the stack that it owes; or 0 */
	__u64 reported; /* the last state that got a record */
	__u64 woken_ns;
	__u64 file; /* file_at_stake(), until it is back on a CPU */
	/* From sched_waking to sched_wakeup, which may come on another CPU: */
	struct bt_culprit waker;
	__u64 waker_ticket;
	char state;
	/* With --wall: */
	__u64 sampled_ns;   /* when it last had a sample */
	__u64 unsampled_ns; /* how long it has run since then, before its present run */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct waiter);
} waiters SEC(".maps");

/* A thread of the target, and the state that it is in. */
struct stay {
	struct task_struct *task;
	struct waiter *waiter;
	__u64 since_ns;
	enum bt_thread_state state;
	__u32 slot;
	__u32 cpu;
};

static __always_inline bool stay_in_slot(struct stay *stay, struct task_struct *task, __u32 index)
{
	const struct bt_slot *slot = thread_slot(index);
	struct waiter *waiter = slot ? element(&waiters, index - BT_FIRST_THREAD_SLOT) : NULL;

	if (!waiter || (config.scope == BT_SCOPE_CGROUP && slot->cgroup == BT_NO_CGROUP))
		return false;
	/* The time is written first, so that of an earlier state is never taken for this one's. */
	*stay = (struct stay){ task, waiter, .state = READ_ONCE(slot->state), index, slot->cpu };
	stay->since_ns = READ_ONCE(slot->since_ns);
	return true;
}

static __always_inline bool find_stay(struct stay *stay, struct task_struct *task)
{
	const struct thread *thread = find_thread(task);

	return thread && stay_in_slot(stay, task, thread->slot);
}

static __always_inline __u64 ticket_for(const struct stay *stay, __u64 time_ns)
{
	return time_ns * BT_GOLDEN_RATIO + stay->slot;
}

static __always_inline bool has_lasted(const struct stay *stay, __u64 now, __u64 least_ns)
{
	return (__s64)(now - stay->since_ns) >= (__s64)least_ns;
}

static __always_inline bool is_worth_telling(const struct stay *stay, __u64 now, __u64 least_ns)
{
	return has_lasted(stay, now, least_ns) ||
	       (stay->state == BT_BLOCKED && wants_short_sleeps(stay->task, now));
}

static __always_inline bool is_counted_cpu(__u32 number)
{
	const struct bt_cpu *cpu = config.some_cpus_only ? element(&cpus, number) : NULL;

	return !cpu || !cpu->left_out;
}

/* At the end of the run, the hooks and the iterator compete for the state that is under way. */
static __always_inline bool claim_stay(const struct stay *stay)
{
	__u64 mark = stay->since_ns * (BT_DEAD + 1) + stay->state;

	return stay->since_ns < READ_ONCE(state.until_ns) &&
	       __sync_lock_test_and_set(&stay->waiter->reported, mark) != mark;
}

static __always_inline char state_letter(__u32 bits)
{
	if (bits == TASK_RUNNING || bits == TASK_WAKING)
		return 0;
	if (bits & (TASK_STOPPED | TASK_TRACED))
		return 'T';
	return bits & (TASK_INTERRUPTIBLE | TASK_PARKED | TASK_NOLOAD) ? 'S' : 'D';
}

static __always_inline void describe_wait(struct hit *hit, struct bt_wait *wait,
					  const struct stay *stay, struct task_struct *behind)
{
	struct task_struct *task = stay->task;
	const struct waiter *waiter = stay->waiter;

	if (stay->state == BT_RUNNABLE) {
		/* A new thread has had no wake-up that we saw, and no switch. */
		wait->was_woken =
			waiter->woken_ns == stay->since_ns || !(task->nvcsw + task->nivcsw);
		if (behind)
			blame_thread(&wait->culprit, behind);
		return;
	}
	wait->is_blocked = true;
	wait->culprit = waiter->waker;
	wait->waker_ticket = waiter->waker_ticket;
	wait->state = waiter->waker.kind ? waiter->state : state_letter(task->__state);
	describe_call(hit, wait, task, (void *)waiter->file);
}

static __always_inline void write_wait(const struct stay *stay, struct task_struct *behind,
				       __u64 *now)
{
	__u64 ticket = stay->waiter->ticket ?: ticket_for(stay, stay->since_ns);
	struct bt_wait wait = { .since_ns = stay->since_ns,
				.ticket = config.max_frames ? ticket : 0 };
	struct bt_section *section;
	struct hit hit;

	if (!begin_record_of(&hit, stay->task, config.waiting.site, stay->cpu))
		return;
	describe_wait(&hit, &wait, stay, behind);
	add_busy_time(&hit, stay->task, wait.is_blocked ? 0 : stay->since_ns);
	section = next_section(&hit);
	if (section) {
		*(struct bt_wait *)section->data = wait;
		end_section(&hit, section, BT_TAG_WAIT, sizeof(wait));
	}
	if (end_record_at(&hit, now))
		stay->waiter->ticket = wait.ticket;
}

/* Returns the time at which it ends. `behind` may be NULL. */
static __always_inline __u64 end_wait(const struct stay *stay, struct task_struct *behind)
{
	bool is_wanted = stay->state == BT_BLOCKED
				 ? config.waiting.blocked
				 : stay->state == BT_RUNNABLE && config.waiting.runq;
	__u64 now = bpf_ktime_get_ns();

	if (is_wanted && is_worth_telling(stay, now, config.waiting.least_ns) &&
	    is_counted_cpu(stay->cpu) && claim_stay(stay))
		write_wait(stay, behind, &now);
	return now;
}

static __always_inline __u64 code_version(struct task_struct *task)
{
	return (task->mm->start_stack + task->mm->exec_vm) * 2 + 1;
}

/* Only here is the waker sure to be running. The thread may not yet have left its CPU. */
static __always_inline void see_waking(void *ctx, struct task_struct *task)
{
	struct task_struct *waker = bpf_get_current_task_btf();
	struct stay stay;
	__u64 now;

	if (!find_stay(&stay, task))
		return;
	stay.waiter->state = state_letter(task->__state);
	if (!find_culprit(&stay.waiter->waker) || !config.waiting.wakers || waker == task ||
	    !state.running)
		return;
	/* The wait goes on until sched_wakeup, and may pass the threshold meanwhile. */
	now = bpf_ktime_get_ns();
	if (config.waiting.least_ns && (stay.state != BT_BLOCKED ||
					!is_worth_telling(&stay, now, config.waiting.least_ns / 2)))
		return;
	stay.waiter->waker_ticket = ticket_for(&stay, now);
	write_own_stack(ctx, (struct bt_ticket){ stay.waiter->waker_ticket, code_version(waker) });
}

/* Returns when the thread's sleep ends, or 0 if it is none of ours. */
static __always_inline __u64 see_wakeup(struct task_struct *task)
{
	struct stay stay;
	__u64 now = 0;

	if (!find_stay(&stay, task))
		return 0;
	if (stay.state == BT_BLOCKED)
		now = stay.waiter->woken_ns = end_wait(&stay, NULL);
	stay.waiter->waker.kind = BT_NOBODY;
	stay.waiter->waker_ticket = 0;
	return now;
}

/* Returns when the thread's wait for this CPU ends, or 0 if it is none of ours. */
static __always_inline __u64 see_arrival(struct bt_cpu *cpu, struct task_struct *task,
					 struct task_struct *behind)
{
	struct stay stay;
	__u64 now;

	cpu->ticket = 0;
	if (!find_stay(&stay, task))
		return 0;
	stay.cpu = bpf_get_smp_processor_id();
	now = end_wait(&stay, behind);
	cpu->ticket = stay.waiter->ticket;
	stay.waiter->ticket = 0;
	stay.waiter->file = 0;
	return now;
}

static __always_inline void see_sleep(const struct bt_cpu *cpu, struct task_struct *task)
{
	struct waiter *waiter;
	struct file *file;

	if (!config.waiting.blocked || cpu->slot == BT_NO_SLOT || cpu->task != (__u64)task ||
	    task->__state == TASK_RUNNING)
		return;
	file = file_at_stake(task);
	waiter = file ? element(&waiters, cpu->slot - BT_FIRST_THREAD_SLOT) : NULL;
	if (waiter)
		waiter->file = (__u64)file;
}

/* The thread that has just come in has not yet returned from schedule(). */
static __always_inline void pay_stack(void *ctx, struct bt_cpu *cpu)
{
	__u64 ticket = cpu->ticket;

	if (!config.max_frames || !ticket || cpu->task != bpf_get_current_task())
		return;
	cpu->ticket = 0;
	write_own_stack(ctx, (struct bt_ticket){ .number = ticket });
}

/* For a thread that is kept from a CPU. The stack is good only if it has not had one meanwhile. */
static __always_inline void collect_stack(const struct stay *stay)
{
	__u64 ticket = READ_ONCE(stay->waiter->ticket);
	struct scratch *space;
	struct hit hit;

	if (!config.max_frames || !ticket ||
	    !begin_record_of(&hit, stay->task, config.waiting.site, stay->cpu))
		return;
	add_words(&hit, BT_TAG_TICKET, ticket, 0);
	add_stack_of(&hit, stay->task);
	space = scratch_of(&hit);
	if (__sync_val_compare_and_swap(&stay->waiter->ticket, ticket, 0) == ticket)
		end_record_at(&hit, &(__u64){ 0 });
	else if (space)
		release_scratch(space);
}
