/* SPDX-License-Identifier: MIT */
/* From the flags to the events of one target: which there are, and which this machine can count. */
#pragma once

#include "run/stat.h"
#include "run/stat_notes.h"

struct stat_events {
	const struct count_options *options;
	const struct target *target;
	struct event_list resolved;
	struct strmap cgroups; /* of --for-each-cgroup, at the start */
	struct cgroup_patterns *cgroup_patterns;
	/* Shallow copies of the resolved events, one for each cgroup that they count in. */
	struct stat_event *events;
	size_t nr_events;
	struct own_metric *own;
	size_t nr_own;
	struct id_list cpus; /* of a system-wide target */
	bool user_only;
	struct shape shape;
	struct stat_events *renewed; /* owns the probes, once they have been found anew; or NULL */
};

/* It borrows both, must stay at its address, and is to be freed even after a failure. */
int stat_events_init(struct stat_events *chosen, const struct count_options *options,
		     const struct target *target, struct error *err);
void stat_events_free(struct stat_events *chosen);

/* For stat_metrics.c: gives a resolved event the run's privilege levels; and then counts it. */
int stat_events_restrict(const struct stat_events *chosen, struct event *event, struct error *err);
int stat_events_add(struct stat_events *chosen, struct event *event, struct error *err);

/* Whether the events include probes, so that they depend on what some files hold. */
bool names_probes(const struct count_options *options);
bool stat_events_has_stale_probes(const struct stat_events *chosen);
/* Finds the probes anew. The shape stays, so they must still have the same names. */
int stat_events_renew_probes(struct stat_events *chosen, struct error *err);

/* Tells what the counts will not show. */
void stat_events_explain(const struct stat_events *chosen, struct notes *notes);
