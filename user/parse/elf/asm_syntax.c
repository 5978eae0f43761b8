// SPDX-License-Identifier: MIT
#include "parse/elf/asm_syntax.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/registers.h"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " ");
}

bool asm_take(const char **at, const char *token)
{
	const char *start = skip_spaces(*at);

	if (strncmp(start, token, strlen(token)) != 0)
		return false;
	*at = start + strlen(token);
	return true;
}

static bool is_in_name(unsigned char c)
{
	return isalnum(c) || c == '_' || c == '.' || c == '$' || c >= 0x80;
}

bool asm_take_name(const char **at, char name[MAX_ASM_NAME])
{
	const char *start = skip_spaces(*at);
	size_t len = 0;

	while (is_in_name(start[len]))
		len++;
	if (!len || len >= MAX_ASM_NAME || isdigit((unsigned char)*start))
		return false;
	*(char *)mempcpy(name, start, len) = '\0';
	*at = start + len;
	return true;
}

bool asm_take_number(const char **at, uint64_t *number)
{
	const char *start = skip_spaces(*at);
	char *end;

	if (!isdigit((unsigned char)*start))
		return false;
	errno = 0;
	*number = strtoull(start, &end, 0);
	if (errno)
		return false;
	*at = end;
	return true;
}

static bool take_term(const char **at, bool is_negative, struct asm_sum *sum)
{
	uint64_t number;

	if (asm_take_number(at, &number)) {
		sum->number += is_negative ? -number : number;
		return true;
	}
	if (is_negative || *sum->symbol || !asm_take_name(at, sum->symbol))
		return false;
	return !asm_take(at, "@") || asm_take_name(at, sum->modifier);
}

bool asm_take_sum(const char **at, struct asm_sum *sum)
{
	const char *next = *at;

	*sum = (struct asm_sum){ 0 };
	do {
		if (!take_term(&next, asm_take(&next, "-"), sum))
			return false;
	} while (asm_take(&next, "+") || *skip_spaces(next) == '-');
	*at = next;
	return true;
}

bool asm_evaluate(const struct asm_sum *sum, enum symbol_use use, const struct operand_scope *scope,
		  uint64_t *value)
{
	*value = 0;
	if (*sum->symbol && !scope->find_symbol(scope->data, sum->symbol, use, value))
		return false;
	*value += sum->number;
	return true;
}

bool asm_locate(const struct asm_sum *sum, enum symbol_use use, const struct operand_scope *scope,
		struct operand *operand)
{
	uint64_t address;

	if (!*sum->symbol || !asm_evaluate(sum, use, scope, &address))
		return false;
	operand->base = scope->machine == EM_X86_64 ? PT_X86_IP : PT_ARM64_PC;
	operand->offset = (int64_t)(address - scope->address);
	return true;
}

bool asm_take_immediate(const char **at, const struct operand_scope *scope, struct operand *operand)
{
	struct asm_sum sum;

	if (!asm_take_sum(at, &sum) || *sum.modifier)
		return false;
	if (*sum.symbol) {
		operand->kind = OPERAND_VALUE;
		return asm_locate(&sum, SYMBOL_ADDRESS, scope, operand);
	}
	operand->kind = OPERAND_CONSTANT;
	operand->offset = (int64_t)sum.number;
	return true;
}
