/* SPDX-License-Identifier: MIT */
/* What an argument of a probe comes to at each of its sites. */
#pragma once

#include "model/event.h"

/* Or NULL. */
const struct event_arg *event_arg_named(const struct event_arg *args, size_t count,
					const char *name);

/* In Go, it takes the next position for its length. */
static inline bool is_plain_string(const struct event_arg *arg)
{
	return arg->position != NO_POSITION && arg->type == ARG_STR && !arg->length &&
	       !arg->length_name;
}

/* The operand, as an argument with this type takes it. */
struct site_arg site_arg_of_operand(const struct event_arg *arg, const struct operand *operand);

static inline struct bound_arg bound_arg_at(const struct probe_site *site, struct site_arg read)
{
	return (struct bound_arg){ site->file ?: (const void *)site->symbol, site->offset,
				   site->place, read };
}

/* Once all are there. They are not kept by index, as a probe may later give up some sites. */
void bound_args_sort(struct event_arg *arg);

/* With its length, if another argument holds that. */
struct site_arg site_arg_at(const struct event *event, const struct event_arg *arg,
			    const struct probe_site *site);
