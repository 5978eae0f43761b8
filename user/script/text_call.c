// SPDX-License-Identifier: MIT
#include "script/text_call.h"

#include "base/escape.h"
#include "model/constants.h"
#include "model/look.h"
#include "model/words.h"

void text_value(const struct value *value, enum field_look look, struct buf *out)
{
	if (value->type != VALUE_STR || !value_is_known(value)) {
		value_format(value, out);
	} else if (look == LOOK_WORDS) {
		buf_char(out, '[');
		words_list(value, escape_quoted, ", ", out);
		buf_char(out, ']');
	} else {
		escape_quoted(out, value->bytes, value->len);
	}
	if (value->state == VALUE_CUT)
		buf_str(out, "...");
}

static void add_arg(const struct stream_field *field, const struct value *value, struct buf *out)
{
	bool is_number = value->state == VALUE_OK && value->type <= VALUE_HEX;
	uint64_t bits = field->width == sizeof(int) ? (uint32_t)value->u : value->u;

	if (is_number && field->constants) {
		constants_format(field->constants, field->constants->flags ? bits : value->u, out);
	} else if (!is_number || field->look != LOOK_REGISTER) {
		text_value(value, field->look, out);
	} else if (bits) {
		buf_str(out, "0x");
		buf_hex(out, bits);
	} else {
		buf_str(out, field->is_pointer ? "NULL" : "0");
	}
}

/* Only an open that may make a file has a mode. */
static bool is_idle_mode(const struct record *record, size_t index)
{
	const struct stream_field *field = &record->event->fields[index];
	uint64_t create, temporary;

	return index && field->constants && field->constants->is_octal && field[-1].constants &&
	       constants_value(field[-1].constants, "O_CREAT", &create) &&
	       constants_value(field[-1].constants, "O_TMPFILE", &temporary) &&
	       !(record->args[index - 1].u & create) &&
	       (record->args[index - 1].u & temporary) != temporary;
}

static void add_result(const struct stream_field *fields, const struct value *values,
		       struct buf *out)
{
	char room[SHOWN_ROOM];
	struct value error = field_shown(&fields[1], &values[1], room);

	if (error.state != VALUE_OK)
		return add_arg(fields, values, out);
	buf_str(out, values->state == VALUE_OK ? "-1 " : "? ");
	value_format(&error, out);
}

void text_call(const struct record *record, struct buf *out)
{
	const struct stream_event *event = record->event;
	const char *name = strchr(event->name, ':') + 1;
	size_t nr_args = event->nr_fields - 1;

	/* Of the two that follow the arguments, errno is the last field to have names. */
	while (!event->fields[nr_args].enumeration)
		nr_args--;
	nr_args--;
	escape_text(out, name, strlen(name));
	buf_char(out, '(');
	for (size_t i = 0; i < nr_args && !is_idle_mode(record, i); i++) {
		buf_str(out, i ? ", " : "");
		add_arg(&event->fields[i], &record->args[i], out);
	}
	buf_str(out, ") = ");
	add_result(event->fields + nr_args, record->args + nr_args, out);
}
