/* SPDX-License-Identifier: MIT */
/*
 * Perf events that every thread of the target is to have. Nearly all inherit them. BPF announces
 * those that have not (bpf/heirs.h): the threads that were there first, and any that has run a
 * setuid program.
 *
 * At a switch between two threads that inherited alike, the kernel may just swap their events, and
 * then the exit of one takes away the breakpoints of the other. From Linux 6.12 on, an event can
 * forbid that. Before, each new thread gets a "pin": the same event again, but not to be inherited.
 */
#pragma once

#include "host/perf/perf_event.h"
#include "plan/plan.h"

struct heirs_setup {
	int news;	 /* that ring */
	int event_users; /* that program */
	volatile struct bt_state *state;
	pid_t command_pid; /* of the target, if that is a command; it is not announced */
	bool threads_only;
};

struct bequest {
	struct perf_event_attr attr;
	int program; /* for a sampler; -1 for an event that asks for breakpoints */
	const char *name;
};

struct heirs;

struct heirs *heirs_open(const struct heirs_setup *setup, struct error *err);

/* A command gets it at once, and must be held meanwhile. Other threads get it when served. */
int heirs_bequeath(struct heirs *heirs, const struct bequest *bequest, struct error *err);
/* Takes it from all who have it. NULL stands for every bequest. */
void heirs_revoke(struct heirs *heirs, const struct perf_event_attr *attr);

/* Readable when there are threads to serve. */
int heirs_fd(const struct heirs *heirs);
/* Serves all that were announced. Those that it fails are counted in bt_state.unserved. */
int heirs_serve(struct heirs *heirs, struct error *err);

#define CURRENT_TASK 0

/* Makes an event, and the copies that are inherited from it, known to count_event_users(). */
void tag_event(struct perf_event_attr *attr);

/*
 * 0 if the task at this kernel address has no such event; else the users of its tracepoint, or
 * 1.
 */
uint32_t count_event_users(int program, uint64_t task, const struct perf_event_attr *attr);
