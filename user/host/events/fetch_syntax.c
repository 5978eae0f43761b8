// SPDX-License-Identifier: MIT
#include "host/events/fetch_syntax.h"

#include <ctype.h>
#include <stdio.h>

#include "base/mem.h"
#include "model/registers.h"
#include "parse/scanner.h"
#include "types/convention.h"

#define WORD 8

struct parser {
	struct scanner scanner;
	const struct probe_site *site;
	struct kernel_symbols *symbols;
	struct fetch *fetch;
};

static int64_t take_number(struct scanner *scanner)
{
	char *end;
	int64_t number = strtoull(scanner->at, &end, 0);

	scanner->at = end;
	return number;
}

static int register_number(const char *name)
{
#if defined(__x86_64__)
	static const char *const names[] = { "r15", "r14",     "r13", "r12", "bp",    "bx", "r11",
					     "r10", "r9",      "r8",  "ax",  "cx",    "dx", "si",
					     "di",  "orig_ax", "ip",  "cs",  "flags", "sp", "ss" };
	const int first = 0;
#else
	static const char *const names[] = { "lr", "sp", "pc", "pstate" };
	const int first = PT_ARM64_LR;

	if (name[0] == 'x' && atoi(name + 1) <= PT_ARM64_LR)
		return atoi(name + 1);
#endif
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return first + i;
	return REGISTER_NONE;
}

static bool start_at(struct parser *parser, int base, int64_t offset)
{
	parser->fetch->start = operand_at(base, offset);
	return base != REGISTER_NONE;
}

static bool load_at(struct parser *parser, int64_t offset)
{
	struct fetch *fetch = parser->fetch;

	if (fetch->nr_steps == MAX_STEPS)
		return false;
	fetch->offsets[fetch->nr_steps++] = offset;
	return true;
}

static bool load_from_stack(struct parser *parser, int64_t offset)
{
	return start_at(parser, convention.stack_pointer, 0) && load_at(parser, offset);
}

/* At a return, the kernel has copies of them that BPF is not given. */
static bool take_argument(struct parser *parser, uint64_t index)
{
	if (parser->site->role != SITE_HIT)
		return false;
	if (index < convention.nr_arguments)
		return start_at(parser, convention.arguments[index], 0);
	return load_from_stack(parser, convention.return_address_size +
					       WORD * (index - convention.nr_arguments));
}

static uint64_t address_of(struct kernel_symbols *symbols, const char *name)
{
	if (!symbols || kernel_symbols_load(symbols, &(struct error){ 0 }))
		return 0;
	for (size_t i = 0; i < symbols->count; i++)
		if (!strcmp(symbols->items[i].name, name))
			return symbols->items[i].address;
	return 0;
}

/* After the @: an offset in the probed file, an address, or a symbol and an offset. */
static bool take_global(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	char *name AUTO_FREE = NULL;
	uint64_t address;

	if (scan_accept(scanner, "+"))
		return parser->site->role == SITE_HIT &&
		       start_at(parser, convention.instruction_pointer, 0) &&
		       load_at(parser, take_number(scanner) - parser->site->offset);
	if (!isdigit((unsigned char)*scanner->at))
		name = scan_until(scanner, "+-):");
	address = name ? address_of(parser->symbols, name) : (uint64_t)take_number(scanner);
	*parser->fetch = fetch_constant(address);
	return address && load_at(parser, take_number(scanner));
}

static bool take_origin(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	char *name AUTO_FREE = NULL;

	if (scan_accept(scanner, "%")) {
		name = scan_identifier(scanner);
		return start_at(parser, register_number(name), 0);
	}
	if (scan_accept(scanner, "\\")) {
		*parser->fetch = fetch_constant(take_number(scanner));
		return true;
	}
	if (scan_accept(scanner, "$retval"))
		return start_at(parser, convention.result, 0);
	if (scan_accept(scanner, "$arg"))
		return take_argument(parser, take_number(scanner) - 1);
	if (scan_accept(scanner, "$stack"))
		return isdigit((unsigned char)*scanner->at)
			       ? load_from_stack(parser, WORD * (uint64_t)take_number(scanner))
			       : start_at(parser, convention.stack_pointer, 0);
	return scan_accept(scanner, "@") && take_global(parser);
}

/* A `u` after the sign marks user memory, which the address itself also tells. */
static bool take_fetch(struct parser *parser, int depth)
{
	struct scanner *scanner = &parser->scanner;
	bool is_negative = scan_accept(scanner, "-");
	uint64_t offset;

	if (!is_negative && !scan_accept(scanner, "+"))
		return take_origin(parser);
	scan_accept(scanner, "u");
	offset = take_number(scanner);
	return depth < MAX_STEPS && scan_accept(scanner, "(") && take_fetch(parser, depth + 1) &&
	       scan_accept(scanner, ")") && load_at(parser, is_negative ? -offset : offset);
}

/* Returns false for a type that no value can hold, such as an array of strings. */
static bool apply_type(const char *type, struct site_arg *arg)
{
	unsigned int bits = 64, width = 0, shift = 0, elements = 0;
	char letter = 'x';

	if (strstr(type, "string")) {
		arg->type = VALUE_STR;
		return !strchr(type, '[');
	}
	if (!strncmp(type, "char", strlen("char")))
		letter = 'u', bits = 8;
	else if (sscanf(type, "b%u@%u/%u", &width, &shift, &bits) == 3)
		letter = 'u';
	else if (*type && isdigit((unsigned char)type[1]))
		sscanf(type, "%c%u", &letter, &bits);
	if (sscanf(strchrnul(type, '['), "[%u]", &elements) == 1) {
		arg->type = type[0] == 'c' ? VALUE_STR : VALUE_BYTES;
		arg->has_length = true;
		arg->length = fetch_constant((int64_t)elements * bits / 8);
		return true;
	}
	arg->type = letter == 's' ? VALUE_INT : letter == 'u' ? VALUE_UINT : VALUE_HEX;
	arg->value.size = bits / 8;
	arg->value.shift = shift;
	arg->value.bits = width ?: bits;
	arg->value.is_signed = letter == 's';
	return true;
}

struct site_arg fetch_syntax_parse(const char *text, const struct probe_site *site,
				   struct kernel_symbols *symbols)
{
	struct site_arg arg = { 0 };
	struct parser parser = { scanner_over(text, NULL), site, symbols, &arg.value };
	const char *colon = strchrnul(text, ':');
	bool is_known = take_fetch(&parser, 0) && parser.scanner.at == colon;

	if (!apply_type(colon + !!*colon, &arg) || !is_known)
		arg.value = (struct fetch){ .start.kind = OPERAND_UNAVAILABLE };
	arg.value.start.in_kernel = symbols;
	return arg;
}
