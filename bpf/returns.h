/* SPDX-License-Identifier: MIT */
/*
 * Return probes that leave the return address alone: they sit on the return instructions.
 *
 * A function that ends by jumping to another returns when that one does, with the stack pointer
 * that it was called with. So the jump leaves a mark under that stack pointer, and a return in the
 * other function counts only if it finds one. longjmp() and exceptions leave marks behind; the next
 * call that arrives at that depth without a jump removes them.
 */
#pragma once

#include "bpf/misses.h"
#include "user/model/goroutine.h"

/* The kernel gives no return probe to a call that is nested in this many others. */
#define KERNEL_RETURN_DEPTH 64

struct mark_key {
	__u64 entry_sp;
	__u64 function;
	__u32 process; /* not the thread, which a coroutine may change */
	__u32 event;
};

struct mark {
	__u32 calls; /* more than one where functions jump to each other in a circle */
	bool in_flight;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, struct mark_key);
	__type(value, struct mark);
} marks SEC(".maps");

/* Those that have ever left a mark. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, bool);
} marking_processes SEC(".maps");

/* A mark of this `event` says that the call passed its filter. */
#define PASSED_FILTER 0xffffffffU

static __always_inline struct mark_key key_of(const struct hit *hit, __u32 event)
{
	return (struct mark_key){ hit->entry_sp, hit->function, bpf_get_current_pid_tgid() >> 32,
				  event };
}

static __always_inline bool leave_mark(const struct mark_key *key, const struct mark *mark)
{
	if (!bpf_map_lookup_elem(&marking_processes, &key->process))
		bpf_map_update_elem(&marking_processes, &key->process, &(bool){ true }, BPF_ANY);
	return !bpf_map_update_elem(&marks, key, mark, BPF_ANY);
}

struct handover {
	__u32 from;
	__u32 to; /* 0 to drop them */
};

static long hand_over_mark(void *map, const struct mark_key *key, const struct mark *mark,
			   const struct handover *handover)
{
	struct mark_key copy = *key;
	struct bt_site *site;

	if (key->process != handover->from)
		return 0;
	if (!handover->to) {
		bpf_map_delete_elem(&marks, &copy);
		return 0;
	}
	copy.process = handover->to;
	site = element(&sites, key->event);
	if (!leave_mark(&copy, mark) && site)
		miss_at(site, mark->calls);
	return 0;
}

/* A child returns from the calls that were under way at its fork; a dead process, from none. */
static __always_inline void hand_over_marks(struct handover handover)
{
	if (bpf_map_lookup_elem(&marking_processes, &handover.from))
		bpf_for_each_map_elem(&marks, hand_over_mark, &handover, 0);
	if (!handover.to)
		bpf_map_delete_elem(&marking_processes, &handover.from);
}

/*
 * A call that is rejected has no record, so its return would be paired with the last that was left
 * open at this stack pointer. Such a return is told by the lack of a mark.
 */
static __always_inline void note_verdict(struct hit *hit, bool passed)
{
	struct mark_key key;

	hit->function = hit->ip;
	key = key_of(hit, PASSED_FILTER);
	if (passed)
		leave_mark(&key, &(struct mark){});
	else
		bpf_map_delete_elem(&marks, &key);
}

static __always_inline void recall_verdict(struct hit *hit)
{
	struct mark_key key = key_of(hit, PASSED_FILTER);

	if (bpf_map_delete_elem(&marks, &key))
		hit->entry_sp = BT_CALL_WAS_DROPPED;
}

/* Before Linux 6.6 the helper knows nothing of uprobes, but their dispatcher leaves a note. */
static __always_inline __u64 returning_function(void *ctx)
{
	struct uprobe_dispatch_data *dispatch = uprobe_dispatch();
	__u64 address = bpf_get_func_ip(ctx);

	return address ? address : BPF_CORE_READ(dispatch, bp_addr);
}

/* Returns how many calls of the probed function end at this instruction. */
static __always_inline __u32 follow_exit(const struct hit *hit, struct bt_site *site, __u32 flags)
{
	struct mark_key key = key_of(hit, site->event);
	struct mark *mark = site->follows_jump ? bpf_map_lookup_elem(&marks, &key) : NULL;
	struct mark next = {};

	next.calls = site->is_own + (mark ? mark->calls : 0);
	next.in_flight = true;
	if (site->role == BT_JUMP) {
		if (next.calls && site->taken_if >> flags & 1 && !leave_mark(&key, &next))
			miss_at(site, next.calls);
		return 0;
	}
	if (mark && site->role == BT_ARRIVAL && mark->in_flight)
		mark->in_flight = false;
	else if (mark)
		bpf_map_delete_elem(&marks, &key);
	return site->role == BT_RETURN ? next.calls : 0;
}

/* Whether the function has come to its start by a loop of its own, and not by a call. */
static __always_inline bool ends_round(struct hit *hit, const struct bt_site *site)
{
	struct mark_key key;
	struct mark *mark;
	bool is_round;

	hit->function = hit->ip;
	key = key_of(hit, site->event);
	mark = bpf_map_lookup_elem(&marks, &key);
	if (!mark)
		return false;
	is_round = mark->in_flight;
	bpf_map_delete_elem(&marks, &key);
	return is_round;
}

/* The runtime's structure starts with the two ends of the stack. */
static __always_inline __u64 call_in_goroutine(const __u64 *registers)
{
	__u64 g = registers[REGISTER_GOROUTINE], top = 0;

	bpf_probe_read_user(&top, sizeof(top), (__u64 *)g + 1);
	return goroutine_call(g, top - registers[REGISTER_SP]);
}

/*
 * For a site of any role: fills in the hit, as the kernel's return probe would if it is a return,
 * and says how many times its event has happened.
 */
static __always_inline __u32 follow_role(__u64 *registers, struct hit *hit, struct bt_site *site)
{
	hit->ip = registers[REGISTER_IP];
	hit->entry_sp = site->is_go ? call_in_goroutine(registers) : registers[REGISTER_SP];
	hit->is_before_return = site->role == BT_RETURN;
	switch (site->role) {
	case BT_HIT:
		if (config.has_marks && site->follows_jump)
			return !ends_round(hit, site);
		return !site->taken_if || site->taken_if >> condition_flags(registers) & 1;
	case BT_KERNEL_RETURN:
		hit->function = returning_function(registers);
		hit->entry_sp -= RETURN_ADDRESS_SIZE;
		return 1;
	case BT_DEPTH_CHECK:
		if (bpf_get_current_task_btf()->utask->depth >= KERNEL_RETURN_DEPTH)
			miss_at(site, 1);
		return 0;
	case BT_STARTUP:
		check_semaphore(hit, site);
		return 0;
	default:
		hit->function = hit->ip + site->distance;
		if (site->role == BT_RETURN && config.streams)
			read_return_address(&hit->ip, registers);
		return follow_exit(hit, site, condition_flags(registers));
	}
}

/* Inlined, each of its paths would have the verifier go through the whole filter again. */
VERIFIED_ONCE int follow_call(struct bpf_user_pt_regs_t *registers, struct hit *hit,
			      struct bt_site *site)
{
	__u32 times;

	if (!config.has_roles || !hit || !site)
		return 0;
	times = follow_role(registers->words, hit, site);
	if (times && config.has_marks && site->has_filtered_calls && site->role != BT_HIT)
		recall_verdict(hit);
	return times;
}
