/* SPDX-License-Identifier: MIT */
/* -e, --filter and --counters for a file: they select among what it holds, and name arguments. */
#pragma once

#include "base/options.h"
#include "model/event.h"
#include "model/record.h"

/* An empty list keeps all. The arguments are borrowed. */
struct event_choice *event_choice_new(const struct stream_info *info,
				      const struct event_requests *requests,
				      const struct string_list *counters, struct error *err);
void event_choice_free(struct event_choice *choice);

/* Describes the records that are passed on. */
const struct stream_info *event_choice_info(const struct event_choice *choice);

/*
 * Where a file tells the types of a probe's arguments only in its records, some wrong filters and
 * argument lists show only then. event_choice_check() tries them on a record and passes nothing on;
 * it returns SINK_DONE once all are known to be right, else SINK_OPEN, or -1.
 */
bool event_choice_is_checked(const struct event_choice *choice);
int event_choice_check(struct event_choice *choice, const struct record *record, struct error *err);

/* Closing the sink closes `next`, and frees the choice. */
struct record_sink *event_choice_sink(struct event_choice *choice, struct record_sink *next);
