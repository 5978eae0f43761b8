/* SPDX-License-Identifier: MIT */
/* A {group} is a run of events, of which all but the first are `in_group`. */
#pragma once

#include "model/event.h"

/* Of the group that starts at `first`. An event on its own is a group of one. */
static inline size_t group_length(const struct event_list *list, size_t first)
{
	size_t end = first + 1;

	while (end < list->count && list->events[end].in_group)
		end++;
	return end - first;
}

/* Whether it competes with others for a place on a PMU. */
static inline bool event_needs_pmu(const struct event *event)
{
	return event->kind == EVENT_COUNTER && event->attr.type != PERF_TYPE_SOFTWARE &&
	       event->attr.type != PERF_TYPE_BREAKPOINT;
}
