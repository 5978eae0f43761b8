// SPDX-License-Identifier: MIT
#include "script/carried.h"

#include <ctype.h>

#include "base/mem.h"
#include "parse/trace/tracepoint.h"

/* Passes over conversions that touch each other. Returns whether one of them is not decimal. */
static bool skip_conversions(const char **at)
{
	bool is_special = false;

	while (**at == '%' && (*at)[1]) {
		char letter;

		*at += 1 + strspn(*at + 1, "#0123456789.-+lLhz");
		letter = **at;
		*at += letter != '\0';
		while (letter == 'p' && isalnum((unsigned char)**at))
			++*at;
		is_special |= !strchr("diu", letter);
	}
	return is_special;
}

/* Looks for "NAME=%x", "NAME: %s", "NAME 0x%lx" and the like. */
static void find_in_format(const char *print, const char *name, struct carried_arg *carried)
{
	for (const char *at = print; *name && (at = strstr(at, name)); at++) {
		const char *label_end = at + strlen(name);
		const char *value = label_end + strspn(label_end, "=: ");
		const char *rest = value + (strncmp(value, "0x", 2) ? 0 : 2);

		if (value == label_end ||
		    (at > print && (isalnum((unsigned char)at[-1]) || at[-1] == '_')) ||
		    !skip_conversions(&rest))
			continue;
		if (*rest == '\\' && rest[1] != 'n')
			return;
		/* The label takes in the character before it, so that it is not found in a longer
		 * one. */
		at -= at > print;
		carried->look = LOOK_BARE;
		carried->before = xstrndup(at, value - at);
		carried->after = xstrndup(rest, strcspn(rest, "%\\"));
		return;
	}
}

static void choose_for_tracepoint(struct event_layout *begin)
{
	const char *intro = "\nprint fmt: \"";
	const char *start = strstr(begin->event->format, intro);
	char *print AUTO_FREE = NULL;

	if (!start)
		return;
	start += strlen(intro);
	print = xstrndup(start, (strstr(start, "\", ") ?: start) - start);
	for (size_t i = 0; i < begin->nr_carried; i++) {
		const struct tracepoint_field *field =
			&begin->tracepoint->fields[begin->carried[i].index];

		if (field->type <= VALUE_HEX)
			find_in_format(print, field->name, &begin->carried[i]);
	}
}

void carried_choose_looks(struct event_layout *begin)
{
	if (begin->tracepoint)
		choose_for_tracepoint(begin);
}

void carried_memory_free(struct carried_memory *memory)
{
	buf_free(&memory->values);
	buf_free(&memory->raw);
	buf_free(&memory->text);
}

/* Strings are blanked out first: they are the traced program's, and could pass for a label. */
static void print_without_strings(const struct event_layout *begin, const struct record *record,
				  const struct value *args, struct carried_memory *memory)
{
	memory->raw.len = 0;
	buf_add(&memory->raw, record->raw, record->raw_size);
	for (size_t i = 0; i < begin->nr_args; i++)
		if (args[i].type == VALUE_STR && value_is_known(&args[i]) && args[i].len)
			memset(memory->raw.data + (args[i].bytes - (const char *)record->raw), '?',
			       args[i].len);
	tracepoint_text(begin->tracepoint, memory->raw.data, memory->raw.len, &memory->text);
}

static void find_in_text(const struct carried_arg *carried, const char *text, struct value *value)
{
	const char *start = strstr(text, carried->before);
	const char *end;

	if (!start)
		return;
	start += strlen(carried->before);
	end = *carried->after ? strstr(start, carried->after) : strchrnul(start, '\n');
	if (end)
		*value = (struct value){ .type = VALUE_STR, .len = end - start, .bytes = start };
}

const struct value *carried_values(const struct event_layout *begin, const struct record *record,
				   const struct value *args, struct carried_memory *memory)
{
	struct value *values =
		(void *)buf_room(&memory->values, begin->nr_carried * sizeof(*values));
	const char *text = NULL;

	for (size_t i = 0; i < begin->nr_carried; i++) {
		values[i] = args[begin->carried[i].index];
		if (begin->carried[i].look != LOOK_BARE || values[i].state != VALUE_OK)
			continue;
		if (!text) {
			memory->text.len = 0;
			print_without_strings(begin, record, args, memory);
			text = buf_string(&memory->text);
		}
		find_in_text(&begin->carried[i], text, &values[i]);
	}
	return values;
}
