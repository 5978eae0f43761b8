/* SPDX-License-Identifier: MIT */
/* What btstat's sources need in order to count in cgroups. */
#pragma once

#include "run/stat_events.h"

/* A source that counts all of its events in all cgroups, and what each cgroup wants of that. */
struct cgroup_split {
	const struct stat_events *chosen;
	struct cgroup_share *shares; /* for each cgroup of the shape */
	const char **names;	     /* of those that want something */
	size_t nr_names;
	struct reading *readings;
};

void cgroup_split_init(struct cgroup_split *split, const struct stat_events *chosen);
void cgroup_split_free(struct cgroup_split *split);
/* The chosen event `event` is the source's event `reading`. */
void cgroup_split_add(struct cgroup_split *split, size_t event, size_t reading);
struct cgroup_choice cgroup_split_choice(const struct cgroup_split *split);
/* Narrows a row to what its cgroup wants. Returns the number of readings, and their `events`. */
size_t cgroup_split_row(const struct cgroup_split *split, struct count_row *row,
			const size_t **events);

/* Perf counters stay with the cgroup that they were opened on, whatever takes its name. */
struct cgroup_watch {
	const struct stat_events *chosen;
	char *root;
	struct watched_cgroup *cgroups; /* as in the shape; NULL if none is watched */
};

/* Before the counters of this event are opened. */
void cgroup_watch_add(struct cgroup_watch *watch, size_t event);
void cgroup_watch_free(struct cgroup_watch *watch);
/* Withholds the counts of those that have been replaced. */
void cgroup_watch_check(struct cgroup_watch *watch, struct tally *tally);
/* Names these, and the new matches of --for-each-cgroup that had no rows. */
void cgroup_watch_report(const struct cgroup_watch *watch, struct notes *notes);
