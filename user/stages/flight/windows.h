/* SPDX-License-Identifier: MIT */
/* The stretches of time around triggers, which the flight recorder is to pass on. */
#pragma once

#include "stages/selection.h"

struct flight_options {
	bool is_wanted;
	bool is_live;
	uint64_t before_ns;
	uint64_t after_ns;
	uint64_t history_bytes; /* 0 for the default */
	uint64_t max_triggers;	/* or 0 */
	const char *trigger;	/* an event list as -e takes it; or NULL */
	const char *filter;	/* of those events; or NULL */
	uint64_t slower_ns;	/* a longer duration is a trigger; or 0 */
};

/* Start with { options }. */
struct windows {
	const struct flight_options *options;
	struct time_range *pending; /* in order, and apart */
	size_t first;
	size_t count;
	uint64_t nr_triggers;
};

/* Adds the window of a trigger that took this time, unless there have been enough. */
void windows_add(struct windows *windows, uint64_t first_ns, uint64_t last_ns);

/* The earliest that has not been closed, or NULL. */
static inline const struct time_range *windows_next(const struct windows *windows)
{
	return windows->first < windows->count ? &windows->pending[windows->first] : NULL;
}

/* Closes that one. Returns whether it was the last that there will be. */
bool windows_close(struct windows *windows);
void windows_free(struct windows *windows);
