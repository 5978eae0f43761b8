/* SPDX-License-Identifier: MIT */
/*
 * Reads untrusted little-endian bytes. A read past the end gives zeros and sets `failed`, which
 * stays set, so a parser reads a whole structure and checks once.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");

#define MAX_VARINT_SIZE 10

struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){ .at = data, .left = size };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

/* The next `size` bytes, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, size_t size)
{
	const uint8_t *start = cursor->at;

	if (size > cursor->left) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return start;
}

/* A cursor over the next `size` bytes; it has failed if they are not there. */
static inline struct cursor cursor_slice(struct cursor *cursor, size_t size)
{
	const uint8_t *start = cursor->at;

	cursor_take(cursor, size);
	return (struct cursor){ start, cursor->failed ? 0 : size, cursor->failed };
}

/* An unsigned number of at most 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	uint64_t value = 0;

	if (!bytes)
		return 0;
	/* Where `size` is not a constant, this saves a call for the usual ones. */
	if (size == sizeof(uint64_t))
		memcpy(&value, bytes, sizeof(uint64_t));
	else if (size == sizeof(uint32_t))
		memcpy(&value, bytes, sizeof(uint32_t));
	else
		memcpy(&value, bytes, size);
	return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_uint(cursor, 8);
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	if (cursor->left && *cursor->at < 0x80)
		return cursor_u8(cursor);
	for (size_t i = 0; i < cursor->left && i < MAX_VARINT_SIZE; i++) {
		value |= (uint64_t)(cursor->at[i] & 0x7f) << 7 * i;
		if (cursor->at[i] < 0x80) {
			cursor_take(cursor, i + 1);
			return value;
		}
	}
	cursor_fail(cursor);
	return 0;
}

/* A NUL-terminated string, in place; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t len = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *text = cursor_take(cursor, len + 1);

	return text ? text : "";
}
