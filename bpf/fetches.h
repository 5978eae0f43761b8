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

static __always_inline __u64 take_bits(__u64 value, const struct bt_fetch *fetch, bool is_signed)
{
	__u32 unused_bits = fetch->unused_bits & 63;

	value >>= fetch->shift & 63;
	value = fetch->is_swapped ? __builtin_bswap64(value) : value << unused_bits;
	return is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

static __always_inline int take_steps(const struct bt_operand *operand, __u64 *value,
				      bool may_sleep)
{
	const struct bt_fetch *fetch = element(&fetches, operand->fetch - 1);

	if (!fetch)
		return -1;
	for (__u32 i = 0; i < config.most_steps && i < fetch->nr_steps; i++) {
		__u64 address = *value + fetch->offsets[i];
		__u64 size = at_most(fetch->sizes[i], sizeof(*value));

		if (!*value)
			return -1;
		*value = size ? 0 : address;
		if (size && (may_sleep ? bpf_copy_from_user(value, size, (void *)address)
				       : read_memory(value, size, operand, address)))
			return -1;
	}
	*value = take_bits(*value, fetch, operand->is_signed);
	return 0;
}

VERIFIED_ONCE int follow_fetch(const struct bt_operand *operand, __u64 *value)
{
	return config.has_fetches && operand && value ? take_steps(operand, value, false) : -1;
}

/* Turns the operand's own *value into the argument's. Returns 0, or a negative number. */
static __always_inline int finish_fetch(const struct bt_operand *operand, __u64 *value)
{
	return config.has_fetches && operand->fetch ? follow_fetch(operand, value) : 0;
}
