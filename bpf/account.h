/* SPDX-License-Identifier: MIT */
/* Credits time and counters to the thread that had the CPU, and waits to the one that did not. */
#pragma once

#include "bpf/target.h"

#define TOTAL_OF_COUNTER(i) (BT_FIRST_COUNTER + 3 * (i))

/* A failed read leaves the baseline alone, so that the next good one makes up for it. */
static __always_inline bool read_counter(__u32 cpu, __u32 i, struct bpf_perf_event_value *value)
{
	__u32 index = cpu * config.nr_counters + i;
	__s64 result;

	/* The first test is one that the verifier can decide, where it refuses the helper. */
	if (config.timed_counters && config.timed_counters >> i & 1) {
		result = bpf_perf_event_read_value(&counters, index, value, sizeof(*value));
	} else {
		result = bpf_perf_event_read(&counters, index);
		*value = (struct bpf_perf_event_value){ .counter = result };
	}
	/* On a hybrid CPU, a counter exists only on the cores of its own kind. */
	if (result < 0 && result != -ENOENT)
		atomic_add(&state.failed_reads, 1);
	return result >= 0;
}

/* A locked add is dear on this path, and only the overflow slot has several writers. */
static __always_inline void credit(__u64 *total, __u64 amount, __u32 account)
{
	if (account == BT_SLOT_OVERFLOW)
		atomic_add(total, amount);
	else
		*total += amount;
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

/* Credits the running thread, if it is a target, with the CPU up to `now` and with a switch. */
static __always_inline void advance_cpu(struct bt_cpu *cpu, __u32 number, __u64 now,
					enum bt_total switch_kind, bool switches)
{
	bool credited = cpu->slot != BT_NO_SLOT && !cpu->left_out;
	__u32 account = credited ? account_of(cpu->slot, number) : BT_NO_SLOT;
	struct bt_slot *slot = element(&slots, account);

	if (slot) {
		begin_update(slot);
		credit(&slot->totals[BT_ON_CPU_NS], now - cpu->since_ns, account);
		if (switches)
			credit(&slot->totals[at_most(switch_kind, BT_INVOLUNTARY)], 1, account);
	}
	for (__u32 i = 0; i < config.nr_counters; i++)
		advance_counter(cpu, number, i, account);
	cpu->since_ns = now;
	if (slot)
		end_update(slot, account);
}

/* Ends a thread's present state, crediting it if it was a wait, and begins the next on `number`. */
VERIFIED_ONCE int change_state(__u32 index, enum bt_thread_state next, __u32 number, __u64 now)
{
	struct bt_slot *slot = thread_slot(index);
	struct bt_cpu *cpu;

	if (!slot)
		return 0;
	begin_update(slot);
	cpu = element(&cpus, slot->cpu);
	if (slot->state != BT_RUNNING && now > slot->since_ns && cpu && !cpu->left_out)
		add_to_total(account_of(index, slot->cpu),
			     slot->state == BT_BLOCKED ? BT_BLOCKED_NS : BT_RUNNABLE_NS,
			     now - slot->since_ns);
	slot->state = next;
	slot->since_ns = now;
	slot->cpu = number;
	end_update(slot, index);
	return 0;
}

/* Totals by CPU for the whole system take in the idle task, as perf's do. */
static __always_inline __u32 slot_to_run(const struct thread *thread)
{
	if (thread)
		return thread->slot;
	return config.by_cpu && config.scope == BT_SCOPE_SYSTEM ? BT_SLOT_IDLE : BT_NO_SLOT;
}

/* Like the kernel's own event, counts one migration for any number of moves between two runs. */
static __always_inline void count_migration(struct task_struct *task, struct thread *thread,
					    __u32 number)
{
	__u32 migrations = task->se.nr_migrations;

	if (migrations != thread->migrations)
		add_to_total(account_of(thread->slot, number), BT_MIGRATIONS, 1);
	thread->migrations = migrations;
}

static __always_inline void follow_switch(bool preempted, struct task_struct *prev,
					  struct task_struct *next)
{
	__u32 number = bpf_get_smp_processor_id();
	struct bt_cpu *cpu = element(&cpus, number);
	struct thread *incoming = target_thread(next);
	__u32 next_slot = slot_to_run(incoming);
	bool sleeps = !preempted && prev->__state != TASK_RUNNING;
	__u32 prev_slot;
	__u64 now;

	if (!cpu)
		return;
	cpu->task = (__u64)next;
	/* It may have been moved out of the cgroup since it last ran. */
	if (config.scope == BT_SCOPE_CGROUP && !incoming)
		forget(next);
	prev_slot = cpu->primed ? cpu->slot : slot_to_run(find_thread(prev));
	if (prev_slot == BT_NO_SLOT && next_slot == BT_NO_SLOT)
		return;

	/* The kernel's counter of switches moves after this hook, and would credit `next`. */
	now = bpf_ktime_get_ns();
	advance_cpu(cpu, number, now, sleeps ? BT_VOLUNTARY : BT_INVOLUNTARY, true);
	cpu->slot = next_slot;
	if (config.waits) {
		change_state(prev_slot, sleeps ? BT_BLOCKED : BT_RUNNABLE, number, now);
		change_state(next_slot, BT_RUNNING, number, now);
	}
	if (config.migrations && incoming && !cpu->left_out)
		count_migration(next, incoming, number);
	/* A thread runs on well past sched_process_exit; this is its real end. */
	if (sleeps && prev->__state & TASK_DEAD)
		forget(prev);
}

static __always_inline void follow_wakeup(struct task_struct *task)
{
	struct thread *thread = find_thread(task);
	struct bt_slot *slot = thread ? thread_slot(thread->slot) : NULL;

	/* A thread can be woken before it has gone to sleep. */
	if (slot && slot->state == BT_BLOCKED)
		change_state(thread->slot, BT_RUNNABLE, task->thread_info.cpu, bpf_ktime_get_ns());
}

/* Brings this CPU's account up to date without a switch, and finds out who is running. */
static __always_inline void flush_cpu(void)
{
	__u32 number = bpf_get_smp_processor_id();
	struct bt_cpu *cpu = element(&cpus, number);
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = target_thread(task);
	__u32 slot = slot_to_run(thread);
	__u64 now = bpf_ktime_get_ns();

	if (!cpu)
		return;
	advance_cpu(cpu, number, now, BT_VOLUNTARY, false);
	if (config.waits && slot != cpu->slot)
		change_state(slot, BT_RUNNING, number, now);
	if (config.migrations && thread && !cpu->left_out)
		count_migration(task, thread, number);
	cpu->slot = slot;
	cpu->task = (__u64)task;
}
