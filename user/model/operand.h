/* SPDX-License-Identifier: MIT */
/* Where a probe's argument is at the moment of a hit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum operand_kind {
	OPERAND_UNAVAILABLE,
	OPERAND_CONSTANT, /* offset */
	OPERAND_VALUE,	  /* (base >> base_shift) + offset: a register, or an address */
	OPERAND_MEMORY,	  /* what is at base + (index << index_shift) + offset */
};

/*
 * A register is its index in the kernel's struct pt_regs, seen as an array of 64-bit words, or one
 * of these. The instruction pointer holds the run-time address of the probed instruction, so a
 * global is that register plus a distance.
 */
enum {
	REGISTER_NONE = -1,
	REGISTER_THREAD_POINTER = -2,
};

/* How much of the index register counts. */
enum index_width {
	INDEX_64,
	INDEX_U32,
	INDEX_S32,
};

struct operand {
	enum operand_kind kind;
	uint32_t size; /* in bytes; above 8 only for OPERAND_MEMORY */
	bool is_signed;
	bool is_float;
	bool in_kernel; /* it is a kernel function's, so an address may be the kernel's */
	int8_t base;
	uint8_t base_shift; /* 8 for %ah */
	int8_t index;
	uint8_t index_shift;
	enum index_width index_width;
	int64_t offset;
};
