// SPDX-License-Identifier: MIT
/* x86-64 operands, in AT&T syntax. */
#include <string.h>
#include <strings.h>

#include "base/macros.h"
#include "model/registers.h"
#include "parse/elf/asm_syntax.h"

static const struct register_part {
	uint8_t size;
	uint8_t shift;
} parts[] = { { 8, 0 }, { 4, 0 }, { 2, 0 }, { 1, 0 }, { 1, 8 } };

static const char *const register_names[][ARRAY_SIZE(parts)] = {
	[PT_X86_AX] = { "rax", "eax", "ax", "al", "ah" },
	[PT_X86_BX] = { "rbx", "ebx", "bx", "bl", "bh" },
	[PT_X86_CX] = { "rcx", "ecx", "cx", "cl", "ch" },
	[PT_X86_DX] = { "rdx", "edx", "dx", "dl", "dh" },
	[PT_X86_SI] = { "rsi", "esi", "si", "sil" },
	[PT_X86_DI] = { "rdi", "edi", "di", "dil" },
	[PT_X86_BP] = { "rbp", "ebp", "bp", "bpl" },
	[PT_X86_SP] = { "rsp", "esp", "sp", "spl" },
	[PT_X86_R8] = { "r8", "r8d", "r8w", "r8b" },
	[PT_X86_R9] = { "r9", "r9d", "r9w", "r9b" },
	[PT_X86_R10] = { "r10", "r10d", "r10w", "r10b" },
	[PT_X86_R11] = { "r11", "r11d", "r11w", "r11b" },
	[PT_X86_R12] = { "r12", "r12d", "r12w", "r12b" },
	[PT_X86_R13] = { "r13", "r13d", "r13w", "r13b" },
	[PT_X86_R14] = { "r14", "r14d", "r14w", "r14b" },
	[PT_X86_R15] = { "r15", "r15d", "r15w", "r15b" },
};

/* Returns which part of the register is named, or NULL. */
static const struct register_part *take_register(const char **at, int8_t *number)
{
	char name[MAX_ASM_NAME];

	if (!asm_take(at, "%") || !asm_take_name(at, name))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(register_names); i++) {
		for (size_t part = 0; part < ARRAY_SIZE(parts); part++) {
			if (register_names[i][part] && !strcmp(register_names[i][part], name)) {
				*number = (int8_t)i;
				return &parts[part];
			}
		}
	}
	return NULL;
}

static bool take_address_register(const char **at, int8_t *number)
{
	const struct register_part *part = take_register(at, number);

	return part && part->size == 8;
}

/* What follows "(" in "(BASE)", "(BASE,INDEX)", "(BASE,INDEX,SCALE)" or "(,INDEX,SCALE)". */
static bool take_base_and_index(const char **at, struct operand *operand)
{
	uint64_t scale = 1;

	if (**at != ',' && !take_address_register(at, &operand->base))
		return false;
	if (asm_take(at, ",")) {
		if (!take_address_register(at, &operand->index))
			return false;
		if (asm_take(at, ",") && !asm_take_number(at, &scale))
			return false;
	}
	if (!scale || scale > 8 || !powerof2(scale))
		return false;
	operand->index_shift = __builtin_ctzll(scale);
	return asm_take(at, ")");
}

static bool set_displacement(const struct asm_sum *sum, const struct operand_scope *scope,
			     struct operand *operand)
{
	enum symbol_use use = SYMBOL_FIXED_ADDRESS;
	uint64_t value;

	if (!strcasecmp(sum->modifier, "tpoff"))
		use = SYMBOL_THREAD_OFFSET;
	else if (!strcasecmp(sum->modifier, "dtpoff"))
		use = SYMBOL_MODULE_OFFSET;
	else if (*sum->modifier)
		return false;
	if (!asm_evaluate(sum, use, scope, &value))
		return false;
	operand->offset = (int64_t)value;
	return true;
}

static bool set_ip_relative(const struct asm_sum *sum, const struct operand_scope *scope,
			    struct operand *operand)
{
	/* The linker may never make this slot of the GOT, but we know what it would hold. */
	if (!strcasecmp(sum->modifier, "gotpcrel") && !sum->number) {
		operand->kind = OPERAND_VALUE;
		return asm_locate(sum, SYMBOL_FINAL_ADDRESS, scope, operand);
	}
	return !*sum->modifier && asm_locate(sum, SYMBOL_ADDRESS, scope, operand);
}

static bool take_memory(const char **at, const struct operand_scope *scope, struct operand *operand)
{
	struct asm_sum sum = { 0 };

	operand->kind = OPERAND_MEMORY;
	if (**at != '(' && !asm_take_sum(at, &sum))
		return false;
	if (asm_take(at, "(%rip)"))
		return set_ip_relative(&sum, scope, operand);
	if (asm_take(at, "(") && !take_base_and_index(at, operand))
		return false;
	return set_displacement(&sum, scope, operand);
}

/* The thread pointer becomes the base, which leaves room for one register of the operand's own. */
static bool take_thread_local(const char **at, const struct operand_scope *scope,
			      struct operand *operand)
{
	if (!take_memory(at, scope, operand) || operand->base == PT_X86_IP)
		return false;
	if (operand->base != REGISTER_NONE) {
		if (operand->index != REGISTER_NONE)
			return false;
		operand->index = operand->base;
	}
	operand->base = REGISTER_THREAD_POINTER;
	return true;
}

bool x86_take_operand(const char **at, const struct operand_scope *scope, struct operand *operand)
{
	const struct register_part *part;

	if (asm_take(at, "$"))
		return asm_take_immediate(at, scope, operand);
	if (asm_take(at, "%fs:"))
		return take_thread_local(at, scope, operand);
	if (**at != '%')
		return take_memory(at, scope, operand);

	/* By the rules of <sys/sdt.h> the declared size counts, not that of the named part. */
	part = take_register(at, &operand->base);
	if (!part)
		return false;
	operand->kind = OPERAND_VALUE;
	operand->base_shift = part->shift;
	return !part->shift || operand->size == 1;
}
