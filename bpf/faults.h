/* SPDX-License-Identifier: MIT */
/*
 * Reaching an argument's text, or what is behind its pointers. Only after a read has failed is its
 * page brought in.
 */
#pragma once

#include "bpf/operands.h"

/* read_extent(), with the short cut of read_number(). */
static __always_inline int find_extent(void *ctx, bool has_registers, const struct hit *hit,
				       const struct bt_arg *arg, struct extent *extent)
{
	if (!has_registers || arg->has_length)
		return read_extent(hit, arg, extent);
	*extent = (struct extent){ .length = ~0ULL >> 1 };
	return read_number(ctx, true, hit, &arg->value, &extent->address);
}

static __always_inline void fault_in_steps(const struct hit *hit, const struct bt_operand *operand)
{
	struct bt_operand start;
	__u64 value = 0;

	if (!config.most_steps || !operand->fetch)
		return;
	start = *operand;
	start.fetch = 0;
	if (!read_operand(hit, &start, &value))
		take_steps(operand, &value, true);
}

/* Makes an argument's pages present, which only a program that may sleep can do. */
VERIFIED_ONCE int fault_in(const struct hit *hit, const struct bt_arg *arg)
{
	void *bin = hit ? element(&wastebins, hit->cpu) : NULL;
	struct extent extent;

	if (!bin || !arg)
		return 0;
	fault_in_steps(hit, &arg->value);
	fault_in_steps(hit, &arg->length);
	if (arg->kind == BT_NUMBER || read_extent(hit, arg, &extent))
		return 0;
	for (__u64 at = 0; at <= config.max_string + BT_SMALLEST_PAGE; at += BT_SMALLEST_PAGE) {
		__u64 page = (extent.address + at) & -BT_SMALLEST_PAGE;

		if (copy_extent(bin, config.max_string + 1, arg, &extent) >= 0 ||
		    bpf_copy_from_user(bin, 1, (void *)page))
			break;
	}
	return 0;
}

VERIFIED_ONCE int fault_in_args(const struct hit *hit, const struct bt_site *site)
{
	if (!site || (!site->has_text && !site->fetched_args))
		return 0;
	for (__u32 i = 0; i < BT_MAX_ARGS && i < site->nr_args; i++)
		fault_in(hit, &site->args[i]);
	return 0;
}

/* For a number behind pointers, after a first try has failed. Returns as read_operand() does. */
VERIFIED_ONCE int read_after_fault(const struct hit *hit, const struct bt_arg *arg, __u64 *result)
{
	if (!config.most_steps || !arg || !arg->value.fetch)
		return -1;
	fault_in(hit, arg);
	return read_operand(hit, &arg->value, result);
}
