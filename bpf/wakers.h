/* SPDX-License-Identifier: MIT */
/*
 * Who is behind a wake-up. The thread that is running may only have been interrupted; and an
 * interrupt may be at work for a timer, or for the thread that has sent a packet to its own host.
 */
#pragma once

#include "bpf/target.h"

enum context_level {
	IN_TASK,
	IN_SOFTIRQ,
	IN_HARDIRQ,
	NR_LEVELS,
};

/* It holds only while `task` runs, as a real-time kernel preempts even timers. */
struct errand {
	__u64 task;
	struct bt_culprit culprit;
};

struct errands {
	struct errand at[NR_LEVELS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct errands);
} errands SEC(".maps");

struct packet {
	__u64 address;
	struct bt_culprit sender;
};

/* Those in a CPU's backlog, by a hash. One that loses its place is put down to [irq]. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct packet);
} packets SEC(".maps");

static __always_inline enum context_level context_level(struct task_struct *task)
{
	__u32 count = preempt_count_of(task, config.waiting.preempt_offset);

	if (bpf_core_field_exists(task->softirq_disable_cnt))
		count |= task->softirq_disable_cnt;
	if (count & config.waiting.hardirq_mask)
		return IN_HARDIRQ;
	return count & SOFTIRQ_OFFSET ? IN_SOFTIRQ : IN_TASK;
}

static __always_inline struct errand *errand_at(enum context_level level)
{
	struct errands *all = element(&errands, 0);

	return all ? &all->at[at_most(level, NR_LEVELS - 1)] : NULL;
}

/* NULL ends it. */
static __always_inline void set_errand(const struct bt_culprit *culprit)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct errand *errand = errand_at(context_level(task));

	if (!errand)
		return;
	errand->task = culprit ? (__u64)task : 0;
	if (culprit)
		errand->culprit = *culprit;
}

static __always_inline void blame_thread(struct bt_culprit *culprit, struct task_struct *task)
{
	copy_comm(culprit->comm, task);
	culprit->pid = visible_pid(task);
	culprit->tid = visible_tid(task);
	culprit->kind = BT_THREAD;
}

/* Returns whether it is the thread that is running, whose stack then tells why. */
static __always_inline bool find_culprit(struct bt_culprit *culprit)
{
	struct task_struct *task = bpf_get_current_task_btf();
	enum context_level level = context_level(task);
	const struct errand *errand = errand_at(level);

	if (errand && errand->task == (__u64)task) {
		*culprit = errand->culprit;
		return culprit->kind == BT_THREAD && culprit->tid &&
		       culprit->tid == visible_tid(task);
	}
	/* The idle task does what an interrupt would have done, to save one. */
	if (level != IN_TASK || !task->pid) {
		culprit->kind = BT_IRQ;
		return false;
	}
	blame_thread(culprit, task);
	return true;
}

static __always_inline struct packet *packet_at(__u64 address)
{
	return element(&packets, (address * BT_GOLDEN_RATIO >> 32) % BT_PACKETS);
}

static __always_inline void follow_sending(__u64 address)
{
	struct packet *packet = packet_at(address);

	if (!packet)
		return;
	find_culprit(&packet->sender);
	packet->address = address;
}

/* Only a packet from a backlog begins an errand, so the end of a poll is sure to follow. */
static __always_inline void follow_receiving(__u64 address)
{
	struct packet *packet = packet_at(address);

	if (!packet || packet->address != address) {
		set_errand(NULL);
		return;
	}
	set_errand(&packet->sender);
	packet->address = 0;
}
