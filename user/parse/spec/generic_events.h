/* SPDX-License-Identifier: MIT */
/* The events whose names mean the same on every machine. */
#pragma once

#include "model/event.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	enum event_kind kind;
	uint32_t type; /* these two for EVENT_COUNTER */
	uint64_t config;
	enum {
		COUNTS_EVENTS,
		COUNTS_MSEC, /* nanoseconds that are shown as milliseconds */
		COUNTS_NS,
	} counts;
};

/* Knows aliases, every spelling of a cache event, and raw codes. Borrows `name`. */
bool generic_event_find(const char *name, struct generic_event *found);

/* The event is only lent for the call. */
typedef void generic_event_handler(void *context, const struct generic_event *event);
void generic_events_each(generic_event_handler *handle, void *context);

/* Whether a core's PMU counts it. */
static inline bool generic_event_is_hardware(const struct generic_event *event)
{
	return event->kind == EVENT_COUNTER && event->type != PERF_TYPE_SOFTWARE;
}

/* Sets the type and the config. `pmu_type` picks one PMU of a hybrid CPU, and may be NULL. */
void generic_event_encode(const struct generic_event *event, const uint32_t *pmu_type,
			  struct perf_event_attr *attr);
