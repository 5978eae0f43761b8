/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>
#include <time.h>

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define NO_DEADLINE UINT64_MAX

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* From now to a time on CLOCK_MONOTONIC; zero if that has passed. */
static inline struct timespec time_until(uint64_t deadline_ns)
{
	uint64_t now = monotonic_ns();
	uint64_t left_ns = deadline_ns > now ? deadline_ns - now : 0;

	return (struct timespec){ left_ns / NSEC_PER_SEC, left_ns % NSEC_PER_SEC };
}
