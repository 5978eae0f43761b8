/* SPDX-License-Identifier: MIT */
/* Runs a --filter: comparisons that each choose the next, until one accepts or rejects. */
#pragma once

#include "bpf/faults.h"
#include "bpf/owner.h"

/* The verifier goes through the short cut for registers at each test, and has a budget. */
#define FEW_TESTS 4

static __always_inline __u32 compare_numbers(__u64 value, bool is_signed,
					     const struct bt_test *test)
{
	bool negative = is_signed && (__s64)value < 0;
	__u32 bits = value & test->number ? BT_SHARES_BITS : 0;

	if (negative != test->negative)
		return bits | (negative ? BT_LESS : BT_GREATER);
	if (value == test->number)
		return bits | BT_EQUAL;
	return bits | (value < test->number ? BT_LESS : BT_GREATER);
}

static __always_inline bool begins_with(const __u64 *text, const struct bt_test *test, __u64 wanted)
{
	__u64 difference = 0;

	for (__u64 i = 0; i < BT_MAX_TEST_TEXT / 8 && i * 8 < wanted; i++) {
		__u64 differing = text[i] ^ test->text[i];

		difference |=
			wanted - i * 8 < 8 ? extend(differing, wanted - i * 8, false) : differing;
	}
	return !difference;
}

/* Strings have no order here: any that differs is called greater. */
static __always_inline int relate_text(void *ctx, bool has_registers, const struct hit *hit,
				       const struct bt_arg *arg, const struct bt_test *test)
{
	__u64 text[BT_MAX_TEST_TEXT / 8 + 1] = {};
	__u64 wanted;
	struct extent extent;
	long len = -1;

	if (!test)
		return 0;
	/* One byte more than the test has tells a prefix from the whole. */
	wanted = at_most(test->text_len, BT_MAX_TEST_TEXT - 1);
	if (!arg) {
		len = bpf_probe_read_kernel_str(text, wanted + 2,
						bpf_get_current_task_btf()->comm) -
		      1;
	} else if (!find_extent(ctx, has_registers, hit, arg, &extent)) {
		if (!extent.address)
			return 0;
		extent.length = at_most(extent.length, wanted + 1);
		len = copy_extent(text, BT_MAX_TEST_TEXT, arg, &extent);
	}
	if (len < 0)
		return BT_UNKNOWN;

	if (!begins_with(text, test, wanted))
		return BT_GREATER;
	return BT_BEGINS_WITH | ((__u64)len == wanted ? BT_EQUAL : BT_GREATER);
}

VERIFIED_ONCE int compare_text(const struct hit *hit, const struct bt_arg *arg,
			       const struct bt_test *test)
{
	return relate_text(NULL, false, hit, arg, test);
}

VERIFIED_ONCE int compare_text_by_registers(struct bpf_user_pt_regs_t *registers,
					    const struct hit *hit, const struct bt_arg *arg,
					    const struct bt_test *test)
{
	return arg ? relate_text(registers, true, hit, arg, test) : 0;
}

/* The two are called in turn, as the stack has no room for fault_in() below the text. */
static __always_inline int compare_text_or_fault(void *ctx, const struct hit *hit,
						 const struct bt_arg *arg,
						 const struct bt_test *test)
{
	int relations = compare_text_by_registers(ctx, hit, arg, test);

	if (relations != BT_UNKNOWN)
		return relations;
	fault_in(hit, arg);
	return compare_text_by_registers(ctx, hit, arg, test);
}

VERIFIED_ONCE int compare_owner(const struct bt_test *test)
{
	if (!test)
		return 0;
	return compare_numbers(test->subject == BT_SUBJECT_PPID ? current_ppid() : current_uid(),
			       false, test);
}

/* Returns the relations that hold: none for an argument that is NULL or absent. */
static __always_inline int compare(void *ctx, enum origin origin, const struct hit *hit,
				   const struct bt_site *site, const struct bt_test *test)
{
	const struct bt_arg *arg;
	__u64 value = 0;

	if (config.filters_owner && test->subject >= BT_SUBJECT_PPID)
		return compare_owner(test);
	switch (test->subject) {
	case BT_SUBJECT_COMM:
		return compare_text(hit, NULL, test);
	case BT_SUBJECT_PID:
		return compare_numbers(hit->pid, false, test);
	case BT_SUBJECT_TID:
		return compare_numbers(hit->tid, false, test);
	case BT_SUBJECT_CPU:
		return compare_numbers(hit->cpu, false, test);
	default:
		arg = &site->args[at_most(test->arg, BT_MAX_ARGS - 1)];
		if (arg->value.kind == BT_ABSENT)
			return 0;
		if (test->is_text)
			return origin == FROM_SLEEPABLE_UPROBE
				       ? compare_text_or_fault(ctx, hit, arg, test)
				       : compare_text(hit, arg, test);
		if (read_number(ctx, is_uprobe(origin) && config.most_tests <= FEW_TESTS, hit,
				&arg->value, &value) &&
		    (origin != FROM_SLEEPABLE_UPROBE || !config.most_steps ||
		     read_after_fault(hit, arg, &value)))
			return BT_UNKNOWN;
		return compare_numbers(value, arg->value.is_signed, test);
	}
}

static __always_inline bool filter_accepts(void *ctx, const struct hit *hit,
					   const struct bt_site *site, enum origin origin)
{
	const struct bt_filter *filter = element(&filters, site->filter);
	__u64 next = 0;
	int seen = 0;

	if (!filter)
		return true;
	for (__u32 steps = 0; steps < config.most_tests && next < BT_MAX_TESTS; steps++) {
		const struct bt_test *test = &filter->tests[at_most(next, BT_MAX_TESTS - 1)];
		int relations = compare(ctx, origin, hit, site, test);

		seen |= relations;
		next = relations & test->relations ? test->if_true : test->if_false;
	}
	if (next != BT_ACCEPT && seen & BT_UNKNOWN)
		atomic_add(&state.undecided, 1);
	return next == BT_ACCEPT;
}
