// SPDX-License-Identifier: MIT
#include "parse/spec/expression_parse.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/mem.h"
#include "base/number.h"

#define MAX_NESTING 32

struct parser {
	struct scanner *scanner;
	struct expression *expression;
	unsigned int nesting;
};

static int parse_unary(struct parser *parser);

static bool accept(struct scanner *scanner, const char *token)
{
	if (!scan_accept(scanner, token))
		return false;
	scan_blanks(scanner);
	return true;
}

/* Copies `name`, which may be NULL. */
static int add_operation(struct parser *parser, enum operation_kind kind, const char *place,
			 const char *name, int64_t number)
{
	struct expression *expression = parser->expression;

	if (expression->count == MAX_OPERATIONS)
		return scan_fail_at(parser->scanner, place,
				    "an expression has at most %d operators", MAX_OPERATIONS);
	expression->operations[expression->count++] =
		(struct operation){ kind, place - parser->scanner->text, xstrdup(name), number };
	return 0;
}

static int parse_number(struct scanner *scanner, const char *what, int64_t *number)
{
	const char *start = scanner->at;
	bool is_negative = scan_accept(scanner, "-");
	char *digits AUTO_FREE = NULL;
	uint64_t magnitude;

	if (!is_negative)
		scan_accept(scanner, "+");
	digits = scan_until(scanner, "[](),: \t\n");
	if (!parse_u64(digits, &magnitude) || magnitude > INT32_MAX)
		return scan_fail_at(scanner, start, "%s is a constant of at most %d", what,
				    INT32_MAX);
	*number = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
	scan_blanks(scanner);
	return 0;
}

/*
 * Moves past the words, the stars and the closing parenthesis of a cast, if that is what
 * follows.
 */
static bool accept_cast(struct scanner *scanner, struct buf *type, int64_t *nr_stars)
{
	struct scanner ahead = *scanner;

	for (;;) {
		char *word AUTO_FREE = scan_identifier(&ahead);

		scan_blanks(&ahead);
		if (!strcmp(word, "const") || !strcmp(word, "volatile"))
			continue;
		if (*word && !*nr_stars)
			buf_printf(type, "%s%s", type->len ? " " : "", word);
		else if (!*word && type->len && accept(&ahead, "*"))
			++*nr_stars;
		else if (*word || !type->len || !accept(&ahead, ")"))
			return false;
		else
			break;
	}
	/* Without a star, (name) is a cast only if an operand follows. */
	if (!*nr_stars && !isalpha((unsigned char)*ahead.at) && *ahead.at != '(')
		return false;
	*scanner = ahead;
	return true;
}

static int parse_enclosed(struct parser *parser)
{
	if (parse_unary(parser))
		return -1;
	return accept(parser->scanner, ")") ? 0 : scan_fail(parser->scanner, "expected )");
}

static int parse_root(struct parser *parser)
{
	struct scanner *scanner = parser->scanner;

	parser->expression->place = scan_offset(scanner);
	parser->expression->root = scan_identifier(scanner);
	if (!*parser->expression->root)
		return scan_fail(scanner, "expected a parameter, a global, argN or retval");
	scan_blanks(scanner);
	return 0;
}

static int parse_member(struct parser *parser)
{
	const char *start = parser->scanner->at;
	char *name AUTO_FREE = scan_identifier(parser->scanner);

	if (!*name)
		return scan_fail(parser->scanner, "expected a member's name");
	scan_blanks(parser->scanner);
	return add_operation(parser, OPERATION_MEMBER, start, name, 0);
}

static int parse_index(struct parser *parser)
{
	const char *start = parser->scanner->at;
	int64_t index;

	if (parse_number(parser->scanner, "an index", &index))
		return -1;
	if (!accept(parser->scanner, "]"))
		return scan_fail(parser->scanner, "expected ] after the index");
	return add_operation(parser, OPERATION_INDEX, start, NULL, index);
}

static int parse_suffixes(struct parser *parser)
{
	int failed = 0;

	while (!failed) {
		if (accept(parser->scanner, "->") || accept(parser->scanner, "."))
			failed = parse_member(parser);
		else if (accept(parser->scanner, "["))
			failed = parse_index(parser);
		else
			break;
	}
	return failed;
}

static int parse_offset(struct parser *parser)
{
	const char *start = parser->scanner->at;
	int64_t offset;

	if (parse_number(parser->scanner, "an offset", &offset))
		return -1;
	if (!accept(parser->scanner, "("))
		return scan_fail(parser->scanner, "expected ( after the offset, as in +8(arg1)");
	return parse_enclosed(parser)
		       ?: add_operation(parser, OPERATION_OFFSET, start, NULL, offset);
}

/* Starts after the opening parenthesis. */
static int parse_cast_or_group(struct parser *parser)
{
	const char *start = parser->scanner->at;
	struct buf type AUTO(buf_free) = { 0 };
	int64_t nr_stars = 0;

	if (!accept_cast(parser->scanner, &type, &nr_stars))
		return parse_enclosed(parser) ?: parse_suffixes(parser);
	if (parse_unary(parser))
		return -1;
	return add_operation(parser, OPERATION_CAST, start, buf_string(&type), nr_stars);
}

static int parse_unary(struct parser *parser)
{
	struct scanner *scanner = parser->scanner;
	const char *start = scanner->at;

	/* No operator has two operands, so nothing comes back up and goes down again. */
	if (++parser->nesting > MAX_NESTING)
		return scan_fail(scanner, "an expression nests at most %d deep", MAX_NESTING);
	if (accept(scanner, "*"))
		return parse_unary(parser)
			       ?: add_operation(parser, OPERATION_INDEX, start, NULL, 0);
	if (accept(scanner, "("))
		return parse_cast_or_group(parser);
	if (*start == '+' || *start == '-')
		return parse_offset(parser);
	return parse_root(parser) ?: parse_suffixes(parser);
}

struct expression *expression_parse(struct scanner *scanner)
{
	struct parser parser = { scanner, xcalloc(1, sizeof(struct expression)) };

	if (!parse_unary(&parser))
		return parser.expression;
	expression_free(parser.expression);
	return NULL;
}

void expression_free(struct expression *expression)
{
	if (!expression)
		return;
	for (size_t i = 0; i < expression->count; i++)
		free(expression->operations[i].name);
	free(expression->root);
	free(expression);
}

const char *expression_name(const struct expression *expression)
{
	for (size_t i = expression->count; i--;)
		if (expression->operations[i].kind == OPERATION_MEMBER)
			return expression->operations[i].name;
	return expression->root;
}
