/* SPDX-License-Identifier: MIT */
/* Percentiles to within 0.4%, in a fixed amount of memory. A zeroed histogram is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each power of two is cut into this many buckets. */
#define HISTOGRAM_STEP_BITS 7
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS)

/* Octave 0 holds the value 0, and octave N the values of N bits. */
#define HISTOGRAM_OCTAVES 65

struct histogram {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	unsigned __int128 sum;
	uint64_t octaves[HISTOGRAM_OCTAVES];
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* These need a histogram that is not empty. */
uint64_t histogram_mean(const struct histogram *histogram);
/* The least value that `permille` thousandths of all do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int permille);

static inline unsigned int octave_of(uint64_t value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

static inline uint64_t octave_start(unsigned int octave)
{
	return octave == HISTOGRAM_OCTAVES ? UINT64_MAX : octave ? UINT64_C(1) << (octave - 1) : 0;
}
