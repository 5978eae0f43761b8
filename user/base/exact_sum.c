// SPDX-License-Identifier: MIT
#include "base/exact_sum.h"

#include <float.h>
#include <math.h>

#include "base/macros.h"

/* The least double is the lowest bit. */
#define FRACTION_BITS (DBL_MANT_DIG - DBL_MIN_EXP)

static void add_at(struct exact_sum *sum, int64_t number, unsigned int bit)
{
	__int128 carry = number * ((__int128)1 << bit % 64);

	for (size_t i = bit / 64; carry && i < ARRAY_SIZE(sum->words); i++) {
		carry += sum->words[i];
		sum->words[i] = carry;
		carry >>= 64;
	}
}

void exact_sum_add(struct exact_sum *sum, double number)
{
	int exponent;

	frexp(number, &exponent);
	exponent = MAX(exponent, DBL_MIN_EXP) - DBL_MANT_DIG;
	add_at(sum, (int64_t)ldexp(number, -exponent), exponent + FRACTION_BITS);
}

void exact_sum_add_whole(struct exact_sum *sum, __int128 number)
{
	add_at(sum, (uint32_t)number, FRACTION_BITS);
	add_at(sum, (uint32_t)(number >> 32), FRACTION_BITS + 32);
	add_at(sum, (int64_t)(number >> 64), FRACTION_BITS + 64);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *more)
{
	unsigned __int128 carry = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sum->words); i++) {
		carry += (unsigned __int128)sum->words[i] + more->words[i];
		sum->words[i] = carry;
		carry >>= 64;
	}
}

static double read_positive(const struct exact_sum *sum)
{
	size_t top = ARRAY_SIZE(sum->words) - 1;
	unsigned __int128 leading;

	while (top > 1 && !sum->words[top])
		top--;
	leading = (unsigned __int128)sum->words[top] << 64 | sum->words[top - 1];
	/* Any bit further down breaks a tie. */
	for (size_t i = 0; i + 1 < top; i++)
		leading |= !!sum->words[i];
	return ldexp((double)leading, (int)(top - 1) * 64 - FRACTION_BITS);
}

double exact_sum_read(const struct exact_sum *sum)
{
	struct exact_sum negated;

	if (!(sum->words[ARRAY_SIZE(sum->words) - 1] >> 63))
		return read_positive(sum);
	for (size_t i = 0; i < ARRAY_SIZE(sum->words); i++)
		negated.words[i] = ~sum->words[i];
	add_at(&negated, 1, 0);
	return -read_positive(&negated);
}
