// SPDX-License-Identifier: MIT
#include "stages/histogram.h"

#include "base/macros.h"

#define STEPS (1U << HISTOGRAM_STEP_BITS)

/* A bucket is a value's leading bits, and the number of bits that were shifted out. */
static size_t bucket_of(uint64_t value)
{
	unsigned int shift = octave_of(value >> (HISTOGRAM_STEP_BITS + 1));

	return shift * STEPS + (value >> shift);
}

static uint64_t middle_of(size_t bucket)
{
	unsigned int shift = bucket < 2 * STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->count++;
	histogram->sum += value;
	histogram->octaves[octave_of(value)]++;
	histogram->buckets[bucket_of(value)]++;
}

uint64_t histogram_mean(const struct histogram *histogram)
{
	return histogram->sum / histogram->count;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int permille)
{
	uint64_t rank = ((unsigned __int128)histogram->count * permille + 999) / 1000;
	size_t bucket = 0;

	if (rank <= 1)
		return histogram->min;
	if (rank >= histogram->count)
		return histogram->max;
	for (; rank > histogram->buckets[bucket]; bucket++)
		rank -= histogram->buckets[bucket];
	return MIN(MAX(middle_of(bucket), histogram->min), histogram->max);
}
