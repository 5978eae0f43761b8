// SPDX-License-Identifier: MIT
/* arm64 operands. clang writes # before numbers, and gcc mostly does not. */
#include <string.h>

#include "base/macros.h"
#include "base/number.h"
#include "model/registers.h"
#include "parse/elf/asm_syntax.h"

static const struct extension {
	const char *name;
	unsigned int register_size;
	enum index_width width;
} extensions[] = {
	{ "lsl", 8, INDEX_64 },
	{ "sxtx", 8, INDEX_64 },
	{ "uxtw", 4, INDEX_U32 },
	{ "sxtw", 4, INDEX_S32 },
};

/* Returns the size of a general register, or 0. */
static unsigned int take_register(const char **at, int8_t *number)
{
	const char *next = *at;
	char name[MAX_ASM_NAME];
	uint64_t value = PT_ARM64_SP;

	if (!asm_take_name(&next, name))
		return 0;
	if (strcmp(name, "sp") != 0 &&
	    (!strchr("xw", name[0]) || !parse_u64(name + 1, &value) || value > PT_ARM64_LR))
		return 0;
	*number = (int8_t)value;
	*at = next;
	return name[0] == 'w' ? 4 : 8;
}

/* The kernel does not save these for us, and none must be taken for a symbol. */
static bool is_vector_register(const char *text)
{
	uint64_t number;

	return *text && strchr("vbhsdqzp", *text) && parse_u64(text + 1, &number) && number < 32;
}

/* What may follow an index register: ", lsl 3" or ", sxtw". */
static bool take_extension(const char **at, unsigned int register_size, struct operand *operand)
{
	uint64_t shift = 0;

	if (!asm_take(at, ","))
		return register_size == 8;
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
		if (!asm_take(at, extensions[i].name))
			continue;
		asm_take(at, "#");
		asm_take_number(at, &shift);
		operand->index_width = extensions[i].width;
		operand->index_shift = shift;
		return shift <= 4 && register_size == extensions[i].register_size;
	}
	return false;
}

static bool take_offset(const char **at, const struct operand_scope *scope, struct operand *operand)
{
	unsigned int index_size = take_register(at, &operand->index);
	struct asm_sum sum;
	bool is_within_page;
	uint64_t value;

	if (index_size)
		return take_extension(at, index_size, operand);
	asm_take(at, "#");
	is_within_page = asm_take(at, ":lo12:");
	if (!asm_take_sum(at, &sum) || *sum.modifier || (*sum.symbol && !is_within_page) ||
	    !asm_evaluate(&sum, SYMBOL_ADDRESS, scope, &value))
		return false;
	/* The base holds the symbol's page, and loading moves a file by whole pages. */
	operand->offset = (int64_t)(is_within_page ? value & 0xfff : value);
	return true;
}

bool arm64_take_operand(const char **at, const struct operand_scope *scope, struct operand *operand)
{
	if (asm_take(at, "[")) {
		operand->kind = OPERAND_MEMORY;
		return take_register(at, &operand->base) == 8 &&
		       (!asm_take(at, ",") || take_offset(at, scope, operand)) && asm_take(at, "]");
	}
	if (!strcmp(*at, "xzr") || !strcmp(*at, "wzr")) {
		*at += strlen(*at);
		operand->kind = OPERAND_CONSTANT;
		return true;
	}
	if (take_register(at, &operand->base)) {
		operand->kind = OPERAND_VALUE;
		return true;
	}
	asm_take(at, "#");
	return !is_vector_register(*at) && asm_take_immediate(at, scope, operand);
}
