// SPDX-License-Identifier: MIT
/*
 * keyed EVENTS KEYS: for each i below EVENTS, fires sdt_keyed:item(text, number, tenth), where the
 * text is "k" and i modulo KEYS, the number is i modulo 1001 less 500, and the last a tenth of it.
 * Even ones come through from_even(), and odd ones through from_odd().
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>

static volatile long calls[2];

static __attribute__((noinline)) void fire(long i, long keys)
{
	volatile double tenth = (i % 1001 - 500) / 10.0;
	char text[24];

	snprintf(text, sizeof(text), "k%ld", i % keys);
	STAP_PROBE3(keyed, item, text, i % 1001 - 500, tenth);
}

static __attribute__((noinline)) void from_even(long i, long keys)
{
	fire(i, keys);
	calls[0]++;
}

static __attribute__((noinline)) void from_odd(long i, long keys)
{
	fire(i, keys);
	calls[1]++;
}

int main(int argc, char **argv)
{
	long events, keys;

	if (argc != 3)
		return 2;
	events = strtol(argv[1], NULL, 10);
	keys = strtol(argv[2], NULL, 10);
	for (long i = 0; i < events; i++)
		(i % 2 ? from_odd : from_even)(i, keys);
	return 0;
}
