// SPDX-License-Identifier: MIT
#include "base/buf.h"

#include <stdio.h>

#include "base/mem.h"

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf_grow(struct buf *buf, size_t extra)
{
	buf->capacity = MAX(buf->capacity * 2, buf->len + extra + 64);
	buf->data = xreallocarray(buf->data, buf->capacity + BUF_BLOCK, 1);
}

void buf_varint(struct buf *buf, uint64_t value)
{
	char *at = buf_room(buf, 10);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	buf_take(buf, at);
}

void buf_align_right(struct buf *buf, size_t start, size_t width)
{
	size_t len = buf->len - start;

	if (len >= width)
		return;
	buf_room(buf, width - len);
	memmove(buf->data + start + width - len, buf->data + start, len);
	memset(buf->data + start, ' ', width - len);
	buf->len = start + width;
}

void buf_align_left(struct buf *buf, size_t start, size_t width)
{
	if (buf->len < start + width)
		buf_fill(buf, ' ', start + width - buf->len);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
	char *at = buf_room(buf, 64);
	size_t room = buf->capacity - buf->len;
	va_list again;
	int len;

	va_copy(again, args);
	len = vsnprintf(at, room, format, args);
	if (len > 0 && (size_t)len >= room)
		vsnprintf(buf_room(buf, len + 1), len + 1, format, again);
	va_end(again);
	buf->len += MAX(len, 0);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, args);
	va_end(args);
}
