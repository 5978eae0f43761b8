/* SPDX-License-Identifier: MIT */
/* Works out what the expressions of an argument list, and its star, come to at each site. */
#pragma once

#include "parse/spec/event_spec.h"
#include "types/scope.h"

/* Returns 1; 0 if there is no debug information, with `err` saying so; or -1 if it is damaged. */
typedef int scope_opener(void *context, const struct probe *probe, const struct probe_site *site,
			 struct scope *scope, struct error *err);

/*
 * Follows event_set_probe_args(). It opens no scope unless an argument needs one. After a usage
 * error, *place is where in the text of the -e the fault is.
 */
int event_bind_args(struct event *event, const struct event_spec *spec, scope_opener *open_scope,
		    void *context, size_t *place, struct error *err);

/* Gives a return probe's `retval` the function's own type, if debug information has it. */
void event_type_result(struct event *event, scope_opener *open_scope, void *context);
