/* SPDX-License-Identifier: MIT */
/* Finds a stream's events by the spellings of -e. */
#pragma once

#include "parse/spec/event_spec.h"

/*
 * For each of the stream's events, whether the list names it; for the caller to free. Fails,
 * suggesting near names, if an item selects none.
 */
bool *events_named(const struct stream_info *info, const char *list, struct error *err);

/*
 * The same for one spec. Where an event was recorded more than once, for different flags, this
 * takes the copies that suit `use`.
 */
bool *events_for_use(const struct stream_info *info, const struct event_spec *spec,
		     unsigned int use, struct error *err);

/* The same for the list of a flag: its own events if it has brought some, else those of -e. */
bool *events_of_flag(const struct stream_info *info, const char *list, unsigned int use,
		     struct error *err);

/* Appends the list of a flag such as --begin to the requests, unless an -e already has it. */
int request_span_events(struct event_requests *requests, const char *list, struct error *err);

/* Returns 1 if every event is a probe in a named file, 0 if not, or -1. */
int requests_name_files(const struct event_requests *requests, struct error *err);
