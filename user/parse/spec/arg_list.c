// SPDX-License-Identifier: MIT
#include "parse/spec/arg_list.h"

#include "base/mem.h"

/* The sized ones are perf probe's. They matter for a function's int, which is half a register. */
static const struct type_name {
	const char *name;
	enum arg_type type;
	uint8_t size;
} type_names[] = {
	{ "int", ARG_INT, 0 },	   { "uint", ARG_UINT, 0 }, { "hex", ARG_HEX, 0 },
	{ "s8", ARG_INT, 1 },	   { "u8", ARG_UINT, 1 },   { "x8", ARG_HEX, 1 },
	{ "s16", ARG_INT, 2 },	   { "u16", ARG_UINT, 2 },  { "x16", ARG_HEX, 2 },
	{ "s32", ARG_INT, 4 },	   { "u32", ARG_UINT, 4 },  { "x32", ARG_HEX, 4 },
	{ "s64", ARG_INT, 8 },	   { "u64", ARG_UINT, 8 },  { "x64", ARG_HEX, 8 },
	{ "float", ARG_FLOAT, 0 }, { "str", ARG_STR, 0 },   { "bytes", ARG_BYTES, 0 },
};

static const struct event_arg *find_arg(const struct event_spec *spec, const char *name)
{
	for (size_t i = 0; i < spec->nr_args; i++)
		if (!strcmp(spec->args[i].name, name))
			return &spec->args[i];
	return NULL;
}

/* A length that is a name may be that of a later argument, so only its place is noted. */
static int parse_length(struct scanner *scanner, struct event_arg *arg, const char **length_name)
{
	const char *start = scanner->at;
	char *word AUTO_FREE = scan_identifier(scanner);
	uint64_t length;

	if (*word) {
		*length_name = start;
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
			"use int, uint, hex, s32, u64, float, str, str[LEN] or bytes[LEN]",
			name);
	if (*scanner->at == '[' && arg->type != ARG_STR && arg->type != ARG_BYTES)
		return scan_fail(scanner, "only str and bytes take a length");
	if (scan_accept(scanner, "["))
		return parse_length(scanner, arg, length_name);
	if (arg->type == ARG_BYTES)
		return scan_fail(scanner, "bytes needs a length, as in bytes[16] or bytes[size]");
	return 0;
}

static int parse_arg(struct scanner *scanner, struct event_spec *spec, const char **length_name)
{
	const char *start = scanner->at;
	char *name AUTO_FREE = scan_identifier(scanner);
	int position = spec->nr_positions++;
	struct event_arg *arg;

	if (!*name)
		return scan_fail(scanner, "expected an argument's name, or _ to skip one");
	if (position == MAX_PROBE_ARGS)
		return scan_fail_at(scanner, start, "a probe has at most %d arguments",
				    MAX_PROBE_ARGS);
	if (!strcmp(name, "_"))
		return *scanner->at == ':' ? scan_fail(scanner, "a skipped argument has no type")
					   : 0;
	if (strlen(name) > MAX_ARG_NAME)
		return scan_fail_at(scanner, start, "an argument's name has at most %d characters",
				    MAX_ARG_NAME);
	if (find_arg(spec, name))
		return scan_fail_at(scanner, start, "two arguments are named %s; rename one", name);

	arg = ARRAY_PUSH(spec->args, spec->nr_args);
	arg->name = xstrdup(name);
	arg->position = position;
	arg->length_position = NO_POSITION;
	if (!scan_accept(scanner, ":"))
		return 0;
	scan_blanks(scanner);
	return parse_type(scanner, arg, length_name);
}

/* `scanner` is a copy that stands at the length's name. */
static int link_length(struct scanner scanner, const struct event_spec *spec, struct event_arg *arg)
{
	const char *start = scanner.at;
	char *name AUTO_FREE = scan_identifier(&scanner);
	const struct event_arg *length = find_arg(spec, name);

	if (!length)
		return scan_fail_at(&scanner, start,
				    "no argument is named %s; give the length a name in this list",
				    name);
	if (length->type == ARG_FLOAT || length->type == ARG_STR || length->type == ARG_BYTES)
		return scan_fail_at(&scanner, start, "a length must be an integer, and %s is not",
				    name);
	arg->length_position = length->position;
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
		if (parse_arg(scanner, spec, &length_names[spec->nr_args]))
			return -1;
		scan_blanks(scanner);
	} while (scan_accept(scanner, ","));
	if (!scan_accept(scanner, ")"))
		return scan_fail(scanner, "expected , or ) after an argument");

	for (size_t i = 0; i < spec->nr_args; i++) {
		struct scanner at_name = *scanner;

		at_name.at = length_names[i];
		if (at_name.at && link_length(at_name, spec, &spec->args[i]))
			return -1;
	}
	return 0;
}
