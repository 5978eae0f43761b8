/* SPDX-License-Identifier: MIT */
/* perf_event_open(), with its refusals turned into advice. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define ANY_TASK (-1)
#define NO_GROUP (-1)

/* Where an event is opened. */
struct perf_place {
	pid_t pid; /* a tid, ANY_TASK, or with `is_cgroup` the descriptor of a cgroup */
	int cpu;   /* or NO_CPU */
	int group_fd;
	bool is_cgroup;
};

/* Returns a descriptor, or -1 with the errno in err->code. `name` is for the message. */
int perf_event_open_at(const struct perf_event_attr *attr, struct perf_place place,
		       const char *name, struct error *err);

/* The same, with a BPF program on the event. Returns the link, which holds on to the event. */
int perf_event_link(int program, const struct perf_event_attr *attr, struct perf_place place,
		    uint64_t cookie, const char *name, struct error *err);

/* Whether the failure means that this machine has no such event. */
bool perf_event_is_unsupported(const struct error *err);
