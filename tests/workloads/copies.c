// SPDX-License-Identifier: MIT
/*
 * Functions that compilers inline, clone and split. Each whose name starts with f_ is called
 * exactly 600 times, and each line that is marked "600" runs that often.
 */
#include <stdio.h>

#define CALLS 600
#define INLINE static inline __attribute__((always_inline))
#define KEEP __attribute__((noinline))

struct parcel {
	long id, grams, price;
};

static volatile long total, zero, calls = CALLS;
static long atomic_total;
static FILE *out;

static KEEP void work(long n)
{
	total += n;
}

void f_partly(long n);
void f_partly(long n)
{
	total += n; /* 600 */
}

static void (*volatile partly_by_pointer)(long) = f_partly;

INLINE void f_twice(long n)
{
	total ^= n;
	total += 3;
}

INLINE void f_in_loop(long n)
{
	work(n); /* 600 */
	total -= n;
}

INLINE void f_unrolled(long n)
{
	total += n;
}

INLINE void f_loops(long n)
{
	do
		total++;
	while (--n > 0);
}

INLINE int f_returns_early(long n)
{
	if (n % 3)
		return 0;
	work(n);
	return total & 1;
}

INLINE void f_inner(long n)
{
	total |= n;
}

INLINE void f_outer(long n)
{
	f_inner(n);
	work(n);
}

INLINE void f_in_case(long n)
{
	work(n + total);
}

INLINE void f_atomic(void)
{
	__atomic_fetch_add(&atomic_total, 1, __ATOMIC_RELAXED);
	total++;
}

#define DEFINE(name)             \
	INLINE void name(long n) \
	{                        \
		total += n;      \
		if (n & 1)       \
			work(n); \
		total ^= n;      \
	}
DEFINE(f_from_macro)

void f_split(long n);
void f_split(long n)
{
	if (__builtin_expect(n % 10 != 0, 1))
		return;
	for (long i = 0; i < 3; i++)
		fprintf(out, "%ld %ld\n", n, total++);
	fprintf(out, "a %ld\n", total++);
	fprintf(out, "b %ld\n", total++);
	fprintf(out, "c %ld\n", total++);
	fflush(out);
}

static void (*volatile split_by_pointer)(long) = f_split;

KEEP void f_specialized(long by, long n);
KEEP void f_specialized(long by, long n)
{
	for (long i = 0; i < by; i++)
		total += n / by;
}

static KEEP void f_reshaped(__attribute__((unused)) long unused, const struct parcel *parcel,
			    long n)
{
	total += parcel->grams + n;
}

static long f_recursive(long depth)
{
	total++;
	if (depth)
		// NOLINTNEXTLINE(misc-redundant-expression): each call counts
		total += f_recursive(depth - 1) ^ f_recursive(depth - 1);
	return total;
}

static KEEP void by_halves(long n)
{
	total ^= 1;
	f_partly(n);
	f_twice(n);
	f_twice(-n);
	f_split(n);
	total ^= 2;
}

static KEEP void by_case(long n)
{
	switch (n % 6) {
	case 0:
		f_in_case(1);
		total += 2;
		break;
	case 1:
		total *= 3;
		f_in_case(n);
		break;
	case 2:
		f_in_case(n * 2);
		total ^= 5;
		break;
	case 3:
		total -= 7;
		f_in_case(n * 3);
		break;
	case 4:
		f_in_case(n);
		work(1);
		break;
	default:
		f_in_case(4);
	}
}

static KEEP void one_by_one(long n)
{
	struct parcel parcel = { n, total & 7, 2 * n };

	f_loops(n % 4 + 2);
	if (f_returns_early(n))
		work(2);
	f_outer(n); /* 600 */
	f_atomic();
	f_from_macro(n);
	f_reshaped(n, &parcel, 7 + zero);
}

static KEEP void by_fours(long n)
{
	for (int i = 0; i < 4; i++)
		f_unrolled(n + i);
}

int main(void)
{
	out = fopen("/dev/null", "w");
	for (long i = 0; i < CALLS / 2; i++) {
		by_halves(i);
		partly_by_pointer(i);
		split_by_pointer(i);
		f_specialized(3 + zero, 7 + zero);
		f_specialized(4, 7 + zero);
	}
	for (long i = 0; i < calls; i++) {
		f_in_loop(i);
		by_case(i); /* 600 */
		one_by_one(i);
	}
	for (long i = 0; i < CALLS / 4; i++)
		by_fours(i);
	for (long i = 0; i < CALLS / 15; i++)
		f_recursive(3 + zero);
	return 0;
}
