/* SPDX-License-Identifier: MIT */
/* From an event to the description of its records. */
#pragma once

#include "model/event.h"

/* It borrows all but its array of fields. Of the parts, it has those of every run. */
struct stream_event event_describe(const struct event *event);
void event_description_free(struct stream_event *description);
