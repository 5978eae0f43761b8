/* SPDX-License-Identifier: MIT */
/* Credits time and counters to the thread that had the CPU, and waits to the one that did not. */
#pragma once

#include "bpf/counters.h"
#include "bpf/software_counts.h"
#include "bpf/target.h"

#define TOTAL_OF_COUNTER(i) (BT_FIRST_COUNTER + 3 * (i))

/* A locked add is dear on this path, and only the overflow slot has several writers. */
static __always_inline void credit(__u64 *total, __u64 amount, __u32 account)
{
	if (account == BT_SLOT_OVERFLOW)
		atomic_add(total, amount);
	else
		*total += amount;
}

/*
 * A change of name or cgroup flushes the CPU with interrupts on. If another flush or a switch comes
 * between a reading and its use, the baseline is past that reading.
 */
static __always_inline bool is_overtaken(__u64 reading, __u64 baseline)
{
	return reading < baseline && (config.by_name || config.scope == BT_SCOPE_CGROUP);
}

/* Moves one baseline up to now, and credits the difference unless `account` is BT_NO_SLOT. */
VERIFIED_ONCE int advance_counter(struct bt_cpu *cpu, __u32 number, __u64 i, __u32 account)
{
	struct bpf_perf_event_value value;
	struct bt_slot *slot;
	__u64 *baseline;

	if (!cpu || !config.nr_counters || !read_counter(number, i, &value))
		return 0;
	i = at_most(i, config.nr_counters - 1);
	baseline = cpu->baseline[i];
	slot = element(&slots, account);
	if (is_overtaken(value.counter, baseline[0]) || is_overtaken(value.enabled, baseline[1]))
		return 0;
	if (slot) {
		__u64 *totals = &slot->totals[TOTAL_OF_COUNTER(i)];

		credit(&totals[0], value.counter - baseline[0], account);
		credit(&totals[1], value.enabled - baseline[1], account);
		credit(&totals[2], value.running - baseline[2], account);
	}
	baseline[0] = value.counter;
	baseline[1] = value.enabled;
	baseline[2] = value.running;
	return 0;
}

/* The same at a switch, which nothing can overtake. */
static __always_inline void advance_software_counter(struct bt_cpu *cpu, __u32 number, __u32 i,
						     struct bt_slot *slot, __u32 account)
{
	__u64 count;

	if (!load_count(number, i, &count))
		return;
	if (slot)
		credit(&slot->totals[TOTAL_OF_COUNTER(i)], count - cpu->baseline[i][0], account);
	cpu->baseline[i][0] = count;
}

/* Credits the running thread, if it is a target, with the CPU up to `now` and with a switch. */
static __always_inline void advance_cpu(struct bt_cpu *cpu, __u32 number, __u64 now,
					enum bt_total switch_kind, bool switches)
{
	bool credited = cpu->slot != BT_NO_SLOT && !cpu->left_out;
	__u32 account = credited ? account_of(cpu->slot, number, cpu->cgroup) : BT_NO_SLOT;
	struct bt_slot *slot = element(&slots, account);
	__u64 since;

	if (slot)
		begin_update(slot);
	for (__u32 i = 0; i < config.nr_counters; i++) {
		if (switches && is_loadable(i))
			advance_software_counter(cpu, number, i, slot, account);
		else
			advance_counter(cpu, number, i, account);
	}
	since = cpu->since_ns;
	if (is_overtaken(now, since))
		now = since;
	cpu->since_ns = now;
	if (!slot)
		return;
	credit(&slot->totals[BT_ON_CPU_NS], now - since, account);
	if (switches)
		credit(&slot->totals[at_most(switch_kind, BT_INVOLUNTARY)], 1, account);
	end_update(slot, account);
}

/* Credits a stretch of the slot's present state, if that is a wait. */
static __always_inline void credit_wait(const struct bt_slot *slot, __u32 index, __u64 since,
					__u64 now)
{
	struct bt_cpu *cpu = element(&cpus, slot->cpu);
	__u32 key = config.scope == BT_SCOPE_CGROUP ? slot->cgroup : 0;

	if (slot->state != BT_RUNNING && now > since && cpu && !cpu->left_out &&
	    key != BT_NO_CGROUP)
		add_to_total(account_of(index, slot->cpu, key),
			     slot->state == BT_BLOCKED ? BT_BLOCKED_NS : BT_RUNNABLE_NS,
			     now - since);
}

/* Ends a thread's present state, crediting it if it was a wait, and begins the next on `number`. */
VERIFIED_ONCE int change_state(__u32 index, enum bt_thread_state next, __u32 number, __u64 now)
{
	struct bt_slot *slot = thread_slot(index);
	__u64 since;

	if (!slot)
		return 0;
	begin_update(slot);
	/* Whoever moves the thread to another cgroup competes for the wait. */
	if (config.scope == BT_SCOPE_CGROUP) {
		since = __sync_lock_test_and_set(&slot->since_ns, now);
	} else {
		since = slot->since_ns;
		slot->since_ns = now;
	}
	credit_wait(slot, index, since, now);
	slot->state = next;
	slot->cpu = number;
	end_update(slot, index);
	return 0;
}

/* Totals by CPU for the whole system, or its root cgroup, take in the idle task, as perf's do. */
static __always_inline __u32 slot_to_run(const struct thread *thread, __u32 key)
{
	if (thread)
		return thread->slot;
	return config.by_cpu && scope_is_open() && key != BT_NO_CGROUP ? BT_SLOT_IDLE : BT_NO_SLOT;
}

static __always_inline void set_running(struct bt_cpu *cpu, __u32 slot, __u32 key)
{
	struct bt_slot *own;

	cpu->slot = slot;
	if (config.scope != BT_SCOPE_CGROUP)
		return;
	cpu->cgroup = key;
	/* It may have been moved while it was being adopted. */
	own = thread_slot(slot);
	if (own)
		own->cgroup = key;
}

/* Like the kernel's own event, counts one migration for any number of moves between two runs. */
static __always_inline void count_migration(struct task_struct *task, struct thread *thread,
					    __u32 number, __u32 key)
{
	__u32 migrations = task->se.nr_migrations;

	if (migrations != thread->migrations)
		add_to_total(account_of(thread->slot, number, key), BT_MIGRATIONS, 1);
	thread->migrations = migrations;
}

/* Returns the slot to credit with the run that the task is about to have on this CPU. */
static __always_inline __u32 bring_in(struct task_struct *task, const struct bt_cpu *cpu,
				      __u32 number, __u32 key)
{
	const struct seat *seat = find_seat(task);
	struct thread *thread;

	if (seat && !(config.migrations && seat->migrations != (__u32)task->se.nr_migrations))
		return seat->slot;
	thread = keyed_thread(task, key);
	if (!thread) {
		/* It may have been moved out of the cgroup since it last ran. */
		if (config.scope == BT_SCOPE_CGROUP)
			forget(task);
		return slot_to_run(NULL, key);
	}
	if (config.migrations && !cpu->left_out)
		count_migration(task, thread, number, key);
	take_seat(task, thread);
	return thread->slot;
}

/* Here and below, a `now` of 0 means that the clock has yet to be read. */
static __always_inline void follow_switch(bool preempted, struct task_struct *prev,
					  struct task_struct *next, __u64 now)
{
	__u32 number = bpf_get_smp_processor_id();
	struct bt_cpu *cpu = element(&cpus, number);
	__u32 key = task_key(next);
	bool sleeps = !preempted && prev->__state != TASK_RUNNING;
	__u32 prev_slot, next_slot;

	if (!cpu)
		return;
	cpu->task = (__u64)next;
	next_slot = bring_in(next, cpu, number, key);
	prev_slot = cpu->primed ? cpu->slot : slot_to_run(find_thread(prev), cpu->cgroup);
	if (prev_slot == BT_NO_SLOT && next_slot == BT_NO_SLOT)
		return;

	/* The kernel's counter of switches moves after this hook, and would credit `next`. */
	now = now ?: bpf_ktime_get_ns();
	advance_cpu(cpu, number, now, sleeps ? BT_VOLUNTARY : BT_INVOLUNTARY, true);
	set_running(cpu, next_slot, key);
	if (config.waits) {
		change_state(prev_slot, sleeps ? BT_BLOCKED : BT_RUNNABLE, number, now);
		change_state(next_slot, BT_RUNNING, number, now);
	}
	/* A thread runs on well past sched_process_exit; this is its real end. */
	if (sleeps && prev->__state & TASK_DEAD)
		forget(prev);
}

static __always_inline void follow_wakeup(struct task_struct *task, __u64 now)
{
	struct thread *thread = find_thread(task);
	struct bt_slot *slot = thread ? thread_slot(thread->slot) : NULL;

	/* A thread can be woken before it has gone to sleep. */
	if (slot && slot->state == BT_BLOCKED)
		change_state(thread->slot, BT_RUNNABLE, task->thread_info.cpu,
			     now ?: bpf_ktime_get_ns());
}

/* Brings this CPU's account up to date without a switch, and finds out who is running. */
static __always_inline void flush_cpu_at(__u64 now)
{
	__u32 number = bpf_get_smp_processor_id();
	struct bt_cpu *cpu = element(&cpus, number);
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 key = task_key(task);
	struct thread *thread = keyed_thread(task, key);
	__u32 slot = slot_to_run(thread, key);

	if (!cpu)
		return;
	now = now ?: bpf_ktime_get_ns();
	cpu->primed = true;
	advance_cpu(cpu, number, now, BT_VOLUNTARY, false);
	if (config.waits && slot != cpu->slot)
		change_state(slot, BT_RUNNING, number, now);
	if (config.migrations && thread && !cpu->left_out)
		count_migration(task, thread, number, key);
	set_running(cpu, slot, key);
	cpu->task = (__u64)task;
	if (config.scope == BT_SCOPE_CGROUP && !thread)
		forget(task);
}

static __always_inline void flush_cpu(void)
{
	flush_cpu_at(0);
}
