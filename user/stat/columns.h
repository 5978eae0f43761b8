/* SPDX-License-Identifier: MIT */
/*
 * The events of a run as they are printed. Several events share a column if they are one event in
 * different cgroups, or on different boxes of an uncore PMU.
 */
#pragma once

#include "base/hashmap.h"
#include "model/ratios.h"

struct stat_event {
	struct event event;
	const char *unsupported; /* why this machine cannot count it; or NULL */
	bool by_default;	 /* the user did not name it */
};

struct column {
	char *name;
	const char *heading; /* the name, numbered if an earlier column has it too */
	const struct event *event;
	size_t group; /* equal for the members of one {group} */
	bool supported;
	bool by_default;
	bool fractional; /* is printed with decimals */
};

/* Where the counts of one event go. */
struct placement {
	size_t column;
	size_t cgroup;
	bool merged; /* an earlier event has the same placement */
};

struct columns {
	struct column *items;
	size_t count;
	struct strmap headings;		 /* in the same order */
	const struct stat_event *events; /* borrowed */
	struct placement *placements;	 /* one for each event */
	size_t nr_events;
	/* Names, with "" for none. Those of the events come first, and a run may add more. */
	struct strmap *cgroups;
	size_t nr_cgroups;   /* of the events */
	size_t model_cgroup; /* whose events an added one has too */
	bool has_cgroups;
	int unit_width;
};

void columns_init(struct columns *columns, const struct stat_event *events, size_t nr_events,
		  bool merge);
void columns_free(struct columns *columns);

/* The index of the column with this heading, or NO_COLUMN. */
size_t columns_find(const struct columns *columns, const char *heading);

/* The index of a cgroup, which is added if it is new. */
size_t columns_cgroup(const struct columns *columns, const char *name);

static inline const char *columns_cgroup_name(const struct columns *columns, size_t cgroup)
{
	return columns->cgroups->entries[cgroup]->key;
}

/* The cgroup of the events that are counted in this one. */
static inline size_t columns_model_of(const struct columns *columns, size_t cgroup)
{
	return cgroup < columns->nr_cgroups ? cgroup : columns->model_cgroup;
}

static inline bool event_counts_ns(const struct event *event)
{
	return event_is_clock(event) || event_is_tool_time(event) || event_is_waiting(event);
}

/* Whether the event's counts can be told apart by thread. */
static inline bool event_is_attributable(const struct event *event)
{
	return !event->is_uncore && !event_is_tool_time(event);
}
