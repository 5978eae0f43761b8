/* SPDX-License-Identifier: MIT */
/* How an argument is read at one site: an operand, and the loads that lead on from it. */
#pragma once

#include "model/operand.h"
#include "model/value.h"

#define MAX_STEPS 8

/*
 * Each step adds its offset to a pointer, which must not be NULL. All but the last then load the
 * next pointer; the last loads `size` bytes or, if that is 0, leaves the address.
 */
struct fetch {
	struct operand start;
	int64_t offsets[MAX_STEPS];
	uint8_t nr_steps;
	uint8_t size;
	/*
	 * The value is so many bits of the result, from bit `shift` up; all of it if `bits` is
	 * 0.
	 */
	uint8_t shift;
	uint8_t bits;
	bool is_signed;
	bool is_swapped; /* its bytes are in network order */
};

struct site_arg {
	enum value_type type;
	bool is_absent;
	struct fetch value; /* for a string or bytes, their address */
	bool has_length;
	struct fetch length;
};

static inline struct fetch fetch_constant(int64_t value)
{
	return (struct fetch){ .start = { .kind = OPERAND_CONSTANT,
					  .size = 8,
					  .base = REGISTER_NONE,
					  .index = REGISTER_NONE,
					  .offset = value } };
}
