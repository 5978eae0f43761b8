/* SPDX-License-Identifier: MIT */
/* A sum of doubles that is rounded only when it is read, so their order does not matter. */
#pragma once

#include <stdint.h>

/* Fixed point in two's complement, with room for 2^64 of the largest. A zeroed one is 0. */
struct exact_sum {
	uint64_t words[34]; /* least significant first */
};

/* The number must be finite. */
void exact_sum_add(struct exact_sum *sum, double number);
void exact_sum_add_whole(struct exact_sum *sum, __int128 number);
void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *more);
/* The nearest double. */
double exact_sum_read(const struct exact_sum *sum);
