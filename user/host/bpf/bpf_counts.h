/* SPDX-License-Identifier: MIT */
/* Counts kept by BPF, for each thread or for each CPU. */
#pragma once

#include <sys/types.h>

#include "model/counts.h"
#include "model/event.h"
#include "model/target.h"

struct bpf_counts_options {
	const struct target *target;
	pid_t command_pid; /* of a TARGET_COMMAND that has not yet exec'd */
	/*
	 * Any kind but those the tool measures itself, and uncore counters. Counters must be ones
	 * that perf_event_open() accepts. They outlive the source.
	 */
	const struct event *const *events;
	size_t nr_events;
	/* Every event is counted in each. Without `by_cpu`, rows do not say in which. */
	struct cgroup_choice cgroups;
	/* Rows are OWNER_TARGET, one for each CPU, not one for each thread that did something. */
	bool by_cpu;
	bool by_name;		  /* a thread that is renamed ends, and goes on as another */
	bool idle_threads;	  /* a row for every live thread in every collect() */
	bool start_disabled;	  /* until enable() */
	unsigned int max_threads; /* --max-threads; 0 for the default */
};

/* Without the rights to load BPF programs, fails with err->code == EPERM. */
struct count_source *bpf_counts_open(const struct bpf_counts_options *options, struct error *err);
