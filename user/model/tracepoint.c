// SPDX-License-Identifier: MIT
#include "model/tracepoint.h"

#include "base/cursor.h"

static ALWAYS_INLINE struct cursor bytes_at(const void *raw, size_t size, size_t offset, size_t len)
{
	struct cursor record = cursor_over(raw, size);

	cursor_take(&record, offset);
	return cursor_slice(&record, len);
}

static ALWAYS_INLINE struct cursor field_bytes(const struct tracepoint_field *field,
					       const void *raw, size_t size)
{
	/* An array with no size runs to the end of the record. */
	size_t len = field->size ?: size - MIN(field->offset, size);
	struct cursor bytes = bytes_at(raw, size, field->offset, len);
	size_t base = field->storage == FIELD_REL_LOC ? field->offset + field->size : 0;
	uint32_t place;

	if (field->storage == FIELD_INLINE || bytes.failed)
		return bytes;
	place = cursor_u32(&bytes);
	return bytes_at(raw, size, base + (place & 0xffff), place >> 16);
}

struct value tracepoint_value(const struct tracepoint_field *field, const void *raw, size_t size)
{
	struct cursor bytes = field_bytes(field, raw, size);
	struct value value = { .type = field->type };

	if (bytes.failed) {
		value.state = VALUE_UNREADABLE;
	} else if (field->type == VALUE_STR || field->type == VALUE_BYTES) {
		value.bytes = (const char *)bytes.at;
		value.len = bytes.left;
		if (field->type == VALUE_STR && value.bytes)
			value.len = strnlen(value.bytes, value.len);
	} else {
		unsigned int unused_bits = (64 - 8 * field->size) % 64;

		value.u = cursor_uint(&bytes, field->size);
		if (field->type == VALUE_INT)
			value.i = (int64_t)(value.u << unused_bits) >> unused_bits;
	}
	return value;
}

void tracepoint_values(const struct tracepoint *tracepoint, const void *raw, size_t size,
		       struct value *values)
{
	for (size_t i = 0; i < tracepoint->nr_fields; i++)
		values[i] = tracepoint_value(&tracepoint->fields[i], raw, size);
}

bool tracepoint_fits(const struct tracepoint *tracepoint, const void *raw, size_t size)
{
	for (size_t i = 0; i < tracepoint->nr_fields; i++)
		if (field_bytes(&tracepoint->fields[i], raw, size).failed)
			return false;
	return true;
}

struct stream_field tracepoint_describe(const struct tracepoint_field *field)
{
	return (struct stream_field){ field->name, field->type,
				      field->type <= VALUE_HEX ? field->size : 0 };
}
