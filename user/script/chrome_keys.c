// SPDX-License-Identifier: MIT
/* In a Chrome trace, arguments share one object with the stack, the counters and some fields. */
#include "base/escape.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "script/layout.h"

#define FIELDS_IN_ARGS (FIELD(PERIOD) | FIELD(ADDR) | PLACE_FIELDS)

/* What a line has besides its arguments. */
struct neighbours {
	unsigned int fields;
	bool stack;
	bool counters;
};

static bool is_taken(struct neighbours neighbours, const char *name)
{
	for (enum field field = 0; field < NR_LINE_FIELDS; field++)
		if (neighbours.fields & FIELDS_IN_ARGS & 1U << field &&
		    !strcmp(name, field_name(field)))
			return true;
	return !strcmp(name, "truncated") || (neighbours.stack && !strcmp(name, "stack")) ||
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

void layout_separate_chrome_keys(struct layout *layout)
{
	struct event_layout *events = layout->events, *end = events + layout->info->nr_events;
	struct neighbours of_ends = { .counters = layout->info->nr_counters };
	struct strmap names = { 0 };

	for (const struct event_layout *event = events; event < end; event++) {
		for (size_t i = 0; i < event->nr_args; i++)
			strmap_add(&names, event->args[i].name, strlen(event->args[i].name));
		of_ends.fields |= event->ends_span ? event->fields : 0;
		of_ends.stack |= event->ends_span && event->shows_stack;
	}
	for (struct event_layout *event = events; event < end; event++) {
		struct neighbours own = { event->fields, event->shows_stack, of_ends.counters };

		for (size_t i = 0; i < event->nr_args; i++)
			separate(&event->args[i], own, &names);
		for (size_t i = 0; i < event->nr_carried; i++)
			separate(&event->carried[i].label, of_ends, &names);
	}
	strmap_free(&names, NULL);
}
