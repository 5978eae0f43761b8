// SPDX-License-Identifier: MIT
#include "parse/elf/usdt_operand.h"

#include <elf.h>
#include <string.h>

#include "base/mem.h"
#include "parse/elf/asm_syntax.h"

#define MAX_OPERAND_SIZE 65535

/* "8@", "-4@" or "8f@". */
static bool take_type(const char **at, struct operand *operand)
{
	const char *next = *at;
	bool is_signed = asm_take(&next, "-"), is_float;
	uint64_t size;

	if (!asm_take_number(&next, &size))
		return false;
	is_float = asm_take(&next, "f");
	if (!asm_take(&next, "@"))
		return false;
	operand->size = size <= MAX_OPERAND_SIZE ? size : 0;
	operand->is_signed = is_signed;
	operand->is_float = is_float;
	*at = next;
	return true;
}

static bool starts_with_type(const char *text)
{
	struct operand unused;

	return take_type(&text, &unused);
}

/*
 * Operands may have spaces in them, so the next type marks the end of one, even of one that we do
 * not understand. The oldest notes have no types: there, a space outside brackets does.
 */
static size_t operand_length(const char *text)
{
	bool is_typed = starts_with_type(text), in_brackets = false;
	size_t len;

	for (len = 0; text[len]; len++) {
		if (text[len] == '[' || text[len] == ']')
			in_brackets = text[len] == '[';
		if (text[len] != ' ' || text[len + 1] == ' ')
			continue;
		if (starts_with_type(text + len) || (!is_typed && !in_brackets))
			break;
	}
	while (len && text[len - 1] == ' ')
		len--;
	return len;
}

static bool can_be_read(const struct operand *operand)
{
	if (operand->size > 8)
		return operand->kind == OPERAND_MEMORY;
	if (operand->is_float)
		return operand->size == 4 || operand->size == 8;
	return operand->size > 0;
}

static struct operand parse_operand(const char *text, const struct operand_scope *scope)
{
	struct operand declared = { .size = 8, .base = REGISTER_NONE, .index = REGISTER_NONE };
	struct operand operand;
	bool parsed;

	take_type(&text, &declared);
	operand = declared;
	parsed = scope->machine == EM_X86_64 ? x86_take_operand(&text, scope, &operand)
					     : arm64_take_operand(&text, scope, &operand);
	if (!parsed || *text || !can_be_read(&operand))
		return declared;
	/* A long double is shown as its bytes. */
	operand.is_float &= operand.size <= 8;
	return operand;
}

size_t usdt_operands_parse(const char *text, const struct operand_scope *scope,
			   struct operand operands[MAX_PROBE_ARGS])
{
	size_t count = 0;

	while (*(text += strspn(text, " ")) && count < MAX_PROBE_ARGS) {
		size_t len = operand_length(text);
		char *one AUTO_FREE = xstrndup(text, len);

		operands[count++] = parse_operand(one, scope);
		text += len;
	}
	return count;
}
