/* SPDX-License-Identifier: MIT */
/*
 * An enum or a network address is a number, or bytes, wherever it is stored, compared or used as a
 * key. Only its field knows better, and it becomes text as it is printed.
 */
#pragma once

#include "model/event.h"

#define SHOWN_ROOM 46

static inline enum field_look arg_look(enum arg_type type)
{
	static const enum field_look looks[] = { [ARG_BIG_ENDIAN] = LOOK_SWAPPED,
						 [ARG_IPV4] = LOOK_IPV4,
						 [ARG_IPV6] = LOOK_IPV6,
						 [ARG_WORDS] = LOOK_WORDS };

	return looks[type];
}

/* Whether field_shown() may change its values. Such text needs no quotes. */
static inline bool field_is_spelt(const struct stream_field *field)
{
	return field->enumeration || field->look == LOOK_IPV4 || field->look == LOOK_IPV6;
}

/* The value itself, or a string that lasts as long as the field and `room`. */
struct value field_shown(const struct stream_field *field, const struct value *value,
			 char room[SHOWN_ROOM]);
