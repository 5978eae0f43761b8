/* SPDX-License-Identifier: MIT */
/* Names the events and the threads that were asked for and never came. */
#pragma once

#include "model/event.h"
#include "script/selection.h"

/*
 * A sink that passes all on to `next`, which it then owns, and tells the user when it is closed. It
 * says nothing of a run that failed or stopped early. The arguments are borrowed.
 */
struct record_sink *unmatched_sink(const struct event_requests *requests,
				   const struct selection *selection,
				   const struct stream_info *info, struct record_sink *next);
