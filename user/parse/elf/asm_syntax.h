/* SPDX-License-Identifier: MIT */
/*
 * What the operand parsers of the two architectures share. The asm_take functions skip spaces, and
 * advance *at only when they succeed.
 */
#pragma once

#include "parse/elf/usdt_operand.h"

#define MAX_ASM_NAME 1024

/* A sum of numbers and at most one symbol: "8+table", "count@tpoff-4". */
struct asm_sum {
	uint64_t number; /* wraps, as the assembler's does */
	char symbol[MAX_ASM_NAME];
	char modifier[MAX_ASM_NAME]; /* what follows the symbol's @ */
};

bool asm_take(const char **at, const char *token);
bool asm_take_name(const char **at, char name[MAX_ASM_NAME]);
bool asm_take_number(const char **at, uint64_t *number);
bool asm_take_sum(const char **at, struct asm_sum *sum);

/* The value of a sum, with its symbol, if it has one, taken in this way. */
bool asm_evaluate(const struct asm_sum *sum, enum symbol_use use, const struct operand_scope *scope,
		  uint64_t *value);

/* Sets the base and offset of `operand` to the run-time address that a sum with a symbol names. */
bool asm_locate(const struct asm_sum *sum, enum symbol_use use, const struct operand_scope *scope,
		struct operand *operand);

/* A number, or the address of a symbol. */
bool asm_take_immediate(const char **at, const struct operand_scope *scope,
			struct operand *operand);

/* These complete an operand whose size is set, and may leave it half done if they fail. */
bool x86_take_operand(const char **at, const struct operand_scope *scope, struct operand *operand);
bool arm64_take_operand(const char **at, const struct operand_scope *scope,
			struct operand *operand);
