// SPDX-License-Identifier: MIT
#include "base/digits.h"

char *put_long_decimal(char *at, uint64_t value, size_t width, char fill)
{
	size_t high_width = MAX(width, WORD_DIGITS) - WORD_DIGITS;

	if (value < WORD_DECIMAL_LIMIT) {
		memset(at, fill, high_width);
		return put_decimal(at + high_width, value, width - high_width, fill);
	}
	at = put_decimal(at, value / WORD_DECIMAL_LIMIT, high_width, fill);
	return put_digits(at, value % WORD_DECIMAL_LIMIT, WORD_DIGITS);
}
