// SPDX-License-Identifier: MIT
#include "run/stat_cgroups.h"

#include "base/mem.h"
#include "host/machine/cgroup.h"
#include "host/machine/cgroup_patterns.h"

struct cgroup_share {
	size_t *events;
	size_t *readings;
	size_t count;
};

struct watched_cgroup {
	uint64_t id; /* or 0 if it is not watched */
	bool is_removed;
	bool is_replaced;
};

void cgroup_split_init(struct cgroup_split *split, const struct stat_events *chosen)
{
	*split = (struct cgroup_split){
		.chosen = chosen,
		.shares = xcalloc(chosen->shape.columns.nr_cgroups, sizeof(*split->shares)),
		.readings = xcalloc(chosen->nr_events, sizeof(*split->readings)),
	};
}

void cgroup_split_free(struct cgroup_split *split)
{
	for (size_t i = 0; split->shares && i < split->chosen->shape.columns.nr_cgroups; i++) {
		free(split->shares[i].events);
		free(split->shares[i].readings);
	}
	free(split->shares);
	free(split->names);
	free(split->readings);
}

void cgroup_split_add(struct cgroup_split *split, size_t event, size_t reading)
{
	const struct stat_events *chosen = split->chosen;
	struct cgroup_share *share = &split->shares[chosen->shape.columns.placements[event].cgroup];
	size_t count = share->count;

	if (!count)
		*ARRAY_PUSH(split->names, split->nr_names) = chosen->events[event].event.cgroup;
	*ARRAY_PUSH(share->events, count) = event;
	*ARRAY_PUSH(share->readings, share->count) = reading;
}

/* Rows of threads have room for only one cgroup. */
static bool has_rows_for_new_cgroups(const struct stat_events *chosen)
{
	return !groups_threads(chosen->shape.grouping);
}

struct cgroup_choice cgroup_split_choice(const struct cgroup_split *split)
{
	bool takes_more = split->nr_names && has_rows_for_new_cgroups(split->chosen);

	return (struct cgroup_choice){ split->names, split->nr_names,
				       takes_more ? split->chosen->cgroup_patterns : NULL };
}

size_t cgroup_split_row(const struct cgroup_split *split, struct count_row *row,
			const size_t **events)
{
	const struct columns *columns = &split->chosen->shape.columns;
	size_t cgroup = columns_cgroup(columns, row->owner.cgroup);
	const struct cgroup_share *share = &split->shares[columns_model_of(columns, cgroup)];

	for (size_t i = 0; i < share->count; i++)
		split->readings[i] = row->readings[share->readings[i]];
	row->readings = split->readings;
	*events = share->events;
	return share->count;
}

void cgroup_watch_add(struct cgroup_watch *watch, size_t event)
{
	const struct columns *columns = &watch->chosen->shape.columns;
	const char *name = watch->chosen->events[event].event.cgroup;
	size_t cgroup = columns->placements[event].cgroup;

	if (!name)
		return;
	if (!watch->cgroups) {
		watch->cgroups = xcalloc(columns->nr_cgroups, sizeof(*watch->cgroups));
		watch->root = cgroup_root(&(struct error){ 0 });
	}
	if (watch->root && !watch->cgroups[cgroup].id)
		watch->cgroups[cgroup].id = cgroup_id(watch->root, name);
}

void cgroup_watch_free(struct cgroup_watch *watch)
{
	free(watch->cgroups);
	free(watch->root);
}

void cgroup_watch_check(struct cgroup_watch *watch, struct tally *tally)
{
	const struct columns *columns = &tally->shape->columns;

	for (size_t i = 0; watch->cgroups && i < columns->nr_cgroups; i++) {
		struct watched_cgroup *cgroup = &watch->cgroups[i];
		uint64_t id =
			cgroup->id ? cgroup_id(watch->root, columns_cgroup_name(columns, i)) : 0;

		cgroup->is_removed |= id != cgroup->id;
		cgroup->is_replaced |= id && id != cgroup->id;
		if (cgroup->is_replaced)
			tally_withhold_cgroup(tally, i);
	}
}

static void report_new_matches(const struct stat_events *chosen, const char *remedy,
			       struct notes *notes)
{
	struct strmap names = { 0 };

	if (chosen->cgroup_patterns)
		cgroup_patterns_scan(chosen->cgroup_patterns, &names);
	for (size_t i = 0; i < names.count; i++)
		if (!strmap_find(&chosen->cgroups, names.entries[i]->key, names.entries[i]->len))
			notes_add_loss(notes, "cgroup %s began after the start and has no rows; %s",
				       names.entries[i]->key, remedy);
	strmap_free(&names, NULL);
}

void cgroup_watch_report(const struct cgroup_watch *watch, struct notes *notes)
{
	static const char needs_bpf[] =
		"following that takes BPF, so run as root or with CAP_BPF and CAP_PERFMON";
	const struct columns *columns = &watch->chosen->shape.columns;

	for (size_t i = 0; watch->cgroups && i < columns->nr_cgroups; i++)
		if (watch->cgroups[i].is_removed)
			notes_add_loss(
				notes,
				"cgroup %s was removed, and a new one of its name is not counted; %s",
				columns_cgroup_name(columns, i), needs_bpf);
	if (!has_rows_for_new_cgroups(watch->chosen))
		report_new_matches(watch->chosen, "rows of threads are for one cgroup", notes);
	else if (watch->cgroups)
		report_new_matches(watch->chosen, needs_bpf, notes);
}
