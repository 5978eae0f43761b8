/* SPDX-License-Identifier: MIT */
/* Frees what the parsers have put in an event. */
#pragma once

#include "model/event.h"

/* Frees what the event holds, not the event itself. */
void event_release(struct event *event);
void event_args_free(struct event_arg *args, size_t count);
