/* SPDX-License-Identifier: MIT */
/* The layout of a kernel tracepoint's records. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "model/schema.h"

#define MAX_RECORD_SIZE 65536

enum field_storage {
	FIELD_INLINE,
	FIELD_DATA_LOC, /* 32 bits: length << 16 | offset from the start of the record */
	FIELD_REL_LOC,	/* the same, from the end of the field */
};

struct tracepoint_field {
	const char *name;
	const char *c_type;   /* such as "const char *" */
	enum value_type type; /* pointers are HEX, arrays of char STR, and other arrays BYTES */
	enum field_storage storage;
	uint32_t offset;
	uint32_t size;
	bool is_array;
	uint32_t elements; /* of an inline array; 0 if it runs to the end of the record */
};

struct tracepoint {
	uint32_t id;
	struct tracepoint_field *fields; /* without the common_ ones */
	size_t nr_fields;
	/* For %ps and %pS. May be set before the first text is asked for; borrowed. */
	const struct kernel_names *kernel_names;

	char *print; /* the print format, until the first text is asked for */
	struct tracepoint_printer *printer;
	struct tracepoint_shortcut *shortcut;
};

struct stream_field tracepoint_describe(const struct tracepoint_field *field);

/* Fills one value for each field; strings point into `raw`. What lies outside is unreadable. */
void tracepoint_values(const struct tracepoint *tracepoint, const void *raw, size_t size,
		       struct value *values);

struct value tracepoint_value(const struct tracepoint_field *field, const void *raw, size_t size);

/* Whether no field lies outside. */
bool tracepoint_fits(const struct tracepoint *tracepoint, const void *raw, size_t size);

/* Whether the print format in a tracepoint's format file names addresses. `format` may be NULL. */
static inline bool format_names_addresses(const char *format)
{
	return format && strcasestr(format, "%ps");
}
