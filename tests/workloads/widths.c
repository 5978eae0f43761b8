// SPDX-License-Identifier: MIT
/* Calls, once each, functions whose results and parameters do not fill a signed register. */
#include <stddef.h>
#include <stdint.h>

#define PROBED __attribute__((noinline, used))

enum level {
	LOW = -3
};

static volatile int one = 1;

PROBED int as_int(void)
{
	return -one;
}
PROBED short as_short(void)
{
	return (short)(-2 * one);
}
PROBED unsigned char as_byte(void)
{
	return (unsigned char)-one;
}
PROBED size_t as_size(void)
{
	return SIZE_MAX * one;
}
PROBED enum level as_enum(void)
{
	return LOW * one;
}
PROBED char *as_pointer(void)
{
	return (char *)(uintptr_t)(16 * one);
}
PROBED double as_double(void)
{
	return one;
}
PROBED void as_void(void)
{
	one = 1;
}

PROBED void takes(int a, short b, unsigned int c)
{
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(c));
}

int main(void)
{
	volatile double sum = as_int();

	sum += as_short();
	sum += as_byte();
	sum += (double)as_size();
	sum += as_enum();
	sum += (double)(uintptr_t)as_pointer();
	sum += as_double();
	as_void();
	takes(-one, (short)(-2 * one), -one);
	return !sum;
}
