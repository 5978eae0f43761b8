// SPDX-License-Identifier: MIT
#include "stages/tables/text_shape.h"

#include <ctype.h>
#include <stdbool.h>

struct text {
	const unsigned char *bytes;
	size_t len;
};

/* 0 outside the text, which is also where the position before the first wraps to. */
static int at(struct text text, size_t i)
{
	return i < text.len ? text.bytes[i] : 0;
}

/* The $1 of a prepared statement is a word. */
static bool is_of_word(int c)
{
	return isalnum(c) || c == '_' || c == '$' || c >= 0x80;
}

static size_t skip(struct text text, size_t i, int (*is_skipped)(int))
{
	while (is_skipped(at(text, i)))
		i++;
	return i;
}

/* A quote inside is doubled, or has a backslash before it. The closing one may have been cut. */
static size_t end_of_quoted(struct text text, size_t i)
{
	for (i++; i < text.len; i++) {
		int next = at(text, i + 1);
		/* Standard SQL has no escapes, so 'C:\' ends there if nothing else could end it. */
		bool escapes = at(text, i) == '\\' &&
			       (next != '\'' || memchr(text.bytes + i + 2, '\'', text.len - i - 2));

		if (escapes || (at(text, i) == '\'' && next == '\''))
			i++;
		else if (at(text, i) == '\'')
			return i + 1;
	}
	return text.len;
}

static size_t end_of_digits(struct text text, size_t i)
{
	size_t exponent;

	if (at(text, i) == '0' && tolower(at(text, i + 1)) == 'x' && isxdigit(at(text, i + 2)))
		return skip(text, i + 2, isxdigit);
	i = skip(text, i, isdigit);
	if (at(text, i) == '.' && isdigit(at(text, i + 1)))
		i = skip(text, i + 1, isdigit);
	exponent = i + 1 + (at(text, i + 1) == '-' || at(text, i + 1) == '+');
	if (tolower(at(text, i)) == 'e' && isdigit(at(text, exponent)))
		i = skip(text, exponent, isdigit);
	return i;
}

/* Not one that subtracts or joins, as in `a-1`, `a - 1` and `(a)-1`. */
static bool is_sign(struct text text, size_t i)
{
	int before = at(text, i - 1);

	return at(text, i) == '-' && !is_of_word(before) && before != ')' && before != '\'' &&
	       before != '-';
}

/* Returns `start` if no constant starts there. */
static size_t end_of_constant(struct text text, size_t start)
{
	size_t i = start + is_sign(text, start);

	if (at(text, start) == '\'')
		return end_of_quoted(text, start);
	if (!isdigit(at(text, i)) || is_of_word(at(text, i - 1)))
		return start;
	i = end_of_digits(text, i);
	return is_of_word(at(text, i)) ? start : i;
}

static size_t end_of_list(struct text text, size_t end)
{
	for (;;) {
		size_t comma = skip(text, end, isspace);
		size_t next = skip(text, comma + 1, isspace);
		size_t further = at(text, comma) == ',' ? end_of_constant(text, next) : next;

		if (further == next)
			return end;
		end = further;
	}
}

void text_shape(const char *bytes, size_t len, struct buf *out)
{
	struct text text = { (const unsigned char *)bytes, len };

	for (size_t i = 0; i < len;) {
		size_t end = end_of_constant(text, i);

		if (end == i) {
			buf_char(out, bytes[i++]);
		} else {
			buf_char(out, '?');
			i = end_of_list(text, end);
		}
	}
}
