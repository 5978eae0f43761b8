/* SPDX-License-Identifier: MIT */
/* A recorded argument as another type: what an argument list can do for a file. */
#pragma once

#include "model/event.h"

/* Integers can be shown in another base or sign, and strings as bytes; nothing else was kept. */
bool retype_value(struct value *value, const struct event_arg *arg);

/* The same for all the values of a field that has a type. */
bool retype_field(struct stream_field *field, const struct event_arg *arg);
