// SPDX-License-Identifier: MIT
#include "stages/retype.h"

/* An integer's `len` is its width in bytes, if that is known. */
static void convert_integer(struct value *value, const struct event_arg *arg)
{
	unsigned int size = value->len && value->len <= 8 ? value->len : 8;
	unsigned int unused_bits;

	value->len = arg->size ? MIN(arg->size, size) : size;
	unused_bits = 64 - 8 * value->len;
	value->u <<= unused_bits;
	if (arg->type == ARG_INT)
		value->i >>= unused_bits;
	else
		value->u >>= unused_bits;
}

bool retype_value(struct value *value, const struct event_arg *arg)
{
	bool was_integer = value->type <= VALUE_HEX;
	bool was_text = value->type == VALUE_STR || value->type == VALUE_BYTES;
	bool has_content = value_is_known(value);

	switch (arg->type) {
	case ARG_INT:
	case ARG_UINT:
	case ARG_HEX:
		convert_integer(value, arg);
		value->type = arg->type == ARG_INT    ? VALUE_INT
			      : arg->type == ARG_UINT ? VALUE_UINT
						      : VALUE_HEX;
		return was_integer || !has_content;
	case ARG_STR:
	case ARG_BYTES:
		value->type = arg->type == ARG_STR ? VALUE_STR : VALUE_BYTES;
		if (arg->length && arg->length <= value->len && has_content) {
			value->len = arg->length;
			value->state = VALUE_OK;
		}
		return was_text || !has_content;
	case ARG_FLOAT:
		return (!was_integer && !was_text) || !has_content;
	default:
		return true;
	}
}

bool retype_field(struct stream_field *field, const struct event_arg *arg)
{
	struct value example = { .type = field->type };

	if (!retype_value(&example, arg))
		return false;
	field->type = example.type;
	field->width = arg->size ?: field->width;
	return true;
}
