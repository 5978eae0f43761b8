/* SPDX-License-Identifier: MIT */
/* All that btstat does once its command line is read. */
#pragma once

#include "base/exposition.h"
#include "base/options.h"
#include "model/event.h"
#include "model/target.h"
#include "stat/report.h"

#define REPEAT_FOR_EVER 0
#define DELAY_FOR_EVER (-1)

/* The -G flags, each with the number of -e flags that came before it. */
struct cgroup_requests {
	struct cgroup_request {
		const char *names;
		size_t after;
	} * items;
	size_t count;
};

/* What is counted, and how it is split into rows. */
struct count_options {
	struct event_requests events;
	struct formulas formulas;
	bool no_defaults;
	unsigned int detail;
	bool adds_duration;
	bool all_user;
	bool all_kernel;
	struct cgroup_requests cgroups;
	const char *each_cgroup;
	enum grouping grouping;
	unsigned int cache_level; /* 0 for the last */
	bool no_merge;
	bool no_scale;
	bool prefers_bpf;
	bool all_threads;
	unsigned int max_threads;
};

/* When the counters of one run are on, and read. */
struct timing {
	unsigned int interval_ms;    /* or 0 */
	unsigned int interval_count; /* or 0 */
	unsigned int timeout_ms;     /* or 0 */
	int delay_ms;
};

struct repeat_options {
	unsigned int runs;
	unsigned int warmups;
	struct string_list rivals; /* --vs */
	const char *pre;
	const char *post;
	bool sync;
};

struct stat_options {
	struct target target;
	const char *cpu_list; /* as typed, or NULL */
	struct count_options counting;
	struct timing timing;
	const char *control;
	struct repeat_options repeat;
	struct report_style style;
	bool summary;
	const char *output_path; /* or NULL for `output_fd` */
	int output_fd;
	bool append;
	struct exposition prometheus;
	unsigned int verbose;
	bool quiet;
};

/* Returns the status to exit with, or -1. */
int run_stat(const struct stat_options *options, struct error *err);
