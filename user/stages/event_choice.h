/* SPDX-License-Identifier: MIT */
/* -e, --filter and --counters for a file: they select among what it holds, and name arguments. */
#pragma once

#include "base/options.h"
#include "model/event.h"
#include "stages/stage.h"

/* An empty list keeps all. The lists are borrowed, and the result is the chain's; or NULL. */
struct event_choice *event_choice_append(struct chain *chain, const struct event_requests *requests,
					 const struct string_list *counters, bool has_spans,
					 struct error *err);

/*
 * Where a file tells the types of a probe's arguments only in its records, some wrong filters and
 * argument lists show only then. event_choice_check() tries them on a record and passes nothing on;
 * it returns SINK_DONE once all are known to be right, else SINK_OPEN, or -1.
 */
bool event_choice_is_checked(const struct event_choice *choice);
int event_choice_check(struct event_choice *choice, const struct record *record, struct error *err);
