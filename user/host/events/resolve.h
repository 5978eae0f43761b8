/* SPDX-License-Identifier: MIT */
/* From the text of -e and --filter to events of this machine. */
#pragma once

#include "model/event.h"
#include "model/target.h"

/*
 * Appends the events that `request` names, with globs expanded. An event that matches nothing is a
 * usage error that suggests near names. A counter that this machine lacks still resolves: only
 * opening it tells.
 */
int resolve_events(struct event_list *list, const struct event_request *request,
		   const struct target *target, struct error *err);

/* The same on the machine whose /sys is under the directory `root`. */
int resolve_events_under(const char *root, struct event_list *list,
			 const struct event_request *request, const struct target *target,
			 struct error *err);

/* Appends every USDT probe of the target's executable or, if that has none, of its libraries. */
int resolve_default_probes(struct event_list *list, const struct target *target, struct error *err);

/* Appends a PART_FOR_PARKING event for each Go program in which the list's spans may lie. */
int resolve_parking_probes(struct event_list *list, struct error *err);

void event_list_free(struct event_list *list);
