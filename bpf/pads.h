/* SPDX-License-Identifier: MIT */
/*
 * Begins that are held back, on a stack for each thread. Only the latest can end in the kernel.
 * Before anything else happens to a thread's spans, its begins are released to the ring, the oldest
 * first. So user space sees all begins and ends but for whole pairs, each thread's in order.
 *
 * A coroutine may take a call to another thread, which then releases that one begin. Whoever
 * exchanges a begin's time for 0 has released it.
 */
#pragma once

#include "bpf/hit.h"
#include "bpf/rings.h"

#define LEAST_BEGIN_WORDS (BT_BEGIN_WORDS + sizeof(struct bt_record) / sizeof(__u64))

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bt_shortcut);
} shortcuts SEC(".maps");

/* By the address of the task_struct. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, struct bt_pad);
} pads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct bt_pad);
} blank_pad SEC(".maps");

struct call {
	__u64 entry_sp;
	__u64 function;
	__u32 process;
	__u32 family;
};

struct whereabouts {
	__u64 task;
	__u64 at;
	__u64 time_ns;
};

/* Of each call whose begin is held. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, struct call);
	__type(value, struct whereabouts);
} held_calls SEC(".maps");

static __always_inline struct bt_pad *find_pad(struct task_struct *task)
{
	__u64 key = (__u64)task;

	return bpf_map_lookup_elem(&pads, &key);
}

/* Nothing would take away one that is made once the thread's exit has begun. */
static __always_inline struct bt_pad *make_pad(struct task_struct *task)
{
	struct bt_pad *blank = element(&blank_pad, 0);
	__u64 key = (__u64)task;

	if (blank && !(task->flags & PF_EXITING))
		bpf_map_update_elem(&pads, &key, blank, BPF_NOEXIST);
	return find_pad(task);
}

/* The verifier cannot add an offset to a length, so any begin has room for the longest. */
static __always_inline __u32 last_position(void)
{
	return BT_PAD_WORDS - BT_BEGIN_WORDS - config.shortcuts.max_words;
}

static __always_inline struct bt_begin *begin_at(struct bt_pad *pad, __u64 at)
{
	return (void *)&pad->words[at_most(at, last_position())];
}

static __always_inline struct bt_record *record_of(struct bt_begin *begin)
{
	return (void *)begin->record;
}

static __always_inline bool is_call(const struct bt_shortcut *shortcut)
{
	return config.shortcuts.holds_calls && shortcut && shortcut->by_call;
}

static __always_inline struct call call_begun_by(const struct bt_record *record,
						 const struct bt_shortcut *shortcut)
{
	return (struct call){ record->args[config.max_args], record->ip, record->pid,
			      shortcut->family };
}

struct held_section {
	__u64 head;
	__u64 began_ns;
	__u64 spared_ns;
};

/* Leaves the submitting to the caller. */
static __always_inline void copy_out(struct bpf_dynptr *reserved, struct bt_begin *begin,
				     __u64 size, __u64 began_ns)
{
	struct held_section held = { 0, began_ns, begin->spared_ns };
	struct bt_section *section = (void *)&held;
	struct bt_record *copy;

	section->size = sizeof(held) - sizeof(*section);
	section->tag = BT_TAG_HELD;
	bpf_dynptr_write(reserved, 0, begin->record, size, 0);
	bpf_dynptr_write(reserved, size, &held, sizeof(held), 0);
	copy = bpf_dynptr_data(reserved, 0, sizeof(*copy));
	if (copy)
		stamp(copy, bpf_ktime_get_ns());
}

/*
 * Releases the begin at `at`, if it still has that time, or any for 0. Returns where the next
 * starts. It is stamped before it is won, so that the loser's next record comes after it.
 */
VERIFIED_ONCE int release_begin(struct bt_pad *pad, __u64 at, __u64 began_ns)
{
	const struct bt_shortcut *shortcut;
	struct bpf_dynptr reserved;
	struct bt_begin *begin;
	struct call call = {};
	struct bt_cpu *cpu;
	bool has_room, is_won;
	__u64 size;
	void *ring;

	if (!config.shortcuts.holds || !pad)
		return BT_PAD_WORDS;
	cpu = element(&cpus, bpf_get_smp_processor_id());
	ring = ring_of(cpu, false);
	begin = begin_at(pad, at);
	size = at_most(begin->words, config.shortcuts.max_words) * sizeof(__u64);
	began_ns = began_ns ?: READ_ONCE(record_of(begin)->time_ns);
	if (!ring || !began_ns)
		return at + BT_BEGIN_WORDS + begin->words;
	shortcut = element(&shortcuts, record_of(begin)->site);
	if (is_call(shortcut))
		call = call_begun_by(record_of(begin), shortcut);
	has_room =
		!bpf_ringbuf_reserve_dynptr(ring, size + sizeof(struct held_section), 0, &reserved);
	if (has_room)
		copy_out(&reserved, begin, size, began_ns);
	is_won = __sync_val_compare_and_swap(&record_of(begin)->time_ns, began_ns, 0) == began_ns;
	if (is_won && has_room)
		bpf_ringbuf_submit_dynptr(&reserved, wakeup_flags(cpu, size));
	else
		bpf_ringbuf_discard_dynptr(&reserved, BPF_RB_NO_WAKEUP);
	if (is_won && !has_room)
		atomic_add(&state.lost, 1);
	if (config.shortcuts.holds_calls && is_won && call.entry_sp)
		bpf_map_delete_elem(&held_calls, &call);
	return at + BT_BEGIN_WORDS + begin->words;
}

static __always_inline void release_begins(struct bt_pad *pad)
{
	__u32 at = 0;

	for (__u32 i = 0; i < BT_PAD_WORDS / LEAST_BEGIN_WORDS && at < READ_ONCE(pad->used); i++)
		at = release_begin(pad, at, 0);
	pad->used = 0;
}

static __always_inline void release_call(const struct call *call)
{
	const struct whereabouts *found = bpf_map_lookup_elem(&held_calls, call);
	struct whereabouts where;

	if (!found)
		return;
	where = *found;
	release_begin(bpf_map_lookup_elem(&pads, &where.task), where.at, where.time_ns);
}

/* `record` is stamped. Fails if there is no room, or if an earlier call has left its place open. */
static __always_inline bool push_begin(struct bt_pad *pad, const struct bt_record *record,
				       __u64 size, const struct bt_shortcut *shortcut, __u32 passed)
{
	struct bt_begin *begin = begin_at(pad, pad->used);

	if (pad->used > last_position())
		return false;
	*begin = (struct bt_begin){ pad->spared_ns, passed, pad->top, size / sizeof(__u64) };
	bpf_probe_read_kernel(begin->record,
			      at_most(size, config.shortcuts.max_words * sizeof(__u64)), record);
	if (is_call(shortcut)) {
		struct call call = call_begun_by(record, shortcut);
		struct whereabouts where = { (__u64)bpf_get_current_task_btf(), pad->used,
					     record->time_ns };

		if (bpf_map_update_elem(&held_calls, &call, &where, BPF_NOEXIST))
			return false;
	}
	pad->top = pad->used;
	pad->used += BT_BEGIN_WORDS + begin->words;
	return true;
}

/* The latest begin, if it is what this end would close in user space; or NULL. */
static __always_inline struct bt_begin *match_begin(struct bt_pad *pad, const struct hit *hit,
						    const struct bt_shortcut *end)
{
	struct bt_begin *begin = begin_at(pad, pad->top);
	const struct bt_record *record = record_of(begin);
	const struct bt_shortcut *shortcut = element(&shortcuts, record->site);

	if (!pad->used || !shortcut || shortcut->family != end->family || !record->time_ns ||
	    record->tid != hit->tid || hit->repeats)
		return NULL;
	if (is_call(end) &&
	    (record->args[config.max_args] != hit->entry_sp || record->ip != hit->function))
		return NULL;
	return begin;
}

/* For what match_begin() gave. No other thread can be ending that call. */
static __always_inline void pop_begin(struct bt_pad *pad, struct bt_begin *begin,
				      const struct bt_shortcut *end, __u64 duration_ns)
{
	if (is_call(end)) {
		struct call call = call_begun_by(record_of(begin), end);

		bpf_map_delete_elem(&held_calls, &call);
	}
	record_of(begin)->time_ns = 0;
	pad->spared_ns = begin->spared_ns + duration_ns;
	pad->used = pad->top;
	pad->top = begin->below;
}
