/* SPDX-License-Identifier: MIT */
/* What this machine lets us count. Only trying tells. */
#pragma once

#include "model/event.h"

/* Whether we may count what our own processes do in user space, and nothing more. */
bool may_count_user_only(void);

/*
 * Tries the counters of a group, which may be of one, and drops from each what its PMU refuses and
 * does not need. works[i] tells whether the machine has that member. If those that work do not fit
 * on the PMU together, a weak group is broken up, and any other is an error. `cpu` is NO_CPU to try
 * them on a task.
 */
int try_group(struct event *members, size_t count, int cpu, bool *works, struct error *err);
/* The same for a whole list. A counter that the machine lacks is left to fail when it is opened. */
int try_groups(struct event_list *list, struct error *err);

bool has_hardware_counters(void);
