/* SPDX-License-Identifier: MIT */
/* A recorded argument as another type: what an argument list can do for a file. */
#pragma once

#include "model/event.h"

/* Integers can be shown in another base or sign, and strings as bytes; nothing else was kept. */
bool retype_value(struct value *value, const struct event_arg *arg);

/* The same for a field. Leaves in `arg` what must then be done to each of its values. */
bool retype_field(struct stream_field *field, struct event_arg *arg);
