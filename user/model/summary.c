// SPDX-License-Identifier: MIT
#include "model/summary.h"

#include <float.h>
#include <linux/types.h>
#include <math.h>

#include "base/mem.h"
#include "bpf/table_abi.h"

int amount_compare(struct amount left, struct amount right)
{
	if (!left.kind || !right.kind)
		return COMPARE(left.kind, right.kind);
	if (left.kind == AMOUNT_WHOLE && right.kind == AMOUNT_WHOLE)
		return COMPARE(left.whole, right.whole);
	return COMPARE(amount_as_real(left), amount_as_real(right));
}

void amount_format(struct amount amount, struct buf *out)
{
	const uint64_t ten_to_19 = UINT64_C(10000000000000000000);
	unsigned __int128 magnitude = amount.whole < 0 ? -amount.whole : amount.whole;

	if (amount.kind == AMOUNT_REAL)
		return value_format(&(struct value){ VALUE_DOUBLE, .f = amount.real }, out);
	if (amount.whole < 0)
		buf_char(out, '-');
	if (magnitude < ten_to_19)
		return buf_u64(out, magnitude);
	buf_u64(out, magnitude / ten_to_19);
	buf_u64_padded(out, magnitude % ten_to_19, 19, '0');
}

static void add_to_bucket(struct summary *summary, int32_t index, uint64_t count)
{
	size_t low = 0, high = summary->nr_buckets;
	struct bucket *at;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (summary->buckets[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < summary->nr_buckets && summary->buckets[low].index == index) {
		summary->buckets[low].count += count;
		return;
	}
	/* The room is the next power of two. */
	if (!(summary->nr_buckets & (summary->nr_buckets - 1)))
		summary->buckets =
			xreallocarray(summary->buckets, 2 * summary->nr_buckets ?: 1, sizeof(*at));
	at = &summary->buckets[low];
	memmove(at + 1, at, (summary->nr_buckets++ - low) * sizeof(*at));
	*at = (struct bucket){ index, count };
}

static int32_t bucket_of_real(double real)
{
	int exponent;
	uint64_t mantissa = ldexp(frexp(fabs(real), &exponent), DBL_MANT_DIG);
	int32_t index = bt_bucket(mantissa, false) + (exponent - DBL_MANT_DIG) * BT_STEPS;

	return !mantissa ? 0 : real < 0 ? -index : index;
}

static void widen(struct summary *summary, long double min, long double max, uint64_t nr_values)
{
	if (!summary->nr_values || min < summary->min)
		summary->min = min;
	if (!summary->nr_values || max > summary->max)
		summary->max = max;
	summary->nr_values += nr_values;
}

static struct exact_sum *real_sum(struct summary *summary)
{
	if (!summary->real_sum)
		summary->real_sum = xcalloc(1, sizeof(*summary->real_sum));
	return summary->real_sum;
}

static bool holds_real(const struct value *value)
{
	return value->type == VALUE_FLOAT || value->type == VALUE_DOUBLE;
}

bool value_can_be_summed(const struct value *value)
{
	if (value->state != VALUE_OK || value->type == VALUE_STR || value->type == VALUE_BYTES)
		return false;
	return !holds_real(value) || isfinite(value->f);
}

/* These two return the bucket. */
static int32_t add_real(struct summary *summary, double real)
{
	exact_sum_add(real_sum(summary), real);
	widen(summary, real + 0.0, real + 0.0, 1);
	return bucket_of_real(real);
}

static int32_t add_whole(struct summary *summary, const struct value *value)
{
	bool is_negative = value->type == VALUE_INT && value->i < 0;
	long double number = is_negative ? (long double)value->i : (long double)value->u;

	summary->sum += is_negative ? (__int128)value->i : (__int128)value->u;
	widen(summary, number, number, 1);
	return bt_bucket(is_negative ? -value->u : value->u, is_negative);
}

bool summary_add(struct summary *summary, const struct value *value, bool with_buckets)
{
	int32_t bucket;

	summary->count++;
	if (!value_can_be_summed(value))
		return false;
	bucket = holds_real(value) ? add_real(summary, value->f) : add_whole(summary, value);
	if (with_buckets)
		add_to_bucket(summary, bucket, 1);
	return true;
}

void summary_merge(struct summary *summary, const struct summary *more)
{
	summary->count += more->count;
	if (!more->nr_values)
		return;
	summary->sum += more->sum;
	if (more->real_sum)
		exact_sum_merge(real_sum(summary), more->real_sum);
	widen(summary, more->min, more->max, more->nr_values);
	for (size_t i = 0; i < more->nr_buckets; i++)
		add_to_bucket(summary, more->buckets[i].index, more->buckets[i].count);
}

void summary_free(struct summary *summary)
{
	free(summary->real_sum);
	free(summary->buckets);
}

struct amount summary_sum(const struct summary *summary)
{
	struct exact_sum sum;

	if (summary->count && !summary->nr_values)
		return (struct amount){};
	if (!summary->real_sum)
		return whole_amount(summary->sum);
	sum = *summary->real_sum;
	exact_sum_add_whole(&sum, summary->sum);
	return real_amount(exact_sum_read(&sum));
}

struct amount summary_mean(const struct summary *summary, bool truncated)
{
	if (!summary->nr_values)
		return (struct amount){};
	if (!summary->real_sum && (truncated || summary->sum % summary->nr_values == 0))
		return whole_amount(summary->sum / summary->nr_values);
	return real_amount(amount_as_real(summary_sum(summary)) / summary->nr_values);
}

static struct amount amount_of(long double number, bool is_real)
{
	return is_real ? real_amount(number) : whole_amount(number);
}

static long double middle_of(int32_t index)
{
	int exponent = abs(index) / BT_STEPS - BT_EXPONENT_BIAS - BT_STEP_BITS;
	long double middle = ldexpl(BT_STEPS + abs(index) % BT_STEPS + 0.5L, exponent);

	return !index ? 0 : index < 0 ? -middle : middle;
}

struct amount summary_percentile(const struct summary *summary, unsigned int permille)
{
	uint64_t rank = ((unsigned __int128)summary->nr_values * permille + 999) / 1000;
	const struct bucket *bucket = summary->buckets;
	long double middle;

	if (!summary->nr_values)
		return (struct amount){};
	if (rank <= 1 || rank >= summary->nr_values)
		return amount_of(rank <= 1 ? summary->min : summary->max, summary->real_sum);
	for (; rank > bucket->count && bucket + 1 < summary->buckets + summary->nr_buckets;
	     bucket++)
		rank -= bucket->count;
	middle = middle_of(bucket->index);
	return amount_of(MIN(MAX(middle, summary->min), summary->max), summary->real_sum);
}

int octave_of_power(int exponent)
{
	return exponent + BT_EXPONENT_BIAS;
}

bool summary_next_octave(const struct summary *summary, size_t *position, struct octave *octave)
{
	if (*position == summary->nr_buckets)
		return false;
	*octave = (struct octave){ summary->buckets[*position].index / BT_STEPS };
	while (*position < summary->nr_buckets &&
	       summary->buckets[*position].index / BT_STEPS == octave->index)
		octave->count += summary->buckets[(*position)++].count;
	return true;
}

static struct amount negated(struct amount amount)
{
	return (struct amount){ amount.kind, -amount.real, -amount.whole };
}

struct amount octave_first(int index, bool is_real)
{
	if (index < 0)
		return negated(octave_last(-index, is_real));
	return amount_of(index ? ldexpl(1, index - BT_EXPONENT_BIAS) : 0, is_real);
}

struct amount octave_last(int index, bool is_real)
{
	struct amount next;

	if (index <= 0)
		return index ? negated(octave_first(-index, is_real)) : whole_amount(0);
	next = octave_first(index + 1, is_real);
	return is_real ? real_amount(nextafter(next.real, 0)) : whole_amount(next.whole - 1);
}

struct amount octave_limit(int index, bool is_real)
{
	struct amount last = octave_last(index, is_real);

	return is_real ? real_amount(nextafter(last.real, INFINITY)) : whole_amount(last.whole + 1);
}
