/* SPDX-License-Identifier: MIT */
/*
 * Spares the records that user space would only drop or sum. It defines the result: whatever is in
 * doubt, or finds no room, is streamed to it.
 */
#pragma once

#include "bpf/sheets.h"

static __always_inline bool takes_shortcuts(void)
{
	return config.shortcuts.holds || config.shortcuts.sums;
}

/* User space says which events and names never came, so it must see one of each. */
static __always_inline bool is_news(struct bt_shortcut *shortcut)
{
	return config.shortcuts.drops && !shortcut->has_told;
}

static __always_inline bool has_new_name(struct bt_pad *pad, const struct bt_record *record)
{
	const __u64 *name = (const __u64 *)record->comm;

	if (!config.shortcuts.tells_names ||
	    (name[0] == pad->told_name[0] && name[1] == pad->told_name[1]))
		return false;
	pad->told_name[0] = name[0];
	pad->told_name[1] = name[1];
	return true;
}

VERIFIED_ONCE int release_pad(struct bt_pad *pad)
{
	if (config.shortcuts.holds && pad)
		release_begins(pad);
	return 0;
}

/* Releases all that user space must have seen before a record of this hit, or its loss. */
VERIFIED_ONCE int make_way(const struct hit *hit)
{
	struct bt_shortcut *shortcut;

	if (!config.shortcuts.holds || !hit)
		return 0;
	shortcut = element(&shortcuts, hit->site);
	if (!shortcut || !shortcut->part)
		return 0;
	release_pad(find_pad(bpf_get_current_task_btf()));
	if (is_call(shortcut))
		release_call(&(struct call){ hit->entry_sp,
					     shortcut->part == BT_ENDS ? hit->function : hit->ip,
					     hit->pid, shortcut->family });
	return 0;
}

/* For a begin or an end that is streamed after all. */
VERIFIED_ONCE int give_way(struct hit *hit)
{
	struct bt_shortcut *shortcut;
	struct bt_pad *pad;

	if (!config.shortcuts.holds || !hit)
		return 0;
	shortcut = element(&shortcuts, hit->site);
	if (!shortcut || !shortcut->part)
		return 0;
	if (is_news(shortcut))
		shortcut->has_told = true;
	make_way(hit);
	pad = find_pad(bpf_get_current_task_btf());
	add_words(hit, BT_TAG_HELD, 0, pad ? pad->spared_ns : 0);
	return 0;
}

enum holding {
	HELD,
	NOT_HELD,
	PAD_IN_THE_WAY,
};

/* Takes the record in scratch space. With counters, it has been stamped. */
VERIFIED_ONCE int hold_begin(const struct hit *hit)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct bt_shortcut *shortcut;
	struct bt_record *record;
	struct scratch *space;
	struct bt_pad *pad;
	__u32 passed = 0;

	if (!config.shortcuts.holds || !hit)
		return NOT_HELD;
	shortcut = element(&shortcuts, hit->site);
	space = scratch_of(hit);
	if (!shortcut || !space || is_news(shortcut) ||
	    hit->size > config.shortcuts.max_words * sizeof(__u64))
		return NOT_HELD;
	record = (void *)space->record;
	pad = find_pad(task) ?: make_pad(task);
	if (!pad || has_new_name(pad, record))
		return NOT_HELD;
	if (config.shortcuts.most_tests && !run_tests(hit, &(struct span_times){}, &passed))
		return NOT_HELD;
	if (!config.counts)
		record->time_ns = bpf_ktime_get_ns();
	return push_begin(pad, record, hit->size, shortcut, passed) ? HELD : PAD_IN_THE_WAY;
}

static __always_inline int stamp_with_totals(const struct hit *hit, bool counters_too)
{
	struct scratch *space = config.shortcuts.holds && config.counts ? scratch_of(hit) : NULL;

	if (space)
		((struct bt_record *)space->record)->time_ns =
			snapshot_totals(hit, fixed_size(), counters_too);
	return 0;
}

VERIFIED_ONCE int stamp_with_counters(const struct hit *hit)
{
	return stamp_with_totals(hit, true);
}

VERIFIED_ONCE int stamp_without_counters(const struct hit *hit)
{
	return stamp_with_totals(hit, false);
}

static __always_inline bool begin_span(const struct hit *hit, enum origin origin)
{
	enum holding result;

	if (config.counts)
		(origin == FROM_SLEEPABLE_UPROBE ? stamp_without_counters
						 : stamp_with_counters)(hit);
	result = hold_begin(hit);
	if (result != PAD_IN_THE_WAY)
		return result == HELD;
	make_way(hit);
	return hold_begin(hit) == HELD;
}

/* The begin that this hit ends, with its pad and its times; or NULL. */
static __always_inline struct bt_begin *find_begin(const struct hit *hit, struct bt_shortcut *end,
						   struct bt_pad **pad, struct span_times *times)
{
	struct bt_begin *begin;

	if (!end || end->part != BT_ENDS || is_news(end))
		return NULL;
	*pad = find_pad(bpf_get_current_task_btf());
	begin = *pad ? match_begin(*pad, hit, end) : NULL;
	if (!begin)
		return NULL;
	times->duration_ns = bpf_ktime_get_ns() - record_of(begin)->time_ns;
	times->self_ns = times->duration_ns - ((*pad)->spared_ns - begin->spared_ns);
	return begin;
}

/* Needs no record of the end. Returns whether it has dropped a span. */
VERIFIED_ONCE int drop_quick_span(const struct hit *hit)
{
	struct span_times times;
	struct bt_shortcut *end;
	struct bt_begin *begin;
	struct bt_pad *pad;

	if (!config.shortcuts.slower_ns || !hit)
		return false;
	end = element(&shortcuts, hit->site);
	begin = find_begin(hit, end, &pad, &times);
	if (!begin || times.duration_ns > config.shortcuts.slower_ns)
		return false;
	pop_begin(pad, begin, end, times.duration_ns);
	return true;
}

/* For the end in scratch space. Returns whether it has dropped or summed a span. */
VERIFIED_ONCE int settle_span(const struct hit *hit)
{
	struct span_times times;
	struct bt_shortcut *end;
	struct bt_begin *begin;
	struct bt_pad *pad;
	bool is_rejected;
	__u32 passed;

	if (!config.shortcuts.holds || !hit)
		return false;
	end = element(&shortcuts, hit->site);
	begin = find_begin(hit, end, &pad, &times);
	if (!begin)
		return false;
	passed = begin->passed;
	if (config.shortcuts.most_tests)
		run_tests(hit, &times, &passed);
	is_rejected = config.shortcuts.most_tests && !accepts_span(end, passed);
	if (!is_rejected && !(end->is_summed && sum_record(hit, pad, &times)))
		return false;
	pop_begin(pad, begin, end, times.duration_ns);
	return true;
}

/* Returns whether the hit is done with, before anything is read. */
static __always_inline bool is_spared_unbuilt(const struct hit *hit)
{
	const struct bt_shortcut *shortcut =
		config.shortcuts.slower_ns ? element(&shortcuts, hit->site) : NULL;

	return shortcut && shortcut->part == BT_ENDS && drop_quick_span(hit);
}

static __always_inline bool take_record(struct hit *hit, const struct bt_shortcut *shortcut,
					enum origin origin)
{
	if (config.shortcuts.holds && shortcut->part == BT_BEGINS)
		return begin_span(hit, origin);
	if (config.shortcuts.holds && shortcut->part == BT_ENDS)
		return (config.shortcuts.sums || config.shortcuts.most_tests) && settle_span(hit);
	return shortcut->is_summed && !hit->repeats &&
	       sum_record(hit, NULL, &(struct span_times){});
}

/* The same, once its record is in scratch space, with all but the stacks. */
static __always_inline bool is_spared(struct hit *hit, enum origin origin)
{
	const struct bt_shortcut *shortcut =
		takes_shortcuts() ? element(&shortcuts, hit->site) : NULL;

	if (!shortcut)
		return false;
	if (take_record(hit, shortcut, origin))
		return true;
	if (config.shortcuts.holds)
		give_way(hit);
	return false;
}

/* What is left at the end of the run is for user space to read. */
SEC("raw_tp/sched_process_exit")
int drop_pad(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct bt_pad *pad = config.shortcuts.holds && state.running ? find_pad(task) : NULL;
	__u64 key = (__u64)task;

	if (!pad)
		return 0;
	release_pad(pad);
	bpf_map_delete_elem(&pads, &key);
	return 0;
}
