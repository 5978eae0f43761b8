/* SPDX-License-Identifier: MIT */
/* The perf counters of one task or one CPU. */
#pragma once

#include "host/perf/perf_counts.h"
#include "host/perf/site_clocks.h"

/* What all the sites of a source share. */
struct site_setup {
	struct perf_counts_options options; /* `start_disabled` follows enable() */
	int *cgroups;			    /* a descriptor for each event, or -1 */
};

struct perf_site {
	struct count_owner owner;
	pid_t task;   /* or ANY_TASK */
	int sentinel; /* on a CPU, a counter that is never disabled; else -1 */
	struct site_counter {
		int fd;		 /* or -1 */
		size_t leader;	 /* the index of its group's, which may be its own */
		bool is_evicted; /* pinned, and off the PMU, where it cannot be read */
		struct reading last;
		uint64_t wanted; /* the sum of the `enabled` that has been handed out */
	} * counters;		 /* one for each event */
	struct site_clocks clocks;
};

/* The site is to be closed even after a failure. */
int perf_site_open(struct perf_site *site, const struct site_setup *setup, struct count_owner owner,
		   pid_t task, struct error *err);
void perf_site_close(struct perf_site *site, const struct site_setup *setup);

int perf_site_enable(const struct perf_site *site, const struct site_setup *setup, bool on,
		     struct error *err);

/* Fills in what each event added. Sets *evicted to the name of a pinned one that lost the PMU. */
int perf_site_read(struct perf_site *site, const struct site_setup *setup, struct reading *readings,
		   const char **evicted, struct error *err);

/* The kernel stops the counters of a CPU that goes offline, for good and without a word. */
bool perf_site_has_lapsed(const struct perf_site *site);
