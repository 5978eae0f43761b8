/* SPDX-License-Identifier: MIT */
/* A growing byte buffer, with number formatting that avoids printf. A zeroed one is empty. */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "base/digits.h"

/* This much is allocated past the capacity, so that short texts can be copied in whole blocks. */
#define BUF_BLOCK 32

struct buf {
	char *data;
	size_t len;
	size_t capacity;
};

void buf_free(struct buf *buf);
RARE void buf_grow(struct buf *buf, size_t extra);

/* Makes room for `extra` bytes and returns where they go; the caller then adds to `len`. */
static inline char *buf_room(struct buf *buf, size_t extra)
{
	if (buf->capacity - buf->len <= extra)
		buf_grow(buf, extra);
	return buf->data + buf->len;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t len)
{
	if (len)
		memcpy(buf_room(buf, len), bytes, len);
	buf->len += len;
}

/* Takes in what was written into the room, up to `end`. */
static inline void buf_take(struct buf *buf, const char *end)
{
	buf->len = end - buf->data;
}

/* Writes a text into a buffer's room, and returns the end. It saves the call to memcpy(). */
static inline char *put_buf(char *at, struct buf text)
{
	for (size_t done = 0; done < text.len; done += BUF_BLOCK)
		memcpy(at + done, text.data + done, BUF_BLOCK);
	return at + text.len;
}

/* For texts that are prepared once and added to every line. */
static inline void buf_append(struct buf *buf, const struct buf *other)
{
	struct buf text = *other;
	char *at = buf_room(buf, text.len);

	buf->len += text.len;
	put_buf(at, text);
}

static inline void buf_char(struct buf *buf, char c)
{
	*buf_room(buf, 1) = c;
	buf->len++;
}

static inline void buf_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_fill(struct buf *buf, char c, size_t count)
{
	memset(buf_room(buf, count), c, count);
	buf->len += count;
}

/* The contents as a C string, valid until the next change. */
static inline char *buf_string(struct buf *buf)
{
	*buf_room(buf, 1) = '\0';
	return buf->data;
}

/* Decimal, right-aligned in at least `width` columns of `fill`. */
static inline void buf_u64_padded(struct buf *buf, uint64_t value, size_t width, char fill)
{
	buf_take(buf, put_decimal(buf_room(buf, width + DIGITS_ROOM), value, width, fill));
}

static inline void buf_u64(struct buf *buf, uint64_t value)
{
	buf_take(buf, put_u64(buf_room(buf, DIGITS_ROOM), value));
}

static inline void buf_i64(struct buf *buf, int64_t value)
{
	buf_take(buf, put_i64(buf_room(buf, 1 + DIGITS_ROOM), value));
}

/* Lower case, with no prefix. `width` is at most 16. */
static inline void buf_hex_padded(struct buf *buf, uint64_t value, size_t width, char fill)
{
	buf_take(buf, put_hex(buf_room(buf, width + DIGITS_ROOM), value, width, fill));
}

static inline void buf_hex(struct buf *buf, uint64_t value)
{
	buf_hex_padded(buf, value, 0, '0');
}

/* Quicker than "%.*f", with the same result. Only for use in the C locale. */
void buf_fixed(struct buf *buf, double value, int decimals);
/* LEB128, as cursor_varint() reads it. */
void buf_varint(struct buf *buf, uint64_t value);

/* These pad what was added since `start` with spaces, to at least `width` bytes. */
void buf_align_right(struct buf *buf, size_t start, size_t width);
void buf_align_left(struct buf *buf, size_t start, size_t width);

void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
