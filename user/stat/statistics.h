/* SPDX-License-Identifier: MIT */
/* Means, errors and comparisons of repeated measurements. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A sample, kept by Welford's method. A zeroed one is empty. */
struct moments {
	uint64_t count;
	double mean;
	double squares; /* the sum of squared distances from the mean */
};

void moments_add(struct moments *sample, double value);
/* The sample with zeros added until it has `count` members. */
struct moments moments_padded(struct moments sample, uint64_t count);
struct moments moments_of(const double *values, size_t count);

/* Of the mean; 0 with fewer than two members. */
double standard_error(struct moments sample);
/* The same as a percentage of the mean; 0 if the mean is. */
double noise_percent(struct moments sample);

/* The t within which Student's distribution has 95% of its weight. */
double student_t_95(double degrees_of_freedom);
/* The same for the difference of two means that need not be equally noisy; 0 if neither is. */
double welch_t_95(struct moments one, struct moments other);

enum verdict {
	VERDICT_NONE, /* too few runs to tell */
	VERDICT_NOISE,
	VERDICT_LOWER,
	VERDICT_HIGHER,
};

/*
 * From one mean to another, with its 95% interval, in percent. All are NaN for a rise from 0, and
 * `high` is infinite if the baseline is so noisy that it may be 0.
 */
struct change {
	enum verdict verdict;
	double percent;
	double low;
	double high;
};

#define NO_CHANGE ((struct change){ VERDICT_NONE, NAN, NAN, NAN })

/* By Fieller's method, which allows for the noise of both. Neither mean may be negative. */
struct change change_between(struct moments baseline, struct moments sample);

/* Counts the values that lie far from the rest, and sets *worst to the index of the farthest. */
size_t count_outliers(const double *values, size_t count, size_t *worst);
