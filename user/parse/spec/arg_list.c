// SPDX-License-Identifier: MIT
#include "parse/spec/arg_list.h"

#include "base/mem.h"
#include "model/site_arg.h"
#include "parse/spec/expression_parse.h"

/* The sized ones are perf probe's. They matter for a function's int, which is half a register. */
static const struct type_name {
	const char *name;
	enum arg_type type;
	uint8_t size;
} type_names[] = {
	{ "int", ARG_INT, 0 },	       { "uint", ARG_UINT, 0 },	      { "hex", ARG_HEX, 0 },
	{ "s8", ARG_INT, 1 },	       { "u8", ARG_UINT, 1 },	      { "x8", ARG_HEX, 1 },
	{ "s16", ARG_INT, 2 },	       { "u16", ARG_UINT, 2 },	      { "x16", ARG_HEX, 2 },
	{ "s32", ARG_INT, 4 },	       { "u32", ARG_UINT, 4 },	      { "x32", ARG_HEX, 4 },
	{ "s64", ARG_INT, 8 },	       { "u64", ARG_UINT, 8 },	      { "x64", ARG_HEX, 8 },
	{ "float", ARG_FLOAT, 0 },     { "str", ARG_STR, 0 },	      { "bytes", ARG_BYTES, 0 },
	{ "f32", ARG_FLOAT, 4 },       { "f64", ARG_FLOAT, 8 },	      { "be16", ARG_BIG_ENDIAN, 2 },
	{ "be32", ARG_BIG_ENDIAN, 4 }, { "be64", ARG_BIG_ENDIAN, 8 }, { "ipv4", ARG_IPV4, 4 },
	{ "ipv6", ARG_IPV6, 0 },
};

/* A length that is a name may be that of a later argument, so it is checked at the end. */
static int parse_length(struct scanner *scanner, struct event_arg *arg, const char **length_name)
{
	const char *start = scanner->at;
	char *word AUTO_FREE = scan_identifier(scanner);
	uint64_t length;

	if (*word) {
		*length_name = start;
		arg->length_name = xstrdup(word);
	} else {
		char *digits AUTO_FREE = scan_until(scanner, "],)");

		if (!parse_u64(digits, &length) || !length || length > MAX_ARG_LENGTH)
			return scan_fail_at(
				scanner, start,
				"a length is a number from 1 to %d, or another argument's name",
				MAX_ARG_LENGTH);
		arg->length = length;
	}
	return scan_accept(scanner, "]") ? 0 : scan_fail(scanner, "expected ] after the length");
}

static int parse_type(struct scanner *scanner, struct event_arg *arg, const char **length_name)
{
	const char *start = scanner->at;
	char *name AUTO_FREE = scan_identifier(scanner);

	for (size_t i = 0; i < ARRAY_SIZE(type_names); i++) {
		if (!strcmp(name, type_names[i].name)) {
			arg->type = type_names[i].type;
			arg->size = type_names[i].size;
		}
	}
	if (arg->type == ARG_AS_NOTED)
		return scan_fail_at(
			scanner, start,
			"unknown type '%s'; "
			"use int, uint, hex, s32, u64, float, be16, ipv4, ipv6, str, str[LEN] or bytes[LEN]",
			name);
	if (*scanner->at == '[' && arg->type != ARG_STR && arg->type != ARG_BYTES)
		return scan_fail(scanner, "only str and bytes take a length");
	if (scan_accept(scanner, "["))
		return parse_length(scanner, arg, length_name);
	if (arg->type == ARG_IPV6)
		arg->length = IPV6_SIZE;
	if (arg->type == ARG_BYTES)
		return scan_fail(scanner, "bytes needs a length, as in bytes[16] or bytes[size]");
	return 0;
}

/* Takes `name`. */
static int set_name(struct scanner *scanner, const char *start, struct event_spec *spec, char *name)
{
	bool is_taken = event_arg_named(spec->args, spec->nr_args - 1, name);

	spec->args[spec->nr_args - 1].name = name;
	if (strlen(name) > MAX_ARG_NAME)
		return scan_fail_at(scanner, start, "an argument's name has at most %d characters",
				    MAX_ARG_NAME);
	if (is_taken)
		return scan_fail_at(scanner, start, "two arguments are named %s; rename one", name);
	return 0;
}

/* [NAME=]EXPR. One that is only a name stands for the next position. */
static int parse_head(struct scanner *scanner, struct event_spec *spec)
{
	struct event_arg *arg = ARRAY_PUSH(spec->args, spec->nr_args);
	const char *start = scanner->at;
	char *name AUTO_FREE = scan_identifier(scanner);
	bool is_named;

	scan_blanks(scanner);
	if (*name && (!*scanner->at || !strchr("=.-[", *scanner->at))) {
		arg->position = spec->nr_positions++;
		return set_name(scanner, start, spec, xstrdup(name));
	}
	if (!*name && (!*start || !strchr("*(+-", *start)))
		return scan_fail_at(scanner, start,
				    "expected an argument's name, or _ to skip one");
	is_named = scan_accept(scanner, "=");
	if (!is_named)
		scanner->at = start;
	scan_blanks(scanner);
	arg->position = NO_POSITION;
	arg->expression = expression_parse(scanner);
	if (!arg->expression)
		return -1;
	return set_name(scanner, start, spec,
			xstrdup(is_named ? name : expression_name(arg->expression)));
}

/* Moves past `token` if that is all of the item. */
static bool accept_alone(struct scanner *scanner, const char *token)
{
	struct scanner ahead = *scanner;

	if (!scan_accept(&ahead, token))
		return false;
	scan_blanks(&ahead);
	if (!strchr(",):", *ahead.at))
		return false;
	*scanner = ahead;
	return true;
}

static int parse_item(struct scanner *scanner, struct event_spec *spec, const char **length_name)
{
	const char *start = scanner->at;

	if (accept_alone(scanner, "*")) {
		if (spec->has_star)
			return scan_fail_at(scanner, start, "a list has at most one *");
		spec->has_star = true;
		spec->star_index = spec->nr_args;
		spec->star_offset = start - scanner->text;
		return 0;
	}
	if (accept_alone(scanner, "_")) {
		spec->nr_positions++;
		if (*scanner->at == ':')
			return scan_fail(scanner, "a skipped argument has no type");
	} else if (parse_head(scanner, spec)) {
		return -1;
	}
	if (MAX(spec->nr_positions, spec->nr_args) > MAX_PROBE_ARGS)
		return scan_fail_at(scanner, start, "a probe has at most %d arguments",
				    MAX_PROBE_ARGS);
	if (!scan_accept(scanner, ":"))
		return 0;
	scan_blanks(scanner);
	return parse_type(scanner, &spec->args[spec->nr_args - 1], length_name);
}

/* `place` is that of the length's name. What a star stands for is checked when that is known. */
static int check_length(struct scanner *scanner, const struct event_spec *spec, const char *name,
			const char *place)
{
	const struct event_arg *length = event_arg_named(spec->args, spec->nr_args, name);

	if (!length && !spec->has_star)
		return scan_fail_at(scanner, place, UNNAMED_LENGTH, name);
	if (length && length->type && arg_value_type(length->type) > VALUE_HEX)
		return scan_fail_at(scanner, place, UNFIT_LENGTH, name);
	return 0;
}

int arg_list_parse(struct scanner *scanner, struct event_spec *spec)
{
	const char *length_names[MAX_PROBE_ARGS + 1] = { 0 };

	spec->args_offset = scan_offset(scanner);
	spec->has_args = scan_accept(scanner, "(");
	if (!spec->has_args)
		return 0;
	scan_blanks(scanner);
	if (scan_accept(scanner, ")"))
		return 0;
	do {
		scan_blanks(scanner);
		if (parse_item(scanner, spec, &length_names[spec->nr_args]))
			return -1;
		scan_blanks(scanner);
	} while (scan_accept(scanner, ","));
	if (!scan_accept(scanner, ")"))
		return scan_fail(scanner, "expected , or ) after an argument");

	for (size_t i = 0; i < spec->nr_args; i++)
		if (length_names[i] &&
		    check_length(scanner, spec, spec->args[i].length_name, length_names[i]))
			return -1;
	return 0;
}
