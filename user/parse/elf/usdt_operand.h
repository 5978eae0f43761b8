/* SPDX-License-Identifier: MIT */
/* The arguments of a USDT note: assembler operands such as "-4@%edi 8@table(,%rsi,8)". */
#pragma once

#include <stddef.h>

#include "model/operand.h"
#include "model/value.h"

enum symbol_use {
	SYMBOL_ADDRESS,	      /* as linked */
	SYMBOL_FIXED_ADDRESS, /* the same, in a file that is loaded where it was linked */
	SYMBOL_FINAL_ADDRESS, /* as linked, if no other file can override the symbol */
	SYMBOL_THREAD_OFFSET, /* of a thread-local, from the thread pointer */
	SYMBOL_MODULE_OFFSET, /* of a thread-local, from the start of its file's block */
};

/* What operands are relative to. */
struct operand_scope {
	uint16_t machine; /* EM_X86_64 or EM_AARCH64 */
	uint64_t address; /* of the probed instruction, as linked */
	/* False unless exactly one symbol has this name, and it can be used in this way. */
	bool (*find_symbol)(void *data, const char *name, enum symbol_use use, uint64_t *value);
	void *data;
};

/* Returns how many there are. One that cannot be read is OPERAND_UNAVAILABLE. */
size_t usdt_operands_parse(const char *text, const struct operand_scope *scope,
			   struct operand operands[MAX_PROBE_ARGS]);
