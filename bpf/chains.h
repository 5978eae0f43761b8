/* SPDX-License-Identifier: MIT */
/* Follows pointers from an operand to a member, an element or a global; see model/fetch.h. */
#pragma once

#include "bpf/maps.h"

/* A kernel function is given addresses of both kinds. The kernel's are in the upper half. */
static __always_inline bool is_kernel_address(const struct bt_operand *operand, __u64 address)
{
	return config.reads_kernel && operand->in_kernel && (__s64)address < 0;
}

static __always_inline long read_memory(void *to, __u64 size, const struct bt_operand *operand,
					__u64 address)
{
	return is_kernel_address(operand, address)
		       ? bpf_probe_read_kernel(to, size, (void *)address)
		       : bpf_probe_read_user(to, size, (void *)address);
}

static __always_inline __u64 take_bits(__u64 value, const struct bt_chain *chain, bool is_signed)
{
	__u32 unused_bits = chain->unused_bits & 63;

	value >>= chain->shift & 63;
	value = chain->is_swapped ? __builtin_bswap64(value) : value << unused_bits;
	return is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

/* Turns the operand's own *value into that at the end of its chain. Returns as read_operand(). */
VERIFIED_ONCE int follow_chain(const struct bt_operand *operand, __u64 *value)
{
	const struct bt_chain *chain;

	if (!config.has_chains || !operand || !value)
		return -1;
	chain = element(&chains, operand->chain - 1);
	if (!chain)
		return -1;
	for (__u32 i = 0; i < config.most_steps && i < chain->nr_steps; i++) {
		__u64 address = *value + chain->offsets[i];
		__u64 size = at_most(chain->sizes[i], sizeof(*value));

		if (!*value)
			return -1;
		*value = size ? 0 : address;
		if (size && read_memory(value, size, operand, address))
			return -1;
	}
	*value = take_bits(*value, chain, operand->is_signed);
	return 0;
}

/* Makes the pages along a chain present, which only a program that may sleep can do. */
static __always_inline void fault_in_chain(const struct bt_operand *operand, __u64 value)
{
	const struct bt_chain *chain = element(&chains, operand->chain - 1);

	for (__u32 i = 0; chain && value && i < config.most_steps && i < chain->nr_steps; i++) {
		void *address = (void *)value + chain->offsets[i];

		if (bpf_copy_from_user(&value, at_most(chain->sizes[i], sizeof(value)), address))
			break;
	}
}
