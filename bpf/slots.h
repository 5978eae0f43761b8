/* SPDX-License-Identifier: MIT */
/* Slots: a thread's running totals, in an array that user space reads through mmap. */
#pragma once

#include "bpf/maps.h"

static __always_inline bool is_thread_slot(__u32 index)
{
	return index - BT_FIRST_THREAD_SLOT < config.nr_thread_slots;
}

/* The slot that is credited with what a thread does on a CPU, in the cgroup that has this key. */
static __always_inline __u32 account_of(__u32 thread_slot, __u32 cpu, __u32 key)
{
	if (!config.by_cpu)
		return thread_slot;
	return BT_FIRST_THREAD_SLOT + config.nr_thread_slots + key * config.nr_cpus + cpu;
}

static __always_inline void mark_dirty(__u32 index)
{
	__u8 *flags = element(&dirty_slots, index / 8);

	/* Neighbours share the cache line, so write it only to change it. */
	if (flags && !flags[index % 8])
		flags[index % 8] = 1;
}

static __always_inline void begin_update(struct bt_slot *slot)
{
	store_in_order(&slot->sequence, slot->sequence | 1);
}

static __always_inline void end_update(struct bt_slot *slot, __u32 index)
{
	store_in_order(&slot->sequence, (slot->sequence | 1) + 1);
	mark_dirty(index);
}

/* Returns a zeroed slot, or BT_SLOT_OVERFLOW. */
static __always_inline __u32 take_slot(void)
{
	__u64 *entry;

	if (!config.nr_thread_slots)
		return BT_SLOT_OVERFLOW;
	if (__sync_fetch_and_add(&state.nr_free_slots, -1) <= 0) {
		atomic_add(&state.nr_free_slots, 1);
		atomic_add(&state.overflowed, 1);
		alert();
		return BT_SLOT_OVERFLOW;
	}
	entry = element(&free_slots,
			__sync_fetch_and_add(&state.next_free_slot, 1) % config.nr_thread_slots);
	return entry ? *entry : BT_SLOT_OVERFLOW;
}

static __always_inline struct bt_slot *thread_slot(__u32 index)
{
	return is_thread_slot(index) ? element(&slots, index) : NULL;
}

static __always_inline void count_retirement(void)
{
	__u32 batch = config.nr_thread_slots / 16 + 1;

	if (__sync_fetch_and_add(&state.nr_retired, 1) % batch == batch - 1)
		alert();
}

static __always_inline void retire_slot(__u32 index)
{
	struct bt_slot *slot = thread_slot(index);

	if (!slot)
		return;
	begin_update(slot);
	slot->state = BT_DEAD;
	end_update(slot, index);
	count_retirement();
}

static __always_inline void add_to_total(__u32 index, __u64 total, __u64 amount)
{
	struct bt_slot *slot = element(&slots, index);

	if (!slot)
		return;
	atomic_add(&slot->totals[at_most(total, config.nr_totals - 1)], amount);
	mark_dirty(index);
}
