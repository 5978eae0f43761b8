/* SPDX-License-Identifier: MIT */
/* The count sources of one run, each with its share of the events. */
#pragma once

#include <sys/resource.h>

#include "run/stat_cgroups.h"
#include "stat/shortfalls.h"

#define NO_SOURCES ((struct sources){ .wake_fd = -1 })

struct sources {
	struct open_source *items;
	size_t count;
	struct count_source *tool_times; /* among the items, or NULL */
	struct shortfalls shortfalls;
	struct cgroup_watch perf_cgroups;
	int wake_fd; /* calls for sources_tend() when it is readable */
	bool lacks_bpf;
};

/*
 * Nothing counts before sources_start() or, if `held`, before sources_enable(). They are to be
 * closed even after a failure.
 */
int sources_open(struct sources *sources, const struct stat_events *chosen, pid_t command_pid,
		 bool held, struct error *err);
void sources_close(struct sources *sources);

/* Closes all but what sources_add_rusage() needs. */
void sources_detach(struct sources *sources);

struct load_hook sources_load_hook(const struct sources *sources);

/* To be called just before the command starts, if there is one. */
int sources_start(struct sources *sources, struct error *err);
int sources_enable(struct sources *sources, bool on, struct error *err);

int sources_collect(struct sources *sources, struct tally *tally, struct error *err);
/* Adds what only the command's end tells. */
int sources_add_rusage(struct sources *sources, const struct rusage *usage, struct tally *tally,
		       struct error *err);

int sources_tend(struct sources *sources, struct tally *tally, struct error *err);

/* Before the run: what these sources cannot show and, if verbose, who counts what. */
void sources_explain(const struct sources *sources, const struct stat_events *chosen,
		     struct notes *notes);
/* During it: why some counts are withheld. */
void sources_explain_shortfalls(const struct sources *sources, struct notes *notes);
/* After it: what they lost. */
void sources_report(const struct sources *sources, struct notes *notes);
