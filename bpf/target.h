/* SPDX-License-Identifier: MIT */
/* Which threads belong to the target, and the ids by which the user knows them. */
#pragma once

#include "bpf/cgroups.h"
#include "bpf/seats.h"
#include "bpf/slots.h"

#define MAX_GENERATIONS 512

/* CO-RE takes only constant indexes, so this moves `pid` until numbers[0] is the one we want. */
static __always_inline struct pid *at_our_level(struct pid *pid)
{
	return (void *)pid + state.pid_level * bpf_core_field_size(pid->numbers[0]);
}

/* A thread's id in the tool's pid namespace, or 0 if it has none there. */
static __noinline __u32 visible_id(struct pid *pid)
{
	struct pid *ours = at_our_level(pid);

	if (BPF_CORE_READ(pid, level) < state.pid_level ||
	    (__u64)BPF_CORE_READ(ours, numbers[0].ns) != state.pid_namespace)
		return 0;
	return BPF_CORE_READ(ours, numbers[0].nr);
}

static __always_inline int namespaced_tid(struct task_struct *task)
{
	return visible_id(BPF_CORE_READ(task, thread_pid));
}

static __always_inline int namespaced_pid(struct task_struct *task)
{
	return visible_id(BPF_CORE_READ(task, group_leader, thread_pid));
}

static __always_inline __u32 visible_tid(struct task_struct *task)
{
	return config.in_pid_namespace ? namespaced_tid(task) : task->pid;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
	return config.in_pid_namespace ? namespaced_pid(task) : task->tgid;
}

/* Whether membership is a property of the thread, and not a matter of descent. */
static __always_inline bool scope_is_open(void)
{
	return config.scope == BT_SCOPE_SYSTEM || config.scope == BT_SCOPE_CGROUP;
}

static __always_inline bool is_left_out(struct task_struct *task)
{
	return config.leave_out_self && (__u32)task->tgid == state.self_pid;
}

/* The key of the task's cgroup, or 0 without cgroups; BT_NO_CGROUP outside an open scope. */
static __always_inline __u32 task_key(struct task_struct *task)
{
	if (scope_is_open() && is_left_out(task))
		return BT_NO_CGROUP;
	return config.scope == BT_SCOPE_CGROUP ? cgroup_key(task->cgroups->dfl_cgrp) : 0;
}

static __always_inline bool in_open_scope(struct task_struct *task)
{
	return task_key(task) != BT_NO_CGROUP;
}

/* The tool's own children are not the target's, even if it is. */
static __noinline bool descends_from_seed(struct task_struct *task)
{
	for (int i = 0; i < MAX_GENERATIONS && task->pid && (__u32)task->tgid != state.self_pid;
	     i++) {
		__u32 id = visible_pid(task);

		if (bpf_map_lookup_elem(&seeds, &id))
			return true;
		task = task->real_parent;
	}
	return false;
}

/* Whether -p or -t named it, or --children takes it in. */
static __always_inline bool is_seed(struct task_struct *task)
{
	__u32 id;

	if (config.scope != BT_SCOPE_PROCESSES && config.scope != BT_SCOPE_THREADS)
		return false;
	if (config.children)
		return descends_from_seed(task);
	id = config.scope == BT_SCOPE_THREADS ? visible_tid(task) : visible_pid(task);
	return bpf_map_lookup_elem(&seeds, &id);
}

static __always_inline struct thread *find_thread(struct task_struct *task)
{
	__u64 key = (__u64)task;

	return bpf_map_lookup_elem(&threads, &key);
}

static __always_inline void copy_comm(char *comm, struct task_struct *task)
{
	*(__u64 *)comm = *(__u64 *)task->comm;
	*(__u64 *)(comm + 8) = *(__u64 *)(task->comm + 8);
}

static __always_inline void fill_slot(__u32 index, struct task_struct *task,
				      const struct thread *thread, enum bt_thread_state initial,
				      __u32 key)
{
	struct bt_slot *slot = thread_slot(index);

	if (!slot)
		return;
	begin_update(slot);
	slot->serial = __sync_fetch_and_add(&state.serial, 1) + 1;
	slot->since_ns = bpf_ktime_get_ns();
	slot->cpu = BPF_CORE_READ(task, thread_info.cpu);
	slot->pid = thread->pid;
	slot->tid = thread->tid;
	slot->cgroup = key;
	BPF_CORE_READ_INTO(&slot->comm, task, comm);
	slot->state = initial;
	end_update(slot, index);
}

/* `task` may be a mere address, as one from a list of threads is to the verifier. */
static __noinline struct thread *adopt(struct task_struct *task, enum bt_thread_state initial,
				       __u32 cgroup)
{
	struct thread thread = {
		.slot = take_slot(),
		.pid = config.in_pid_namespace ? namespaced_pid(task) : BPF_CORE_READ(task, tgid),
		.tid = config.in_pid_namespace ? namespaced_tid(task) : BPF_CORE_READ(task, pid),
		.migrations = BPF_CORE_READ(task, se.nr_migrations),
	};
	struct thread *adopted;
	__u64 key = (__u64)task;

	fill_slot(thread.slot, task, &thread, initial, cgroup);
	/* Another CPU, or an interrupt, may have adopted it meanwhile. */
	if (bpf_map_update_elem(&threads, &key, &thread, BPF_NOEXIST))
		retire_slot(thread.slot);
	adopted = find_thread(task);
	if (!adopted)
		atomic_add(&state.untracked, 1);
	return adopted;
}

static __always_inline void forget(struct task_struct *task)
{
	struct thread *thread = find_thread(task);
	__u64 key = (__u64)task;

	if (!thread)
		return;
	retire_slot(thread->slot);
	bpf_map_delete_elem(&threads, &key);
	leave_seat(task);
}

/* For a task that runs or is about to, and its task_key(). NULL if it is no target. */
static __always_inline struct thread *keyed_thread(struct task_struct *task, __u32 key)
{
	struct thread *thread;

	if (!scope_is_open())
		return find_thread(task);
	if (!task->pid || key == BT_NO_CGROUP)
		return NULL;
	thread = find_thread(task);
	return thread || task->__state & TASK_DEAD ? thread : adopt(task, BT_RUNNING, key);
}

/* Tells the keeper of a thread that lacks its perf events; see bpf/heirs.h. */
static __always_inline void announce(struct task_struct *task, const struct thread *thread,
				     __u32 what)
{
	struct bt_news item = { (__u64)task, thread->tid, what };

	if (bpf_ringbuf_output(&news, &item, sizeof(item), BPF_RB_FORCE_WAKEUP) &&
	    what != BT_HAS_ENDED)
		atomic_add(&state.unserved, 1);
}

static __always_inline void follow_birth(struct task_struct *task, __u64 clone_flags)
{
	struct task_struct *parent = bpf_get_current_task_btf();

	/* A task that died while it was being adopted has left its address behind. */
	forget(task);
	if (scope_is_open()) {
		__u32 key = task_key(task);

		if (key != BT_NO_CGROUP)
			adopt(task, BT_RUNNABLE, key);
	} else if (config.follow_processes || clone_flags & CLONE_THREAD) {
		/* Until the first sweep is over, a seed may not have its entry yet. */
		if (!find_thread(parent) && (state.running || !is_seed(parent)))
			return;
		adopt(task, BT_RUNNABLE, 0);
		if (config.probes_by_leader && state.running && !(clone_flags & CLONE_THREAD))
			atomic_add(&state.late_births, 1);
	}
}

static __always_inline void adopt_if_named(struct task_struct *task)
{
	__u32 key = task_key(task);
	struct thread *thread;

	if (find_thread(task) || !(scope_is_open() ? key != BT_NO_CGROUP : is_seed(task)))
		return;
	if (task->exit_state) {
		/* Its first thread is gone, and others live. */
		if (config.probes_by_leader && task->pid == task->tgid &&
		    task->signal->live.counter)
			state.leader_is_lost = true;
		return;
	}
	thread = adopt(task, task->__state == TASK_RUNNING ? BT_RUNNABLE : BT_BLOCKED, key);
	if (thread && config.has_heirs) {
		thread->is_founder = true;
		announce(task, thread, BT_LACKS_EVENTS | BT_LACKS_PIN);
	}
}
