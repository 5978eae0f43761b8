// SPDX-License-Identifier: MIT
#include "base/protobuf.h"

#include <endian.h>

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_LENGTH = 2,
};

static void add_tag(struct buf *out, unsigned int field, enum wire_type type)
{
	buf_varint(out, field << 3 | type);
}

void proto_uint(struct buf *out, unsigned int field, uint64_t value)
{
	add_tag(out, field, WIRE_VARINT);
	buf_varint(out, value);
}

void proto_fixed64(struct buf *out, unsigned int field, uint64_t value)
{
	add_tag(out, field, WIRE_FIXED64);
	value = htole64(value);
	buf_add(out, &value, sizeof(value));
}

void proto_double(struct buf *out, unsigned int field, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	proto_fixed64(out, field, bits);
}

void proto_bytes(struct buf *out, unsigned int field, const void *bytes, size_t len)
{
	add_tag(out, field, WIRE_LENGTH);
	buf_varint(out, len);
	buf_add(out, bytes, len);
}

/* One byte is set aside for the length, which is enough for most. */
size_t proto_open(struct buf *out, unsigned int field)
{
	add_tag(out, field, WIRE_LENGTH);
	buf_char(out, 0);
	return out->len;
}

void proto_close(struct buf *out, size_t opened)
{
	size_t len = out->len - opened, more = 0;
	char *at;

	for (size_t rest = len >> 7; rest; rest >>= 7)
		more++;
	if (more)
		buf_align_right(out, opened, len + more);
	for (at = out->data + opened - 1; more; more--, len >>= 7)
		*at++ = (char)(len | 0x80);
	*at = (char)len;
}
