/* SPDX-License-Identifier: MIT */
/*
 * Seats spare hits and switches the calls of a hash look-up. Each has a copy of one entry of
 * `threads`. A thread takes its seat while it runs, if that is free, and keeps it to its end. So no
 * reader sees a seat change hands.
 */
#pragma once

#include "bpf/maps.h"

#define BEING_TAKEN 1

struct seat {
	__u64 task;
	__u32 slot;
	__u32 pid;
	__u32 tid;
	__u32 migrations; /* may lag behind the entry's */
} __attribute__((aligned(32)));

#define SEAT_BITS 11

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << SEAT_BITS);
	__type(key, __u32);
	__type(value, struct seat);
} seats SEC(".maps");

/* There are none where one thread can change another's entry. */
static __always_inline struct seat *seat_for(struct task_struct *task)
{
	__u32 address = (__u64)task;

	if (config.by_name || config.scope == BT_SCOPE_CGROUP)
		return NULL;
	/* The verifier multiplies half of a pointer, but clang would use the whole. */
	asm volatile("%0 = %0" : "+w"(address));
	return element(&seats, address * 0x9e3779b1 >> (32 - SEAT_BITS));
}

static __always_inline struct seat *find_seat(struct task_struct *task)
{
	struct seat *seat = seat_for(task);

	return seat && READ_ONCE(seat->task) == (__u64)task ? seat : NULL;
}

/* For a task that runs on this CPU, or is about to. */
static __always_inline void take_seat(struct task_struct *task, const struct thread *thread)
{
	struct seat *seat = seat_for(task);

	if (!seat)
		return;
	if (READ_ONCE(seat->task) == (__u64)task) {
		seat->migrations = thread->migrations;
	} else if (!READ_ONCE(seat->task) &&
		   !__sync_val_compare_and_swap(&seat->task, 0, BEING_TAKEN)) {
		seat->slot = thread->slot;
		seat->pid = thread->pid;
		seat->tid = thread->tid;
		seat->migrations = thread->migrations;
		store_in_order(&seat->task, (__u64)task);
	}
}

static __always_inline void leave_seat(struct task_struct *task)
{
	struct seat *seat = find_seat(task);

	if (seat)
		store_in_order(&seat->task, 0);
}
