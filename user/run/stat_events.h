/* SPDX-License-Identifier: MIT */
/* From the flags to the events of one target: which there are, and which this machine can count. */
#pragma once

#include "run/stat.h"
#include "run/stat_notes.h"

struct stat_plan {
	const struct count_options *options;
	const struct target *target;
	struct event_list resolved;
	struct strmap cgroups;
	/* Shallow copies of the resolved events, one for each cgroup that they count in. */
	struct stat_event *events;
	size_t nr_events;
	struct id_list cpus; /* of a system-wide target */
	bool user_only;
	struct shape shape;
	struct stat_plan *renewed; /* owns the probes, once they have been found anew; or NULL */
};

/* The plan borrows both, must stay at its address, and is to be freed even after a failure. */
int stat_plan_init(struct stat_plan *plan, const struct count_options *options,
		   const struct target *target, struct error *err);
void stat_plan_free(struct stat_plan *plan);

/* Whether the events include probes, so that a plan depends on what some files hold. */
bool names_probes(const struct count_options *options);
bool stat_plan_has_stale_probes(const struct stat_plan *plan);
/* Finds the probes anew. The shape stays, so they must still have the same names. */
int stat_plan_renew_probes(struct stat_plan *plan, struct error *err);

/* Tells what the counts will not show. */
void stat_plan_explain(const struct stat_plan *plan, struct notes *notes);
