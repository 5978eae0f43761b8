// SPDX-License-Identifier: MIT
#include "stages/retype.h"

#include "model/look.h"

/* An integer's `len` is its width in bytes, if that is known. */
static void convert_integer(struct value *value, const struct event_arg *arg)
{
	unsigned int size = value->len && value->len <= 8 ? value->len : 8;
	unsigned int unused_bits;

	value->len = arg->size ? MIN(arg->size, size) : size;
	unused_bits = 64 - 8 * value->len;
	value->u = arg_is_swapped(arg) ? __builtin_bswap64(value->u) : value->u << unused_bits;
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
	case ARG_BIG_ENDIAN:
	case ARG_IPV4:
		convert_integer(value, arg);
		value->type = arg_value_type(arg->type);
		return was_integer || !has_content;
	case ARG_STR:
	case ARG_BYTES:
	case ARG_IPV6:
		value->type = arg_value_type(arg->type);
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

bool retype_field(struct stream_field *field, struct event_arg *arg)
{
	struct value example = { .type = field->type };

	/* Its bytes were put in order as it was recorded. */
	if (arg->type && (field->look == LOOK_SWAPPED || field->look == LOOK_IPV4)) {
		if (!arg_is_swapped(arg) || arg->size != field->width)
			return false;
		field->look = arg_look(arg->type);
		arg->type = ARG_AS_NOTED;
	}
	if (arg->type && (field->look == LOOK_IPV6 || arg_look(arg->type)))
		field->look = arg_look(arg->type);
	if (arg->type)
		field->enumeration = NULL;
	if (field->type == VALUE_ANY)
		return true;
	if (!retype_value(&example, arg))
		return false;
	field->type = example.type;
	field->width = arg->size ?: field->width;
	return true;
}
