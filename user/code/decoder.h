/* SPDX-License-Identifier: MIT */
/* What an instruction of x86-64 or arm64 does to the flow of control, and to the stack. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum flow {
	FLOW_NEXT,
	FLOW_PADDING,
	FLOW_CALL,	    /* to `target`; that is 0 for a call through a pointer */
	FLOW_JUMP,	    /* to `target`, under `taken_if` */
	FLOW_INDIRECT_JUMP, /* to what `source` holds, or else to a pointer in memory */
	FLOW_RETURN,	    /* to the top of the stack, or to x30, and nothing more */
	FLOW_TRAP,
	FLOW_ODD,     /* leaves in some other way, such as `ret $8` or `retaa` */
	FLOW_UNKNOWN, /* the bytes are no instruction */
};

/* The `taken_if` of a jump that depends on something other than the flags. */
#define NOT_BY_FLAGS 0

/* Sets of registers have a bit for each general one, by its number in the encoding. */
struct instruction {
	uint64_t address;
	uint64_t target;
	uint64_t mentions;  /* an address that it reads or computes, or 0 */
	uint32_t taken_if;  /* as in a probe_site */
	uint32_t operation; /* the same for instructions that differ only in their operands */
	uint32_t source;
	uint32_t written;
	int32_t sp_change; /* by a constant; it is negative where the stack grows */
	enum flow flow;
	uint8_t size;
	bool loads_sp;	     /* with something other than a constant's difference */
	bool is_sum;	     /* writes the sum of the two registers of `source` */
	bool indexes_table;  /* reads one of the pointers that start at `mentions` */
	bool loads_constant; /* arm64: from `mentions`, which is among the code */
	bool sets_stack_top; /* x86-64: a return that came next would go where this says */
};

/* x86-64 takes a library, which is loaded only now. Call this before decode_x86(). */
int x86_decoder_load(struct error *err);

/* Each takes at least one byte of `code`, which must not be empty. */
struct instruction decode_x86(struct cursor *code, uint64_t address);
struct instruction decode_arm64(struct cursor *code, uint64_t address);

/* How many bytes a guess may read. */
#define GUESS_SIZE 6

/*
 * Much faster than decoding: what these bytes would be, if an instruction started there.
 * Gives FLOW_CALL or FLOW_JUMP with *target for one that is direct, and otherwise FLOW_NEXT.
 */
enum flow guess_x86(const uint8_t *bytes, uint64_t address, uint64_t *target);
enum flow guess_arm64(const uint8_t *bytes, uint64_t address, uint64_t *target);
