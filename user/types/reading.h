/* SPDX-License-Identifier: MIT */
/* From the object that an expression names to the way in which it is read and shown. */
#pragma once

#include "model/event.h"
#include "types/object.h"

/* As the argument's type says or, if it has none, the object's. */
int object_read(struct object *object, const struct event_arg *arg, struct site_arg *read,
		struct error *err);

/* For the caller to free; or NULL if the object is no enum. */
struct enumeration *object_enumeration(const struct object *object);
