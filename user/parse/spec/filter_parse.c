// SPDX-License-Identifier: MIT
#include "parse/spec/filter_parse.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>

#include "base/mem.h"
#include "base/suggest.h"
#include "model/constants.h"
#include "model/look.h"
#include "parse/scanner.h"

#define MAX_NESTING 32
#define MAX_NAMES_SHOWN 24
#define VALUE_END "()&| \t\n"

struct parser {
	struct scanner scanner;
	struct filter *filter;
	const struct field_scope *scope;
	unsigned int nesting;
};

/*
 * The jumps out of an expression whose destination is not yet known, as sets: bit 2i stands for
 * if_true of test i, and bit 2i + 1 for its if_false.
 */
struct exits {
	uint64_t when_true;
	uint64_t when_false;
};

_Static_assert(2 * MAX_FILTER_TESTS <= 64, "a set of jumps must fit in 64 bits");

/* An operator comes before those that are a prefix of it. */
static const struct operator_token {
	const char *token;
	enum filter_op op;
} operators[] = {
	{ "==", FILTER_EQ }, { "!=", FILTER_NE }, { "<=", FILTER_LE },	{ ">=", FILTER_GE },
	{ "<", FILTER_LT },  { ">", FILTER_GT },  { "&", FILTER_BITS }, { "~", FILTER_PREFIX },
};

static void unknown_name(struct parser *parser, const char *name)
{
	const struct stream_event *event = parser->scope->event;
	const struct stream_info *info = parser->scope->info;
	struct suggestions near = { .typed = name };
	struct buf known AUTO(buf_free) = { 0 };

	if (!strcmp(name, field_name(F_PPID)) || !strcmp(name, field_name(F_UID)))
		return error_set(parser->scanner.err, STATUS_USAGE, 0,
				 "%s was not recorded; record with -F +%s", name, name);
	field_suggest(parser->scope, &near);
	buf_str(&known, "use ");
	for (size_t i = 0; i < event->nr_fields; i++)
		buf_printf(&known, "%s, ", event->fields[i].name);
	for (size_t i = 0;
	     parser->scope->allowed & FIELD(CARRIED) && i < MIN(info->nr_carried, MAX_NAMES_SHOWN);
	     i++)
		buf_printf(&known, "%s, ", info->carried[i].about.name);
	if (parser->scope->allowed & fields_available(event->parts) & FIELD(DURATION))
		buf_str(&known, "duration, ");
	buf_str(&known, "comm, pid, tid, ppid, uid or cpu");
	error_set(parser->scanner.err, STATUS_USAGE, 0, "unknown name '%.100s'", name);
	suggest_append(&near, buf_string(&known), parser->scanner.err);
}

static int parse_operator(struct scanner *scanner, const struct stream_field *field,
			  enum filter_op *op)
{
	const char *start = scanner->at;
	size_t i = 0;

	while (i < ARRAY_SIZE(operators) && !scan_accept(scanner, operators[i].token))
		i++;
	if (i == ARRAY_SIZE(operators) || !strncmp(start, "&&", 2))
		return scan_fail_at(scanner, start, "expected one of == != < <= > >= & ~ after %s",
				    field->name);
	*op = operators[i].op;
	if (field->look == LOOK_IPV6 && *op != FILTER_EQ && *op != FILTER_NE)
		return scan_fail_at(scanner, start,
				    "%s is an IPv6 address; compare it with == or !=", field->name);
	if (field->type == VALUE_STR && *op != FILTER_EQ && *op != FILTER_NE &&
	    *op != FILTER_PREFIX)
		return scan_fail_at(scanner, start, "%s is a string; compare it with ==, != or ~",
				    field->name);
	if (field->type != VALUE_STR && field->type != VALUE_ANY && *op == FILTER_PREFIX)
		return scan_fail_at(scanner, start, "~ is for strings, and %s is a number",
				    field->name);
	return 0;
}

/* As in C and in perf's filters, a leading 0 means octal: mode == 0644. */
static int parse_number(struct scanner *scanner, const char *name, struct filter_test *test)
{
	const char *start = scanner->at;
	bool minus = scan_accept(scanner, "-");
	char *word AUTO_FREE = scan_until(scanner, VALUE_END);
	char *end;

	if (*word == '"' || *word == '\'')
		return scan_fail_at(scanner, start,
				    "%s is a number; if it is a probe's argument that points to "
				    "text, declare it as in EVENT(%s:str)",
				    name, name);
	errno = 0;
	test->number = strtoull(word, &end, 0);
	if (!isdigit((unsigned char)*word) || *end)
		return scan_fail_at(scanner, start, "expected an integer to compare %s with", name);
	if (errno || (minus && test->number > (uint64_t)INT64_MAX + 1))
		return scan_fail_at(scanner, start, "this number does not fit in 64 bits");
	test->negative = minus && test->number;
	if (minus)
		test->number = -test->number;
	return 0;
}

/* Takes the star off a pattern that is still quoted. One without a star is plain equality. */
static int reduce_pattern(struct scanner *scanner, const char *start, struct filter_test *test)
{
	struct scanner pattern = scanner_over(test->text, NULL);
	size_t len;

	free(scan_until(&pattern, "*?["));
	len = scan_offset(&pattern);
	if (!*pattern.at)
		test->op = FILTER_EQ;
	else if (strcmp(pattern.at, "*") != 0)
		return scan_fail_at(scanner, start + len,
				    "~ matches only a prefix, as in \"/tmp/*\"; "
				    "a backslash makes this character plain");
	test->text[len] = '\0';
	return 0;
}

static int parse_string(struct scanner *scanner, struct filter_test *test)
{
	const char *start = scanner->at;
	const char *quote = *start == '"' ? "\"" : *start == '\'' ? "'" : NULL;

	if (quote)
		scanner->at++;
	test->text = scan_until(scanner, quote ? quote : VALUE_END);
	if (quote && !scan_accept(scanner, quote))
		return scan_fail_at(scanner, start, "this string has no closing quote");
	if (!quote && (!*test->text || strchr("=<>!~", *start)))
		return scan_fail_at(scanner, start, "expected a string");
	if (test->op == FILTER_PREFIX && reduce_pattern(scanner, start + !!quote, test))
		return -1;
	if (!unquote(test->text))
		return scan_fail_at(scanner, start, "a string cannot hold a NUL");
	if (test->subject.field == F_COMM && strlen(test->text) >= COMM_SIZE)
		return scan_fail_at(scanner, start,
				    "the kernel cuts a thread's name to %d bytes; use \"%.*s\"",
				    COMM_SIZE - 1, COMM_SIZE - 1, test->text);
	if (strlen(test->text) > MAX_FILTER_TEXT)
		return scan_fail_at(scanner, start,
				    "a string has at most %d bytes; match its start with ~",
				    MAX_FILTER_TEXT);
	return 0;
}

static int fail_no_enumerator(const struct stream_field *field, const char *word, struct error *err)
{
	struct suggestions near = { .typed = word };

	for (size_t i = 0; i < field->enumeration->count; i++)
		suggest_consider(&near, field->enumeration->items[i].name);
	error_set(err, STATUS_USAGE, 0, "the enum of %s has no %s", field->name, word);
	return suggest_append(&near, "give one of its names, or a number", err);
}

/* The name of an enum's constant, or a network address. */
static int parse_spelt(struct scanner *scanner, const struct stream_field *field,
		       struct filter_test *test)
{
	bool is_ipv6 = field->look == LOOK_IPV6;
	const char *start = scanner->at;
	char *word AUTO_FREE = NULL;
	uint32_t address[IPV6_SIZE / sizeof(uint32_t)];

	if (parse_string(scanner, test))
		return -1;
	word = test->text;
	test->text = NULL;
	if (field->enumeration) {
		if (!enumeration_value(field->enumeration, word, &test->number)) {
			fail_no_enumerator(field, word, scanner->err);
			return scan_point_at(scanner, start);
		}
		test->negative = field->type == VALUE_INT && (int64_t)test->number < 0;
	} else if (inet_pton(is_ipv6 ? AF_INET6 : AF_INET, word, address) != 1) {
		return scan_fail_at(scanner, start,
				    "expected an address such as %s to compare %s with",
				    is_ipv6 ? "::1" : "10.0.0.1", field->name);
	} else if (is_ipv6) {
		test->text = xmemdup(address, sizeof(address));
	} else {
		test->number = ntohl(*address);
	}
	return 0;
}

/* Among the calls of a glob, `flags` means many things. A test for another's name never holds. */
static int parse_constant(struct scanner *scanner, const struct stream_field *field,
			  struct filter_test *test)
{
	const char *start = scanner->at;
	char *word AUTO_FREE = scan_identifier(scanner);

	if (!constant_exists(word))
		return scan_fail_at(scanner, start,
				    "expected a number, or one of the names that lines show for %s",
				    field->name);
	if (!field->constants || !constants_value(field->constants, word, &test->number))
		*test = (struct filter_test){ .subject = test->subject, .op = FILTER_BITS };
	test->negative = (int64_t)test->number < 0;
	return 0;
}

static bool at_number(const struct scanner *scanner)
{
	const char *at = scanner->at;

	return (*at == '-' || isdigit((unsigned char)*at)) &&
	       strcspn(at, VALUE_END) <= strcspn(at, ".:");
}

static int parse_test(struct parser *parser, struct exits *exits)
{
	struct scanner *scanner = &parser->scanner;
	const char *start = scanner->at;
	char *name AUTO_FREE = scan_identifier(scanner);
	size_t index = parser->filter->count;
	const struct stream_field *field;
	struct filter_test *test;

	if (!*name)
		return scan_fail(scanner, "expected a comparison, such as pid == 1");
	if (index == MAX_FILTER_TESTS)
		return scan_fail_at(scanner, start, "a filter has at most %d comparisons",
				    MAX_FILTER_TESTS);
	test = &parser->filter->tests[parser->filter->count++];
	*exits = (struct exits){ UINT64_C(1) << 2 * index, UINT64_C(2) << 2 * index };

	if (!field_bind(parser->scope, name, &test->subject)) {
		unknown_name(parser, name);
		return scan_point_at(scanner, start);
	}
	field = &test->subject.about;
	if (field->type == VALUE_FLOAT || field->type == VALUE_DOUBLE ||
	    (field->type == VALUE_BYTES && field->look != LOOK_IPV6))
		return scan_fail_at(scanner, start,
				    "%s is %s; only integers and strings can be compared", name,
				    field->type == VALUE_BYTES ? "an array of bytes" : "a float");
	scan_blanks(scanner);
	if (parse_operator(scanner, field, &test->op))
		return -1;
	scan_blanks(scanner);
	if (field_is_spelt(field) && (field->look == LOOK_IPV6 || !at_number(scanner)))
		return parse_spelt(scanner, field, test);
	if (parser->scope->event->kind == STREAM_CALL && field->type <= VALUE_HEX &&
	    (isupper((unsigned char)*scanner->at) || *scanner->at == '_'))
		return parse_constant(scanner, field, test);
	if (field->type == VALUE_ANY) {
		struct scanner ahead = { scanner->text, scanner->at, &(struct error){ 0 } };

		test->is_number_too =
			test->op != FILTER_PREFIX && !parse_number(&ahead, name, test);
	}
	if (field->type == VALUE_STR || field->type == VALUE_ANY)
		return parse_string(scanner, test);
	return parse_number(scanner, name, test);
}

static void direct(struct filter *filter, uint64_t jumps, size_t destination)
{
	for (size_t i = 0; i < filter->count; i++, jumps >>= 2) {
		if (jumps & 1)
			filter->tests[i].if_true = destination;
		if (jumps & 2)
			filter->tests[i].if_false = destination;
	}
}

static int parse_any_of(struct parser *parser, struct exits *exits);

static int parse_factor(struct parser *parser, struct exits *exits)
{
	struct scanner *scanner = &parser->scanner;
	bool negated = false;

	for (scan_blanks(scanner); scan_accept(scanner, "!"); scan_blanks(scanner))
		negated = !negated;
	if (*scanner->at == '(') {
		if (++parser->nesting > MAX_NESTING)
			return scan_fail(scanner, "parentheses nest at most %d deep", MAX_NESTING);
		scanner->at++;
		if (parse_any_of(parser, exits))
			return -1;
		if (!scan_accept(scanner, ")"))
			return scan_fail(scanner, "expected &&, || or )");
		parser->nesting--;
	} else if (parse_test(parser, exits)) {
		return -1;
	}
	if (negated)
		*exits = (struct exits){ exits->when_false, exits->when_true };
	scan_blanks(scanner);
	return 0;
}

static int parse_all_of(struct parser *parser, struct exits *exits)
{
	struct exits last = { 0 };
	uint64_t when_false = 0;

	do {
		direct(parser->filter, last.when_true, parser->filter->count);
		if (parse_factor(parser, &last))
			return -1;
		when_false |= last.when_false;
	} while (scan_accept(&parser->scanner, "&&"));
	*exits = (struct exits){ last.when_true, when_false };
	return 0;
}

static int parse_any_of(struct parser *parser, struct exits *exits)
{
	struct exits last = { 0 };
	uint64_t when_true = 0;

	do {
		direct(parser->filter, last.when_false, parser->filter->count);
		if (parse_all_of(parser, &last))
			return -1;
		when_true |= last.when_true;
	} while (scan_accept(&parser->scanner, "||"));
	*exits = (struct exits){ when_true, last.when_false };
	return 0;
}

static int parse_whole(struct parser *parser)
{
	struct exits exits;

	if (parse_any_of(parser, &exits))
		return -1;
	if (*parser->scanner.at)
		return scan_fail(&parser->scanner, "expected &&, || or the end of the filter");
	direct(parser->filter, exits.when_true, FILTER_ACCEPT);
	direct(parser->filter, exits.when_false, FILTER_REJECT);
	return 0;
}

struct filter *filter_parse(const char *text, const struct field_scope *scope, struct error *err)
{
	struct parser parser = {
		.scanner = scanner_over(text, err),
		.filter = xcalloc(1, sizeof(struct filter)),
		.scope = scope,
	};

	if (!parse_whole(&parser))
		return parser.filter;
	filter_free(parser.filter);
	return NULL;
}

void filter_free(struct filter *filter)
{
	for (size_t i = 0; filter && i < filter->count; i++)
		free(filter->tests[i].text);
	free(filter);
}
