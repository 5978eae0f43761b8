// SPDX-License-Identifier: MIT
#include "parse/spec/formula_parse.h"

#include <ctype.h>
#include <math.h>

#include "base/mem.h"
#include "parse/scanner.h"

#define EXAMPLE "'misses={cache-misses}/{sdt_app:end}'"

struct parser {
	struct scanner scanner;
	struct formula *formula;
	unsigned int depth;
};

/* From the loosest to the tightest. */
static const struct level {
	const char *signs;
	enum formula_op ops[2];
} levels[] = {
	{ "+-", { FORMULA_ADD, FORMULA_SUBTRACT } },
	{ "*/", { FORMULA_MULTIPLY, FORMULA_DIVIDE } },
};

static int parse_level(struct parser *parser, size_t level);

static struct formula_step *add_step(struct parser *parser, enum formula_op op)
{
	struct formula_step *step = ARRAY_PUSH(parser->formula->steps, parser->formula->nr_steps);

	step->op = op;
	return step;
}

static int parse_number(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	char *end;
	double number = strtod(scanner->at, &end);
	size_t len = end - scanner->at;

	if (!len || strspn(scanner->at, "0123456789.eE+-") < len)
		return scan_fail(scanner, "expected a decimal number, such as 100, 0.5 or 1e9");
	if (!isfinite(number))
		return scan_fail(scanner, "this number is too large");
	add_step(parser, FORMULA_NUMBER)->number = number;
	scanner->at = end;
	return 0;
}

static size_t term_index(struct formula *formula, const char *event, size_t offset)
{
	for (size_t i = 0; i < formula->nr_terms; i++)
		if (!strcmp(formula->terms[i].event, event))
			return i;
	*ARRAY_PUSH(formula->terms, formula->nr_terms) =
		(struct formula_term){ xstrdup(event), offset };
	return formula->nr_terms - 1;
}

static int parse_term(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	const char *brace = scanner->at++;

	scan_blanks(scanner);

	size_t offset = scan_offset(scanner);
	char *event AUTO_FREE = scan_until(scanner, "{}");
	size_t len = strlen(event);

	if (!scan_accept(scanner, "}"))
		return scan_fail_at(scanner, brace, "this { is not closed; add a }");
	while (len && event[len - 1] == ' ')
		event[--len] = '\0';
	if (!len)
		return scan_fail_at(scanner, brace, "expected an event between the braces");
	add_step(parser, FORMULA_TERM)->term = term_index(parser->formula, event, offset);
	return 0;
}

static int parse_word(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	const char *start = scanner->at;
	char *word AUTO_FREE = scan_identifier(scanner);

	if (!*word)
		return scan_fail(scanner, "expected a number, {EVENT}, seconds or (");
	if (strcmp(word, "seconds") != 0)
		return scan_fail_at(scanner, start,
				    "the only word is seconds; put an event in braces, as in %s",
				    EXAMPLE);
	add_step(parser, FORMULA_SECONDS);
	return 0;
}

/* What follows a ( or a sign. */
static int parse_nested(struct parser *parser)
{
	struct scanner *scanner = &parser->scanner;
	const char *start = scanner->at++;

	if (++parser->depth > MAX_FORMULA_DEPTH)
		return scan_fail_at(scanner, start, "a formula nests at most %d deep",
				    MAX_FORMULA_DEPTH);
	if (parse_level(parser, *start == '(' ? 0 : ARRAY_SIZE(levels)))
		return -1;
	parser->depth--;
	if (*start == '-')
		add_step(parser, FORMULA_NEGATE);
	if (*start != '(' || scan_accept(scanner, ")"))
		return 0;
	if (*scanner->at)
		return scan_fail(scanner, "expected + - * / or )");
	return scan_fail_at(scanner, start, "this ( is not closed; add a )");
}

static int parse_operand(struct parser *parser)
{
	char first;

	scan_blanks(&parser->scanner);
	first = *parser->scanner.at;
	if (first == '(' || first == '-' || first == '+')
		return parse_nested(parser);
	if (first == '{')
		return parse_term(parser);
	if (first == '.' || isdigit((unsigned char)first))
		return parse_number(parser);
	return parse_word(parser);
}

static int parse_level(struct parser *parser, size_t level)
{
	struct scanner *scanner = &parser->scanner;

	if (level == ARRAY_SIZE(levels))
		return parse_operand(parser);
	if (parse_level(parser, level + 1))
		return -1;
	for (;;) {
		scan_blanks(scanner);

		const char *sign = *scanner->at ? strchr(levels[level].signs, *scanner->at) : NULL;

		if (!sign)
			return 0;
		scanner->at++;
		if (parse_level(parser, level + 1))
			return -1;
		add_step(parser, levels[level].ops[sign - levels[level].signs]);
	}
}

static int parse_name(struct scanner *scanner, struct formula *formula)
{
	scan_blanks(scanner);

	const char *start = scanner->at;
	size_t len = strcspn(start, "={");

	if (!len || start[len] != '=')
		return scan_fail(scanner, "expected a name and =, as in %s", EXAMPLE);
	scanner->at += len + 1;
	while (start[len - 1] == ' ')
		len--;
	if (len > MAX_FORMULA_NAME)
		return scan_fail_at(scanner, start, "a name has at most %d bytes",
				    MAX_FORMULA_NAME);
	formula->name = xstrndup(start, len);
	return 0;
}

int formula_parse(struct formulas *formulas, const char *text, struct error *err)
{
	struct parser parser = { .scanner = scanner_over(text, err) };
	struct scanner *scanner = &parser.scanner;

	if (formulas->count == MAX_FORMULAS)
		return fail_usage(err, "a run has at most %d metrics; leave some out",
				  MAX_FORMULAS);
	if (strlen(text) > MAX_FORMULA_LENGTH)
		return fail_usage(err, "a formula has at most %d bytes; shorten it",
				  MAX_FORMULA_LENGTH);
	parser.formula = ARRAY_PUSH(formulas->items, formulas->count);
	parser.formula->text = text;
	if (parse_name(scanner, parser.formula))
		return -1;
	for (size_t i = 0; i + 1 < formulas->count; i++)
		if (!strcmp(formulas->items[i].name, parser.formula->name))
			return scan_fail_at(scanner, text,
					    "an earlier metric has this name; choose another");
	if (parse_level(&parser, 0))
		return -1;
	if (*scanner->at == ')')
		return scan_fail(scanner, "this ) closes nothing");
	return *scanner->at ? scan_fail(scanner, "expected + - * or /") : 0;
}
