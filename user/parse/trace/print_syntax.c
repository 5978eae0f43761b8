// SPDX-License-Identifier: MIT
#include "parse/trace/print_syntax.h"

#include <ctype.h>
#include <stdlib.h>

#include "parse/scanner.h"

#define MAX_NESTING 64
#define MAX_OPERANDS 256 /* in a row */
#define MAX_DIVISIONS 2	 /* in a row */
#define MAX_DIVISOR_DIGITS 12
#define MAX_WIDTH_DIGITS 3
#define DIGITS "0123456789"

struct syntax {
	struct scanner scanner;
	const struct tracepoint *tracepoint;
	unsigned int nesting;
};

/*
 * A letter for each parameter: expression, string, table of names, __data_loc field or __rel_loc
 * field. libtraceevent 1.7 crashes on sizeof and __get_rel_dynamic_array, so they are left out.
 */
static const struct function {
	const char *name;
	const char *parameters;
} functions[] = {
	{ "__print_flags", "est" },
	{ "__print_symbolic", "et" },
	{ "__print_hex", "ee" },
	{ "__print_hex_str", "ee" },
	{ "__print_array", "eee" },
	{ "__get_str", "f" },
	{ "__get_rel_str", "r" },
	{ "__get_bitmask", "f" },
	{ "__get_rel_bitmask", "r" },
	{ "__get_cpumask", "f" },
	{ "__get_rel_cpumask", "r" },
	{ "__get_dynamic_array", "f" },
	{ "__get_dynamic_array_len", "f" },
	{ "__builtin_expect", "ee" },
};

static size_t word_length(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || text[len] == '_')
		len++;
	return len;
}

static bool is_word(const char *text, const char *word)
{
	return word_length(text) == strlen(word) && !strncmp(text, word, strlen(word));
}

/* The length of words, and then stars, as in "struct page *". */
static size_t type_length(const char *text)
{
	const char *at = text;

	if (!word_length(at) || isdigit((unsigned char)*at))
		return 0;
	while (word_length(at))
		at += word_length(at) + strspn(at + word_length(at), " ");
	return at + strspn(at, "* ") - text;
}

bool is_c_type(const char *text, bool is_inline)
{
	size_t len = type_length(text);

	return len && (!text[len] || (!is_inline && !strcmp(text + len, "[]"))) &&
	       !strstr(text, "_loc") && !strstr(text, "__attribute__");
}

const struct tracepoint_field *scan_field_name(const char **text,
					       const struct tracepoint *tracepoint)
{
	for (size_t i = 0; i < tracepoint->nr_fields; i++) {
		if (is_word(*text, tracepoint->fields[i].name)) {
			*text += word_length(*text);
			return &tracepoint->fields[i];
		}
	}
	return NULL;
}

bool conversion_parse(const char *text, struct conversion *conversion)
{
	const char *flags = text + 1;
	const char *width = flags + strspn(flags, "-+# 0");
	const char *precision = width + strspn(width, DIGITS);
	bool takes_precision = !strncmp(precision, ".*s", 3);
	const char *size = precision + (takes_precision	    ? 2
					: *precision == '.' ? 1 + strspn(precision + 1, DIGITS)
							    : 0);
	const char *letter = size + strspn(size, "hlLzZ");

	*conversion = (struct conversion){
		.len = letter + 1 - text,
		.is_plain = size == precision && flags + strspn(flags, "0") == width,
		.fill = *flags == '0' ? '0' : ' ',
		.width = strtoul(width, NULL, 10),
		.size = letter == size	     ? 4
			: *size != 'h'	     ? 8
			: letter == size + 1 ? 2
					     : 1,
		.letter = *letter,
	};
	return *letter && strchr(letter == size ? "diuxXocsp%" : "diuxXo", *letter) &&
	       width - flags <= 2 && precision - width <= MAX_WIDTH_DIGITS &&
	       size - precision <= 1 + MAX_WIDTH_DIGITS && letter - size <= 2;
}

static bool take(struct syntax *syntax, const char *token)
{
	scan_blanks(&syntax->scanner);
	return scan_accept(&syntax->scanner, token);
}

/* For libtraceevent any other character, even a tab, ends a string. */
static bool is_string_char(char c)
{
	return isprint((unsigned char)c) || c == '\n';
}

static bool string(struct syntax *syntax, bool is_format)
{
	const char **at = &syntax->scanner.at;
	struct conversion conversion;

	if (!take(syntax, "\""))
		return false;
	do {
		while (**at != '"') {
			if (!is_string_char(**at) ||
			    (**at == '\\' && (!is_string_char((*at)[1]) || (*at)[1] == '%')))
				return false;
			if (**at != '%' || !is_format)
				*at += **at == '\\' ? 2 : 1;
			else if (conversion_parse(*at, &conversion))
				*at += conversion.len;
			else
				return false;
		}
		++*at;
	} while (take(syntax, "\""));
	return true;
}

static bool expression(struct syntax *syntax);
static bool operand(struct syntax *syntax);

static bool table(struct syntax *syntax)
{
	do {
		if (!take(syntax, "{") || !expression(syntax) || !take(syntax, ",") ||
		    !expression(syntax) || !take(syntax, "}"))
			return false;
	} while (take(syntax, ","));
	return true;
}

static bool parameter(struct syntax *syntax, char kind)
{
	const struct tracepoint_field *field;

	if (kind != 'f' && kind != 'r')
		return kind == 'e'   ? expression(syntax)
		       : kind == 's' ? string(syntax, false)
				     : table(syntax);
	scan_blanks(&syntax->scanner);
	field = scan_field_name(&syntax->scanner.at, syntax->tracepoint);
	return field && field->storage == (kind == 'f' ? FIELD_DATA_LOC : FIELD_REL_LOC);
}

static bool call(struct syntax *syntax, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (!is_word(name, functions[i].name))
			continue;
		for (const char *kind = functions[i].parameters; *kind; kind++)
			if (!parameter(syntax, *kind) || !take(syntax, kind[1] ? "," : ")"))
				return false;
		return true;
	}
	return false;
}

static bool subscript(struct syntax *syntax)
{
	return !take(syntax, "[") || (expression(syntax) && take(syntax, "]"));
}

static bool in_parentheses(struct syntax *syntax)
{
	struct scanner *scanner = &syntax->scanner;
	const char *start;

	scan_blanks(scanner);
	start = scanner->at;
	scanner->at += type_length(start);
	if (scanner->at > start && take(syntax, ")")) {
		scan_blanks(scanner);
		if (word_length(scanner->at) || (*scanner->at && strchr("(~-", *scanner->at)))
			return operand(syntax);
	}
	scanner->at = start;
	return expression(syntax) && take(syntax, ")") && subscript(syntax);
}

static bool bare_operand(struct syntax *syntax)
{
	const char **at = &syntax->scanner.at;
	const char *word;

	if (take(syntax, "!") || take(syntax, "~") || take(syntax, "-"))
		return operand(syntax);
	if (take(syntax, "REC->"))
		return scan_field_name(at, syntax->tracepoint) && subscript(syntax);
	if (take(syntax, "("))
		return in_parentheses(syntax);
	if (**at == '"')
		return string(syntax, false);
	if (**at == '\'' && isprint((unsigned char)(*at)[1]) && !strchr("\\'", (*at)[1])) {
		*at += 2;
		return scan_accept(&syntax->scanner, "'");
	}
	word = *at;
	*at += word_length(word);
	if (*at == word || is_word(word, "REC"))
		return false;
	return !scan_accept(&syntax->scanner, "(") || call(syntax, word);
}

static bool nested(struct syntax *syntax, bool (*rule)(struct syntax *))
{
	bool sound = ++syntax->nesting <= MAX_NESTING && rule(syntax);

	syntax->nesting--;
	return sound;
}

static bool operand(struct syntax *syntax)
{
	return nested(syntax, bare_operand);
}

static bool binary_operator(struct syntax *syntax)
{
	static const char *const operators[] = { "<<", ">>", "<=", ">=", "==", "!=",
						 "&&", "||", "<",  ">",	 "&",  "|",
						 "^",  "+",  "-",  "*",	 "/",  "%" };

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (take(syntax, operators[i]))
			return true;
	return false;
}

/* libtraceevent divides constants as it parses, so only a literal that is not zero will do. */
static bool divisions(struct syntax *syntax)
{
	const char **at = &syntax->scanner.at;

	for (int count = 0; take(syntax, "/") || take(syntax, "%"); count++) {
		scan_blanks(&syntax->scanner);
		if (count == MAX_DIVISIONS || **at < '1' || **at > '9' ||
		    word_length(*at) > MAX_DIVISOR_DIGITS)
			return false;
		*at += word_length(*at);
	}
	return true;
}

static bool expression(struct syntax *syntax)
{
	unsigned int operands = 0;

	do {
		if (++operands > MAX_OPERANDS || !operand(syntax) || !divisions(syntax))
			return false;
	} while (binary_operator(syntax));
	return !take(syntax, "?") ||
	       (nested(syntax, expression) && take(syntax, ":") && nested(syntax, expression));
}

size_t print_expression_length(const char *text, const struct tracepoint *tracepoint)
{
	struct syntax syntax = { scanner_over(text, NULL), tracepoint, 0 };

	return expression(&syntax) ? scan_offset(&syntax.scanner) : 0;
}

bool print_format_is_sound(const char *print, const struct tracepoint *tracepoint)
{
	struct syntax syntax = { scanner_over(print, NULL), tracepoint, 0 };

	if (!string(&syntax, true))
		return false;
	while (take(&syntax, ","))
		if (!expression(&syntax))
			return false;
	return !*syntax.scanner.at;
}
