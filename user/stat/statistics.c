// SPDX-License-Identifier: MIT
#include "stat/statistics.h"

#include <math.h>

#include "base/mem.h"

/* Iglewicz and Hoaglin's limit of 3.5 on the modified z-score, in median absolute deviations. */
#define OUTLIER_DEVIATIONS (3.5 / 0.6745)
/* Very steady runs have so small a deviation that a harmless wobble would pass that limit. */
#define OUTLIER_MIN_SHARE 0.1

void moments_add(struct moments *sample, double value)
{
	double distance = value - sample->mean;

	sample->mean += distance / ++sample->count;
	sample->squares += distance * (value - sample->mean);
}

struct moments moments_padded(struct moments sample, uint64_t count)
{
	if (count <= sample.count)
		return sample;

	double share = (double)sample.count / count;

	return (struct moments){
		.count = count,
		.mean = sample.mean * share,
		.squares = sample.squares + sample.mean * sample.mean * sample.count * (1 - share),
	};
}

struct moments moments_of(const double *values, size_t count)
{
	struct moments sample = { 0 };

	for (size_t i = 0; i < count; i++)
		moments_add(&sample, values[i]);
	return sample;
}

double standard_error(struct moments sample)
{
	return sample.count < 2 ? 0 : sqrt(sample.squares / (sample.count - 1) / sample.count);
}

double noise_percent(struct moments sample)
{
	return sample.mean ? 100 * standard_error(sample) / sample.mean : 0;
}

/*
 * With t = sqrt(freedom) * tan(angle), the density is proportional to cos(angle)^(freedom - 1),
 * which is smooth and has no long tail. This is its integral from 0, by Simpson's rule.
 */
static double weight_up_to(double angle, double freedom)
{
	const int steps = 64;
	double sum = 0;

	for (int i = 0; i <= steps; i++) {
		int factor = i == 0 || i == steps ? 1 : i % 2 ? 4 : 2;

		sum += factor * pow(cos(angle * i / steps), freedom - 1);
	}
	return sum * angle / steps / 3;
}

double student_t_95(double degrees_of_freedom)
{
	double half = degrees_of_freedom / 2;
	double wanted = 0.95 * sqrt(M_PI) / 2 * exp(lgamma(half) - lgamma(half + 0.5));
	double angle = 0;

	/* The integral is concave, so Newton's method closes in from below. */
	for (int i = 0; i < 12; i++)
		angle += (wanted - weight_up_to(angle, degrees_of_freedom)) /
			 pow(cos(angle), degrees_of_freedom - 1);
	return sqrt(degrees_of_freedom) * tan(angle);
}

double welch_t_95(struct moments one, struct moments other)
{
	double a = pow(standard_error(one), 2);
	double b = pow(standard_error(other), 2);

	if (a + b == 0)
		return 0;
	return student_t_95((a + b) * (a + b) /
			    (a * a / (one.count - 1) + b * b / (other.count - 1)));
}

static double ratio_to_percent(double ratio)
{
	return 100 * (ratio - 1);
}

/*
 * The interval holds each ratio r for which `sample - r * baseline` does not stand out from its own
 * noise. Its ends are the roots of a r^2 - 2 b r + c.
 */
struct change change_between(struct moments baseline, struct moments sample)
{
	struct change change = NO_CHANGE;

	if (baseline.count < 2 || sample.count < 2)
		return change;

	double t = welch_t_95(baseline, sample);
	double baseline_margin = t * standard_error(baseline);
	double sample_margin = t * standard_error(sample);
	double a = pow(baseline.mean, 2) - pow(baseline_margin, 2);
	double b = baseline.mean * sample.mean;
	double c = pow(sample.mean, 2) - pow(sample_margin, 2);
	double root =
		sqrt(fmax(pow(sample.mean * baseline_margin, 2) + a * pow(sample_margin, 2), 0));

	change.verdict = VERDICT_NOISE;
	if (fabs(sample.mean - baseline.mean) > hypot(baseline_margin, sample_margin))
		change.verdict = sample.mean < baseline.mean ? VERDICT_LOWER : VERDICT_HIGHER;
	if (baseline.mean) {
		change.percent = ratio_to_percent(sample.mean / baseline.mean);
		change.low = ratio_to_percent(c > 0 ? c / (b + root) : 0);
		change.high = a > 0 ? ratio_to_percent((b + root) / a) : INFINITY;
	} else if (!sample.mean) {
		change.percent = change.low = change.high = 0;
	}
	return change;
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

size_t count_outliers(const double *values, size_t count, size_t *worst)
{
	if (count < 3)
		return 0;

	double *scratch AUTO_FREE = xmemdup(values, count * sizeof(*values));
	double median = sort_for_median(scratch, count);
	size_t outliers = 0;
	double limit;

	for (size_t i = 0; i < count; i++)
		scratch[i] = fabs(values[i] - median);
	limit = OUTLIER_DEVIATIONS * sort_for_median(scratch, count);
	limit = MAX(limit, OUTLIER_MIN_SHARE * median);
	*worst = 0;
	for (size_t i = 0; i < count; i++) {
		outliers += fabs(values[i] - median) > limit;
		if (fabs(values[i] - median) > fabs(values[*worst] - median))
			*worst = i;
	}
	return outliers;
}
