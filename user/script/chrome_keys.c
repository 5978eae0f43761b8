// SPDX-License-Identifier: MIT
/* In a Chrome trace, arguments share one object with the stack, the counters and some fields. */
#include "base/escape.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "script/formats.h"

#define FIELDS_IN_ARGS (FIELD(PERIOD) | FIELD(ADDR) | PLACE_FIELDS)

/* What a line has besides its arguments. */
struct neighbours {
	unsigned int fields;
	bool stack;
	bool counters;
	bool is_queued;
};

static bool is_taken(struct neighbours neighbours, const char *name)
{
	for (enum field field = 0; field < NR_LINE_FIELDS; field++)
		if (neighbours.fields & FIELDS_IN_ARGS & 1U << field &&
		    !strcmp(name, field_name(field)))
			return true;
	return !strcmp(name, "truncated") || (neighbours.is_queued && !strcmp(name, "queued_ns")) ||
	       (neighbours.fields & FIELD(SELF) && !strcmp(name, "self_ns")) ||
	       (neighbours.stack && !strcmp(name, "stack")) ||
	       (neighbours.counters && !strcmp(name, "counters"));
}

/* `names` has those of all arguments of the run. */
static void separate(struct label *label, struct neighbours neighbours, const struct strmap *names)
{
	char *key AUTO_FREE = NULL;

	if (!is_taken(neighbours, label->name))
		return;
	do {
		char *longer = xasprintf("arg_%s", key ?: label->name);

		free(key);
		key = longer;
	} while (strmap_find(names, key, strlen(key)));
	label->json.len = 0;
	escape_json(&label->json, key, strlen(key));
	buf_char(&label->json, ':');
}

void chrome_separate_keys(struct layout *layout)
{
	struct event_layout *events = layout->events, *end = events + layout->info->nr_events;
	struct neighbours of_carriers = { .counters = layout->info->nr_counters,
					  .is_queued = layout->parts & PART_QUEUED };
	struct strmap names = { 0 };

	for (const struct event_layout *event = events; event < end; event++) {
		for (size_t i = 0; i < event->event->nr_fields; i++)
			strmap_add(&names, event->args[i].name, strlen(event->args[i].name));
		if (!(event->event->parts & PART_CARRIED))
			continue;
		of_carriers.fields |= event->fields;
		of_carriers.stack |= event->shows_stack;
	}
	for (struct event_layout *event = events; event < end; event++) {
		struct neighbours own = { event->fields, event->shows_stack, of_carriers.counters,
					  of_carriers.is_queued };

		for (size_t i = 0; i < event->event->nr_fields; i++)
			separate(&event->args[i], own, &names);
	}
	for (size_t i = 0; i < layout->info->nr_carried; i++)
		separate(&layout->carried[i], of_carriers, &names);
	strmap_free(&names, NULL);
}
