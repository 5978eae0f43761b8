/* SPDX-License-Identifier: MIT */
/* An argument of a probe, or a field of a tracepoint. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

#define MAX_PROBE_ARGS 12
#define IPV6_SIZE 16

enum value_type {
	VALUE_INT,
	VALUE_UINT,
	VALUE_HEX,
	VALUE_FLOAT, /* was 4 bytes wide, and is printed to that precision */
	VALUE_DOUBLE,
	VALUE_STR,
	VALUE_BYTES,
	VALUE_ANY = 15, /* of a field in a file that does not say; never of a value */
};

enum value_state {
	VALUE_OK,
	VALUE_CUT, /* the start of a longer string */
	VALUE_NULL,
	VALUE_UNREADABLE,
	VALUE_ABSENT, /* this site of the probe has no such argument */
};

struct value {
	enum value_type type : 8;
	enum value_state state : 8;
	uint32_t len; /* of `bytes`, which have no NUL after them */
	union {
		int64_t i;
		uint64_t u;
		double f;
		const char *bytes;
	};
};

static inline bool value_is_known(const struct value *value)
{
	return value->state == VALUE_OK || value->state == VALUE_CUT;
}

/* How many bytes a copy of it needs beside the struct. */
static inline size_t value_bytes_held(const struct value *value)
{
	bool has_bytes = value->type == VALUE_STR || value->type == VALUE_BYTES;

	return has_bytes && value_is_known(value) ? value->len : 0;
}

/*
 * Appends the value with no quotes or escapes: hex after 0x, bytes as pairs of hex digits, floats
 * with the fewest digits that read back the same, "NULL", or "?" for one that is not known.
 */
void value_format(const struct value *value, struct buf *out);
