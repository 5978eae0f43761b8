// SPDX-License-Identifier: MIT
#include "base/buf.h"

#include <math.h>
#include <stdio.h>

#include "base/mem.h"

#define MAX_QUICK_DECIMALS 9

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

void buf_fixed(struct buf *buf, double value, int decimals)
{
	uint64_t scale = 1;
	double scaled, rounded;

	for (int i = 0; i < decimals && i < MAX_QUICK_DECIMALS; i++)
		scale *= 10;
	scaled = value * scale;
	rounded = rint(scaled);
	/* Below 1e12 the product is off by under 1e-4, which can matter only next to a tie. */
	if (decimals > MAX_QUICK_DECIMALS || signbit(value) ||
	    !(scaled < 1e12 && fabs(scaled - rounded) < 0.499)) {
		buf_printf(buf, "%.*f", decimals, value);
		return;
	}
	buf_u64(buf, (uint64_t)rounded / scale);
	if (decimals) {
		buf_char(buf, '.');
		buf_u64_padded(buf, (uint64_t)rounded % scale, decimals, '0');
	}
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
