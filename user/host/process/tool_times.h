/* SPDX-License-Identifier: MIT */
/* duration_time, user_time and system_time, which come from the clock and from /proc. */
#pragma once

#include <sys/resource.h>

#include "base/clock.h"
#include "model/counts.h"
#include "model/event.h"
#include "model/target.h"

/* Starts disabled. The events and the target must outlive it. */
struct count_source *tool_times_open(const struct target *target, pid_t command_pid,
				     const struct event *const *events, size_t nr_events,
				     struct error *err);

/* Stops for good, as of the last collect(). The next gives what a command's `usage` adds. */
void tool_times_add_rusage(struct count_source *source, const struct rusage *usage);

static inline uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}
