/* SPDX-License-Identifier: MIT */
/* Names the events and the threads that were asked for and never came. */
#pragma once

#include "model/event.h"
#include "stages/selection.h"

/*
 * The stage passes all on, and tells the user when it is closed. It says nothing of a run that
 * failed or stopped early. The arguments are borrowed.
 */
void unmatched_append(struct chain *chain, const struct event_requests *requests,
		      const struct selection *selection);
