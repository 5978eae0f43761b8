/* SPDX-License-Identifier: MIT */
/* Reads a hit's arguments from registers, memory and tracepoint fields. */
#pragma once

#include "bpf/fetches.h"
#include "bpf/hit.h"

/* The verifier allows no variable offset into a context, so registers are read as memory. */
static __always_inline __u64 read_register(__u64 registers, int number)
{
	__u64 value = 0;

	if (number >= 0) {
		bpf_probe_read_kernel(&value, sizeof(value), (__u64 *)registers + number);
	} else if (number == BT_THREAD_POINTER) {
		value = task_thread_pointer(bpf_get_current_task_btf());
		/* Or one instruction may load from the task and the stack, which is refused. */
		barrier_var(value);
	}
	return value;
}

static __always_inline __u64 extend(__u64 value, __u32 size, bool is_signed)
{
	__u32 unused_bits = (64 - 8 * size) & 63;

	value <<= unused_bits;
	return is_signed ? (__u64)((__s64)value >> unused_bits) : value >> unused_bits;
}

static __always_inline __u64 address_of(const struct hit *hit, const struct bt_operand *operand)
{
	__u64 index = read_register(hit->context, operand->index);
	bool is_signed = operand->index_size < 0;

	index = extend(index, is_signed ? -operand->index_size : operand->index_size, is_signed);
	return read_register(hit->context, operand->base) + (index << operand->index_shift) +
	       operand->offset;
}

/* A dynamic field is 32 bits: its length, then its offset. */
static __always_inline __u32 locate_dynamic_field(const struct hit *hit,
						  const struct bt_operand *field, __u32 *length)
{
	__u32 location = 0;

	bpf_probe_read_kernel(&location, sizeof(location), (void *)hit->context + field->offset);
	*length = location >> 16;
	return (location & 0xffff) + (field->kind == BT_FIELD_REL_LOC ? field->offset + 4 : 0);
}

/* Returns 0, or a negative number if the operand cannot be read. */
VERIFIED_ONCE int read_operand(const struct hit *hit, const struct bt_operand *operand,
			       __u64 *result)
{
	__u64 value = 0;
	__u32 length;
	long failed = 0;

	if (!hit || !operand || !result)
		return -1;
	switch (operand->kind) {
	case BT_REGISTER:
		value = read_register(hit->context, operand->base) >> operand->base_shift;
		value += operand->offset;
		break;
	case BT_CONSTANT:
		value = operand->offset;
		break;
	case BT_MEMORY:
		failed = bpf_probe_read_user(&value, at_most(operand->size, sizeof(value)),
					     (void *)address_of(hit, operand));
		break;
	case BT_ADDRESS:
		value = address_of(hit, operand);
		break;
	case BT_FIELD:
		failed = bpf_probe_read_kernel(&value, at_most(operand->size, sizeof(value)),
					       (void *)hit->context + operand->offset);
		break;
	case BT_FIELD_ADDRESS:
		value = hit->context + operand->offset;
		break;
	case BT_FIELD_DATA_LOC:
	case BT_FIELD_REL_LOC:
		value = hit->context + locate_dynamic_field(hit, operand, &length);
		break;
	default:
		return -1;
	}
	*result = extend(value, operand->size, operand->is_signed);
	return failed ?: finish_fetch(operand, result);
}

#define LOAD_CASE(n)                                                \
	case n:                                                     \
		if ((n) < SAMPLE_REGISTERS)                         \
			asm volatile("%0 = *(u64 *)(%1 + %2)"       \
				     : "=r"(value)                  \
				     : "r"(registers), "i"((n)*8)); \
		break;
#define LOAD_TWO_CASES(n) LOAD_CASE(n) LOAD_CASE((n) + 16)

/* In assembly, or the compiler would fold the cases into the variable offset that is forbidden. */
static __always_inline __u64 load_register(void *registers, __u32 number)
{
	__u64 value = 0;

	switch (number) {
		SIXTEEN(LOAD_TWO_CASES)
	}
	return value;
}

/*
 * read_operand(), with a short cut for a uprobe's usual operands. The calls that it saves, each
 * with its guarded return, would add a tenth to the cost of a hit.
 */
static __always_inline int read_number(void *ctx, bool has_registers, const struct hit *hit,
				       const struct bt_operand *operand, __u64 *result)
{
	long failed = 0;

	if (!has_registers || !operand->is_plain)
		return read_operand(hit, operand, result);
	*result = load_register(ctx, operand->base) + operand->offset;
	if (operand->kind == BT_MEMORY)
		failed = bpf_probe_read_user(result, at_most(operand->size, sizeof(*result)),
					     (void *)*result);
	*result = extend(*result, operand->size, operand->is_signed);
	return failed ?: finish_fetch(operand, result);
}

/* Where a string or a run of bytes is. One without a length gets the longest there is. */
struct extent {
	__u64 address;
	__u64 length;
};

static __always_inline int read_extent(const struct hit *hit, const struct bt_arg *arg,
				       struct extent *extent)
{
	extent->length = ~0ULL >> 1;
	if (read_operand(hit, &arg->value, &extent->address))
		return -1;
	if (arg->has_length && read_operand(hit, &arg->length, &extent->length))
		return -1;
	return (__s64)extent->length < 0 ? -1 : 0;
}

/*
 * Copies at most `limit` bytes of an argument, and returns how many, or a negative number. `buffer`
 * needs one byte more. A string with a length need not be followed by readable memory.
 */
static __always_inline long copy_extent(void *buffer, __u64 limit, const struct bt_arg *arg,
					const struct extent *extent)
{
	const void *source = (const void *)extent->address;
	__u64 size = at_most(extent->length, limit);
	long copied;

	if (!size)
		return 0;
	if (arg->kind == BT_KERNEL_STRING ||
	    (arg->kind == BT_STRING && is_kernel_address(&arg->value, extent->address)))
		return bpf_probe_read_kernel_str(buffer, size + 1, source) - 1;
	if (arg->kind == BT_STRING) {
		copied = bpf_probe_read_user_str(buffer, size + 1, source);
		/* The count includes the NUL, but on older kernels not that of an empty string. */
		if (copied >= 0 || !arg->has_length)
			return copied ? copied - 1 : 0;
	}
	return read_memory(buffer, size, &arg->value, extent->address) ? -1 : (long)size;
}
