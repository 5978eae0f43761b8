/* SPDX-License-Identifier: MIT */
/* Finds a stream's events by the spellings of -e. */
#pragma once

#include "parse/spec/event_spec.h"

/* Fails, suggesting near names, unless the spec selects one of the stream's events. */
int check_event_exists(const struct stream_info *info, const struct event_spec *spec,
		       struct error *err);

/* For each of the stream's events, whether the list names it. For the caller to free; or NULL. */
bool *events_named(const struct stream_info *info, const char *list, struct error *err);

/* Appends the list of --begin or --end to the requests, unless one of them already has it. */
int request_span_events(struct event_requests *requests, const char *list, struct error *err);

/* Returns 1 if every event is a probe in a named file, 0 if not, or -1. */
int requests_name_files(const struct event_requests *requests, struct error *err);
