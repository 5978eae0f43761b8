/* SPDX-License-Identifier: MIT */
/* Builds the record of a hit, and writes it to this CPU's ring. */
#pragma once

#include "bpf/argv.h"
#include "bpf/held_spans.h"
#include "bpf/kprobes.h"
#include "bpf/owner.h"
#include "bpf/python.h"
#include "bpf/shortcuts.h"

/* All but the arguments and the stamp. */
static __always_inline void fill_header(struct bt_record *record, const struct hit *hit)
{
	record->ip = hit->ip;
	record->pid = hit->pid;
	record->tid = hit->tid;
	copy_comm(record->comm, bpf_get_current_task_btf());
	record->site = hit->site;
	record->cpu = hit->cpu;
	if (config.has_returns)
		record->args[config.max_args] = hit->entry_sp;
}

static __always_inline void fill_numbers(void *ctx, bool has_registers, struct bt_record *record,
					 const struct hit *hit, const struct bt_site *site)
{
	record->unreadable = 0;
	for (__u32 i = 0; i < config.max_args && i < site->nr_args; i++) {
		__u64 value = 0;

		if (site->args[i].kind == BT_NUMBER &&
		    read_number(ctx, has_registers, hit, &site->args[i].value, &value))
			record->unreadable |= 1 << i;
		record->args[i] = value;
	}
}

/* Returns 1 if it is written, 0 if there is no room, or -1 if it is worth another try. */
static __always_inline int write_numbers(void *ctx, bool has_registers, bool may_retry,
					 const struct hit *hit, const struct bt_site *site)
{
	struct bt_cpu *cpu = element(&cpus, hit->cpu);
	void *ring = ring_of(cpu, false);
	struct bt_record *record = ring ? bpf_ringbuf_reserve(ring, fixed_size(), 0) : NULL;

	if (!record)
		return 0;
	stamp(record, bpf_ktime_get_ns());
	fill_header(record, hit);
	fill_numbers(ctx, has_registers, record, hit, site);
	if (may_retry && record->unreadable & site->fetched_args) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return -1;
	}
	bpf_ringbuf_submit(record, wakeup_flags(cpu, fixed_size()));
	return 1;
}

/* A thread that waits for a page holds no place in a ring meanwhile, or no line could leave. */
VERIFIED_ONCE int write_numbers_after_faults(const struct hit *hit, const struct bt_site *site)
{
	if (!config.most_steps || !hit || !site)
		return 0;
	fault_in_args(hit, site);
	return write_numbers(NULL, false, false, hit, site);
}

static __always_inline bool stream_numbers(void *ctx, const struct hit *hit,
					   const struct bt_site *site, enum origin origin)
{
	bool may_retry = origin == FROM_SLEEPABLE_UPROBE && config.most_steps;
	int written = write_numbers(ctx, is_uprobe(origin), may_retry, hit, site);

	return may_retry && written < 0 ? write_numbers_after_faults(hit, site) : written;
}

/*
 * Leaves room for the totals, which must be taken together with the stamp. Returns whether some
 * number was out of reach.
 */
static __always_inline int write_fixed_part(void *ctx, bool has_registers, struct hit *hit,
					    const struct bt_site *site)
{
	struct scratch *space = scratch_of(hit);
	struct bt_section *totals;

	if (!space || !site)
		return 0;
	fill_header((void *)space->record, hit);
	fill_numbers(ctx, has_registers, (void *)space->record, hit, site);
	hit->size = fixed_size();
	totals = next_section(hit);
	if (totals && config.counts)
		end_section(hit, totals, BT_TAG_TOTALS, config.nr_totals * sizeof(__u64));
	return ((struct bt_record *)space->record)->unreadable & site->fetched_args;
}

VERIFIED_ONCE int begin_record(struct hit *hit, const struct bt_site *site)
{
	return write_fixed_part(NULL, false, hit, site);
}

/* It is quicker, but takes longer to verify; which pays where most hits end in the kernel. */
VERIFIED_ONCE int begin_record_by_registers(struct bpf_user_pt_regs_t *registers, struct hit *hit,
					    const struct bt_site *site)
{
	return takes_shortcuts() ? write_fixed_part(registers, true, hit, site) : 0;
}

/* Returns whether some argument was out of reach. */
static __always_inline bool add_args(void *ctx, struct hit *hit, const struct bt_site *site,
				     enum origin origin, bool spares)
{
	int out_of_reach = is_uprobe(origin) && spares ? begin_record_by_registers(ctx, hit, site)
						       : begin_record(hit, site);

	for (__u32 i = 0; site->has_text && i < config.max_args && i < site->nr_args; i++) {
		if (spares && site->unwanted_texts >> i & 1)
			continue;
		out_of_reach |= is_uprobe(origin) ? add_uprobe_text(ctx, hit, &site->args[i], i)
						  : add_text(hit, &site->args[i], i);
	}
	return out_of_reach;
}

/* A thread that waits for a page holds no scratch space meanwhile, as any number of them may. */
static __always_inline bool claim_and_add_args(void *ctx, struct hit *hit,
					       const struct bt_site *site, enum origin origin,
					       bool spares)
{
	if (!(spares && try_scratch(hit, hit->cpu * 2)) && !claim_scratch(hit))
		return false;
	if (!add_args(ctx, hit, site, origin, spares) || origin != FROM_SLEEPABLE_UPROBE)
		return true;
	give_back_scratch(hit);
	fault_in_args(hit, site);
	if (!claim_scratch(hit))
		return false;
	add_args(ctx, hit, site, origin, spares);
	return true;
}

VERIFIED_ONCE int add_owner(struct hit *hit)
{
	if (hit)
		add_words(hit, BT_TAG_OWNER, (__u64)current_ppid() << 32 | current_uid(),
			  bpf_get_current_cgroup_id());
	return 0;
}

static __always_inline void add_sections(void *ctx, struct hit *hit, const struct bt_site *site,
					 enum origin origin)
{
	if (origin == FROM_SAMPLE) {
		const struct bpf_perf_event_data *sample = ctx;

		add_words(hit, BT_TAG_SAMPLE, hit->period, sample->addr);
		add_busy_time(hit, bpf_get_current_task_btf(), 0);
	} else if (is_probe(origin) && site->role != BT_HIT) {
		add_words(hit, BT_TAG_RETURN, hit->function, hit->repeats);
	}
	if (origin == FROM_TRACEPOINT && site->raw_size)
		add_tracepoint_record(hit, site);
	if (origin == FROM_TRACEPOINT && config.activities.max_argv && site->argv)
		add_argv(hit, site);
	if (config.streams_owner)
		add_owner(hit);
}

static __always_inline void add_stacks(void *ctx, struct hit *hit, const struct bt_site *site,
				       enum origin origin)
{
	if (!config.max_frames || !site->has_stack)
		return;
	if (origin == FROM_KPROBE && site->role == BT_HIT && hit->function)
		add_frames_at_call(ctx, hit);
	else if (!is_uprobe(origin))
		add_frames(ctx, hit, BT_TAG_KERNEL_FRAMES);
	if (config.walk_user_frames)
		add_frames(ctx, hit, BT_TAG_USER_FRAMES);
	add_user_state(hit);
	if (config.python)
		add_python_frames(hit);
}

static __always_inline bool submit(const struct hit *hit, struct scratch *space, bool counters_too)
{
	struct bt_cpu *cpu = element(&cpus, hit->cpu);
	void *ring = ring_of(cpu, hit->is_sample);
	struct bpf_dynptr reserved;

	if (!ring)
		return false;
	if (bpf_ringbuf_reserve_dynptr(ring, hit->size, 0, &reserved)) {
		bpf_ringbuf_discard_dynptr(&reserved, 0);
		if (hit->is_sample && is_half_empty(ring, hit->size))
			atomic_add(&state.lost_to_locks, 1);
		return false;
	}
	stamp((void *)space->record, config.counts && !hit->lacks_totals
					     ? snapshot_totals(hit, fixed_size(), counters_too)
					     : bpf_ktime_get_ns());
	bpf_dynptr_write(&reserved, 0, space->record, at_most(hit->size, config.max_record), 0);
	bpf_ringbuf_submit_dynptr(&reserved, wakeup_flags(cpu, hit->size));
	return true;
}

static __always_inline bool end_record(const struct hit *hit, bool counters_too)
{
	struct scratch *space = scratch_of(hit);
	bool submitted;

	if (!space)
		return false;
	submitted = submit(hit, space, counters_too);
	release_scratch(space);
	return submitted;
}

VERIFIED_ONCE int end_record_with_counters(const struct hit *hit)
{
	return end_record(hit, true);
}

VERIFIED_ONCE int end_record_without_counters(const struct hit *hit)
{
	return end_record(hit, false);
}

static __always_inline bool stream_sections(void *ctx, struct hit *hit, const struct bt_site *site,
					    enum origin origin, bool spares)
{
	hit->is_sample = origin == FROM_SAMPLE;
	if (spares && is_spared_unbuilt(hit))
		return true;
	if (!claim_and_add_args(ctx, hit, site, origin, spares)) {
		if (spares)
			make_way(hit);
		atomic_add(&state.lost_to_scratch, 1 + hit->repeats);
		return false;
	}
	add_sections(ctx, hit, site, origin);
	if (spares && is_spared(hit, origin)) {
		give_back_scratch(hit);
		return true;
	}
	add_stacks(ctx, hit, site, origin);
	return origin == FROM_SLEEPABLE_UPROBE ? end_record_without_counters(hit)
					       : end_record_with_counters(hit);
}

/* Like `origin`, `spares` is a constant: whether the program has the shortcuts. */
static __always_inline void stream(void *ctx, struct hit *hit, const struct bt_site *site,
				   enum origin origin, bool spares)
{
	bool written = config.streams_sections && site->has_sections
			       ? stream_sections(ctx, hit, site, origin, spares)
			       : origin != FROM_SAMPLE && stream_numbers(ctx, hit, site, origin);

	if (!written)
		atomic_add(&state.lost, 1 + hit->repeats);
}
