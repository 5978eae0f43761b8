/* SPDX-License-Identifier: MIT */
/*
 * Threads that change their cgroup or their name. Another thread may do that to them, while they
 * sleep or run on another CPU.
 */
#pragma once

#include "bpf/account.h"

#define MAX_THREADS_OF_PROCESS (1 << 22)

static __always_inline struct bt_cpu *cpu_of(struct task_struct *task)
{
	return element(&cpus, BPF_CORE_READ(task, thread_info.cpu));
}

static __always_inline enum bt_thread_state state_of(struct task_struct *task)
{
	struct bt_cpu *cpu = cpu_of(task);

	if (cpu && cpu->task == (__u64)task)
		return BT_RUNNING;
	return BPF_CORE_READ(task, __state) == TASK_RUNNING ? BT_RUNNABLE : BT_BLOCKED;
}

/* Only a CPU itself can read its counters, and only user space can have another one do so. */
static __always_inline void ask_for_flush(struct task_struct *task)
{
	struct bt_cpu *cpu = cpu_of(task);

	if (!cpu || !cpu->primed || (__u64)task == bpf_get_current_task() ||
	    state_of(task) == BT_BLOCKED)
		return;
	cpu->primed = false;
	alert();
}

/* Credits the wait that is under way, unless the thread's own CPU is just doing so. */
static __always_inline void move_slot(__u32 index, __u32 key)
{
	struct bt_slot *slot = thread_slot(index);
	__u64 since, now = bpf_ktime_get_ns();

	if (!slot || slot->cgroup == key)
		return;
	begin_update(slot);
	since = READ_ONCE(slot->since_ns);
	if (config.waits && since < now &&
	    __sync_val_compare_and_swap(&slot->since_ns, since, now) == since)
		credit_wait(slot, index, since, now);
	slot->cgroup = key;
	end_update(slot, index);
}

/* A thread that has left keeps its slot until it next runs, when nothing else can be using that. */
static __noinline void move_thread(struct task_struct *task, __u32 key)
{
	struct thread *thread = find_thread(task);

	if (BPF_CORE_READ(task, flags) & PF_EXITING || (!thread && key == BT_NO_CGROUP))
		return;
	if (thread)
		move_slot(thread->slot, key);
	else
		adopt(task, state_of(task), key);
	ask_for_flush(task);
}

struct move {
	__u64 head; /* of the list of a process's threads */
	__u64 node;
	__u32 key;
};

static long move_next_thread(__u32 index, struct move *move)
{
	if (bpf_probe_read_kernel(&move->node, sizeof(move->node), (void *)move->node) ||
	    move->node == move->head)
		return 1;
	move_thread((void *)move->node - bpf_core_field_offset(struct task_struct, thread_node),
		    move->key);
	return 0;
}

static __always_inline void follow_move(struct cgroup *to, struct task_struct *task,
					bool whole_process)
{
	struct move move;

	if (!is_cgroup_v2(to) || is_left_out(task))
		return;
	move.key = cgroup_key(to);
	move.head = move.node = (__u64)BPF_CORE_READ(task, signal) +
				bpf_core_field_offset(struct signal_struct, thread_head);
	if (whole_process)
		bpf_loop(MAX_THREADS_OF_PROCESS, move_next_thread, &move, 0);
	else
		move_thread(task, move.key);
	flush_cpu();
}

static __always_inline void name_slot(__u32 index, const struct thread *thread, const char *comm)
{
	struct bt_slot *slot = thread_slot(index);

	if (!slot)
		return;
	slot->tid = thread->tid;
	bpf_probe_read_kernel_str(slot->comm, sizeof(slot->comm), comm);
}

/* Another CPU may still be crediting it, so user space decides when it is free. */
static __always_inline void abandon_slot(__u32 index)
{
	struct bt_slot *slot = thread_slot(index);

	if (!slot)
		return;
	slot->abandoned_ns = bpf_ktime_get_ns();
	begin_update(slot);
	slot->is_abandoned = true;
	end_update(slot, index);
	count_retirement();
}

/* The thread goes on in a new slot, and its counts so far stay with the old name. */
static __always_inline void change_slot(struct task_struct *task, struct thread *thread,
					const char *comm)
{
	__u32 old = thread->slot, new = take_slot();
	struct bt_slot *slot = thread_slot(new);

	fill_slot(new, task, thread, state_of(task), task_key(task));
	name_slot(new, thread, comm);
	store_in_order(&thread->slot, new);
	if (task == bpf_get_current_task_btf()) {
		flush_cpu();
		retire_slot(old);
		return;
	}
	/* A switch or wake-up may have gone to the old slot meanwhile. */
	if (slot)
		slot->state = state_of(task);
	ask_for_flush(task);
	abandon_slot(old);
}

/* An exec renames the thread, and gives it the leader's tid if it was not the leader. */
static __always_inline void follow_rename(struct task_struct *task, const char *comm, bool by_name)
{
	struct thread *thread = find_thread(task);
	struct seat *seat;

	if (!thread)
		return;
	store_in_order(&thread->tid, visible_tid(task));
	seat = find_seat(task);
	if (seat)
		seat->tid = thread->tid;
	if (by_name)
		change_slot(task, thread, comm);
	else
		name_slot(thread->slot, thread, comm);
}

static __always_inline void adopt_if_command(struct task_struct *task, const char *comm)
{
	struct thread *thread;

	if (state.command_started || visible_tid(task) != config.command_pid)
		return;
	state.command_started = true;
	thread = adopt(task, BT_RUNNING, 0);
	if (!thread)
		return;
	thread->is_founder = true;
	name_slot(thread->slot, thread, comm);
	if (config.switches)
		flush_cpu();
}
