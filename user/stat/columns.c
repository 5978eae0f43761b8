// SPDX-License-Identifier: MIT
#include "stat/columns.h"

#include <math.h>
#include <string.h>

#include "base/mem.h"

#define MIN_UNIT_WIDTH 4

size_t columns_cgroup(const struct columns *columns, const char *name)
{
	return strmap_add(columns->cgroups, name, strlen(name))->index;
}

/* The column of an earlier box of the same uncore event, or NO_COLUMN. */
static size_t column_to_merge_with(const struct columns *columns, size_t index)
{
	size_t key = columns->events[index].event.merge_key;

	for (size_t i = 0; key && i < index; i++)
		if (columns->events[i].event.merge_key == key &&
		    columns->placements[i].cgroup == columns->placements[index].cgroup)
			return columns->placements[i].column;
	return NO_COLUMN;
}

/* The first event of a name in each cgroup gets the name itself, the second "name#2", and so on. */
static char *next_heading(struct strmap *taken, const char *name, size_t cgroup)
{
	for (size_t number = 1;; number++) {
		char *heading = number == 1 ? xstrdup(name) : xasprintf("%s#%zu", name, number);
		char *key AUTO_FREE = xasprintf("%zu %s", cgroup, heading);

		if (!strmap_find(taken, key, strlen(key))) {
			strmap_add(taken, key, strlen(key));
			return heading;
		}
		free(heading);
	}
}

static size_t add_column(struct columns *columns, const struct stat_event *event, const char *name,
			 const char *heading, size_t group)
{
	*ARRAY_PUSH(columns->items, columns->count) = (struct column){
		.name = xstrdup(name),
		.heading = strmap_add(&columns->headings, heading, strlen(heading))->key,
		.event = &event->event,
		.group = group,
		.by_default = event->by_default,
		.fractional = floor(event->event.scale) != event->event.scale,
	};
	columns->unit_width = MAX(columns->unit_width, (int)strlen(event->event.unit));
	return columns->count - 1;
}

void columns_init(struct columns *columns, const struct stat_event *events, size_t nr_events,
		  bool merge)
{
	struct strmap taken = { 0 };
	size_t group = 0;

	*columns = (struct columns){
		.events = events,
		.placements = xcalloc(nr_events, sizeof(*columns->placements)),
		.nr_events = nr_events,
		.cgroups = xcalloc(1, sizeof(*columns->cgroups)),
		.unit_width = MIN_UNIT_WIDTH,
	};
	for (size_t i = 0; i < nr_events; i++) {
		const struct event *event = &events[i].event;
		struct placement *place = &columns->placements[i];

		group += !event->in_group;
		place->cgroup = columns_cgroup(columns, event->cgroup ?: "");
		if (event->cgroup && !columns->has_cgroups)
			columns->model_cgroup = place->cgroup;
		columns->has_cgroups |= event->cgroup != NULL;
		place->column = merge ? column_to_merge_with(columns, i) : NO_COLUMN;
		place->merged = place->column != NO_COLUMN;
		if (!place->merged) {
			const char *name =
				event->merge_key && !merge ? event->box_name : event->name;
			char *heading AUTO_FREE = next_heading(&taken, name, place->cgroup);

			place->column = columns_find(columns, heading);
			if (place->column == NO_COLUMN)
				place->column =
					add_column(columns, &events[i], name, heading, group);
		}
		columns->items[place->column].supported |= !events[i].unsupported;
	}
	if (!nr_events)
		columns_cgroup(columns, "");
	columns->nr_cgroups = columns->cgroups->count;
	strmap_free(&taken, NULL);
}

void columns_free(struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		free(columns->items[i].name);
	free(columns->items);
	strmap_free(&columns->headings, NULL);
	free(columns->placements);
	if (columns->cgroups)
		strmap_free(columns->cgroups, NULL);
	free(columns->cgroups);
}

size_t columns_find(const struct columns *columns, const char *heading)
{
	const struct strmap_entry *entry =
		strmap_find(&columns->headings, heading, strlen(heading));

	return entry ? entry->index : NO_COLUMN;
}
