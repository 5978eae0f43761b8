// SPDX-License-Identifier: MIT
#include "stages/spans/as_printed.h"

#include <ctype.h>

#include "base/mem.h"
#include "model/field.h"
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
static void find_in_format(const char *print, const char *name, struct printed_place *place)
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
		/* With the character before it, a label is not found in a longer one. */
		at -= at > print;
		place->before = xstrndup(at, value - at);
		place->after = xstrndup(rest, strcspn(rest, "%\\"));
		return;
	}
}

bool printed_place_find(struct printed_place *place, const struct stream_event *event, size_t index)
{
	const char *intro = "\nprint fmt: \"";
	const char *start = event->tracepoint ? strstr(event->format, intro) : NULL;
	char *print AUTO_FREE = NULL;

	if (!start || event->fields[index].type > VALUE_HEX)
		return false;
	start += strlen(intro);
	print = xstrndup(start, (strstr(start, "\", ") ?: start) - start);
	find_in_format(print, event->fields[index].name, place);
	return place->before;
}

void printed_place_free(struct printed_place *place)
{
	free(place->before);
	free(place->after);
}

/* Strings are blanked out first: they are the traced program's, and could pass for a label. */
void printed_text_make(struct printed_text *printed, const struct record *record)
{
	struct buf *raw = &printed->raw;

	raw->len = printed->text.len = 0;
	buf_add(raw, record->raw, record->raw_size);
	for (size_t i = 0; i < record->event->nr_fields; i++) {
		struct value value = record_field(record, i);

		if (value.type == VALUE_STR && value_is_known(&value) && value.len)
			memset(raw->data + (value.bytes - (const char *)record->raw), '?',
			       value.len);
	}
	tracepoint_text(record->event->tracepoint, raw->data, raw->len, &printed->text);
	buf_string(&printed->text);
}

void printed_text_free(struct printed_text *printed)
{
	buf_free(&printed->text);
	buf_free(&printed->raw);
}

void printed_text_pick(const struct printed_text *printed, const struct printed_place *place,
		       struct value *value)
{
	const char *start = strstr(printed->text.data, place->before);
	const char *end;

	if (!start)
		return;
	start += strlen(place->before);
	end = *place->after ? strstr(start, place->after) : strchrnul(start, '\n');
	if (end)
		*value = (struct value){ .type = VALUE_STR, .len = end - start, .bytes = start };
}
