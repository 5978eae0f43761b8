/* SPDX-License-Identifier: MIT */
/* What a table knows of some events and their values. Summaries merge exactly, in any order. */
#pragma once

#include "base/exact_sum.h"
#include "model/value.h"

/* A result: wide enough for any sum. A zeroed one stands for none. */
struct amount {
	enum {
		AMOUNT_NONE,
		AMOUNT_WHOLE,
		AMOUNT_REAL,
	} kind;
	double real;
	__int128 whole;
};

static inline struct amount whole_amount(__int128 whole)
{
	return (struct amount){ AMOUNT_WHOLE, .whole = whole };
}

static inline struct amount real_amount(double real)
{
	return (struct amount){ AMOUNT_REAL, .real = real };
}

static inline double amount_as_real(struct amount amount)
{
	return amount.kind == AMOUNT_WHOLE ? (double)amount.whole : amount.real;
}

/* None is the least. */
int amount_compare(struct amount left, struct amount right);
/* With all its digits. It must not be none. */
void amount_format(struct amount amount, struct buf *out);

struct __attribute__((packed, aligned(4))) bucket {
	int32_t index; /* from bt_bucket() */
	uint64_t count;
};

/* A zeroed one is empty. */
struct summary {
	uint64_t count;	    /* of events */
	uint64_t nr_values; /* those of them that had a value */
	__int128 sum;	    /* of the integers */
	long double min;    /* these hold any integer of 64 bits, and any double */
	long double max;
	struct exact_sum *real_sum; /* NULL while all values are integers */
	struct bucket *buckets;	    /* by rising index; none is empty */
	size_t nr_buckets;
};

/* Whether it is a finite number. */
bool value_can_be_summed(const struct value *value);

/* Counts an event, and returns whether its value could be summed. Percentiles need the buckets. */
bool summary_add(struct summary *summary, const struct value *value, bool with_buckets);
void summary_merge(struct summary *summary, const struct summary *more);
void summary_free(struct summary *summary);

/* These are none for a summary without values, but for the sum of no events at all. */
struct amount summary_sum(const struct summary *summary);
struct amount summary_mean(const struct summary *summary, bool truncated);
/* The least value that `permille` thousandths of all do not exceed. 0 and 1000 are exact. */
struct amount summary_percentile(const struct summary *summary, unsigned int permille);

/* The values of one sign and binary exponent, or zero. Neighbours differ by 1 in `index`. */
struct octave {
	int index;
	uint64_t count;
};

int octave_of_power(int exponent);
/* Iterates over those that are not empty, rising, from *position = 0. */
bool summary_next_octave(const struct summary *summary, size_t *position, struct octave *octave);
/* The least and the greatest number that an octave can hold, and the least that is above it. */
struct amount octave_first(int index, bool is_real);
struct amount octave_last(int index, bool is_real);
struct amount octave_limit(int index, bool is_real);
