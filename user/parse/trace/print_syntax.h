/* SPDX-License-Identifier: MIT */
/*
 * The part of C in which print formats are written. libtraceevent's parser crashes on some
 * malformed text, so text that is outside this part never reaches it.
 */
#pragma once

#include "model/tracepoint.h"

/* One printf conversion, such as %08llx. */
struct conversion {
	size_t len;
	bool is_plain; /* has no flag but 0, and no precision */
	char fill;
	unsigned int width;
	unsigned int size; /* of the integer, in bytes */
	char letter;
};

/* `text` starts with the percent sign. */
bool conversion_parse(const char *text, struct conversion *conversion);

/* The length of the expression that `text` starts with; 0 if it is not sound. */
size_t print_expression_length(const char *text, const struct tracepoint *tracepoint);

/* `print` is a quoted format and its arguments. */
bool print_format_is_sound(const char *print, const struct tracepoint *tracepoint);

/* Whether a field's type is words and stars; with `[]` after them unless it is inline. */
bool is_c_type(const char *text, bool is_inline);

/* Moves past a field's name, and returns that field; or NULL. */
const struct tracepoint_field *scan_field_name(const char **text,
					       const struct tracepoint *tracepoint);
