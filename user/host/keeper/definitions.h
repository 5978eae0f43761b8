/* SPDX-License-Identifier: MIT */
/*
 * Our probe events in tracefs. They are global and outlive whoever made them, so each run has a
 * group of its own, and locks a byte of uprobe_events to show that it is alive.
 */
#pragma once

#include "base/fd_list.h"
#include "host/perf/perf_event.h"
#include "plan/plan.h"

/* A group, for as long as this process lives. */
struct definitions;
struct definition;

bool definitions_are_allowed(void);

/* Also deletes what dead runs have left. `event_users` is that BPF program. */
struct definitions *definitions_open(int event_users, struct error *err);

/* One event with all of the batch's breakpoints. Returns NULL and errno if the kernel refuses. */
struct definition *definition_add(struct definitions *group, const struct uprobe_batch *batch);

/* A return probe on a kernel function or address, for so many calls at once. Fails likewise. */
struct definition *definition_add_kretprobe(struct definitions *group, const char *place,
					    unsigned int open_calls);

/* For a perf event that counts nothing, and only asks for breakpoints in its thread's process. */
struct perf_event_attr definition_attr(const struct definition *definition);

/* Closes `users`, our last perf events on it; deletes it once no others are left; and frees it. */
void definition_remove(struct definitions *group, struct definition *definition,
		       struct fd_list *users);
