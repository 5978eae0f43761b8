/* SPDX-License-Identifier: MIT */
/*
 * Writes numbers eight digits at a time, as one word with the first digit in its lowest byte. Each
 * function pads on the left to `width`, and returns the end. It needs `width` + DIGITS_ROOM bytes.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/macros.h"

#define WORD_DIGITS 8
#define WORD_DECIMAL_LIMIT 100000000
#define DIGITS_ROOM (20 + WORD_DIGITS)
#define EACH_BYTE (UINT64_MAX / 0xff)

/* Halves the number three times. A multiplication and a shift divide all its parts at once. */
static inline uint64_t spread_decimal(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

/* The digits from 10 on are moved up, so that adding '0' makes letters of them. */
static inline uint64_t spread_hex(uint32_t value)
{
	uint64_t word = value;

	word = (word | word << 16) & 0x0000ffff0000ffff;
	word = (word | word << 8) & 0x00ff00ff00ff00ff;
	word = (word | word << 4) & EACH_BYTE * 0x0f;
	word += ((word + EACH_BYTE * 6) >> 4 & EACH_BYTE) * ('a' - '0' - 10);
	return __builtin_bswap64(word);
}

/* `width` is at most WORD_DIGITS. */
static inline char *put_word(char *at, uint64_t digits, size_t width, char fill)
{
	size_t zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
	size_t dropped = MIN(zeros, WORD_DIGITS - MAX(width, 1));
	uint64_t leading = (UINT64_C(1) << 8 * zeros) - 1;
	uint64_t text = (digits + EACH_BYTE * '0') ^ (leading & EACH_BYTE * (fill ^ '0'));

	text >>= 8 * dropped;
	memcpy(at, &text, sizeof(text));
	return at + WORD_DIGITS - dropped;
}

/* The last `count` digits, at most WORD_DIGITS, of a number below WORD_DECIMAL_LIMIT. */
static inline char *put_digits(char *at, uint32_t value, size_t count)
{
	uint64_t text = (spread_decimal(value) + EACH_BYTE * '0') >> 8 * (WORD_DIGITS - count);

	memcpy(at, &text, sizeof(text));
	return at + count;
}

char *put_long_decimal(char *at, uint64_t value, size_t width, char fill);

static ALWAYS_INLINE char *put_decimal(char *at, uint64_t value, size_t width, char fill)
{
	if (value >= WORD_DECIMAL_LIMIT || width > WORD_DIGITS)
		return put_long_decimal(at, value, width, fill);
	return put_word(at, spread_decimal(value), width, fill);
}

static ALWAYS_INLINE char *put_u64(char *at, uint64_t value)
{
	if (value >= 10)
		return put_decimal(at, value, 0, '0');
	*at = '0' + value;
	return at + 1;
}

/* Needs a byte more, for the sign. */
static ALWAYS_INLINE char *put_i64(char *at, int64_t value)
{
	if (value < 0)
		*at++ = '-';
	return put_u64(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* In lower case. `width` is at most 16. */
static ALWAYS_INLINE char *put_hex(char *at, uint64_t value, size_t width, char fill)
{
	size_t high_width = MAX(width, WORD_DIGITS) - WORD_DIGITS;

	if (value <= UINT32_MAX) {
		memset(at, fill, WORD_DIGITS);
		return put_word(at + high_width, spread_hex(value), width - high_width, fill);
	}
	at = put_word(at, spread_hex(value >> 32), high_width, fill);
	return put_word(at, spread_hex(value), WORD_DIGITS, '0');
}
