// SPDX-License-Identifier: MIT
/* Which events begin and end spans, and which of their arguments matter. */
#include "base/hashmap.h"
#include "base/mem.h"
#include "base/suggest.h"
#include "script/carried.h"
#include "script/event_names.h"
#include "script/layout.h"

#define NOT_FOUND SIZE_MAX

static size_t find_arg(const struct event_layout *event, const char *name)
{
	for (size_t i = 0; i < event->nr_args; i++)
		if (!strcmp(event->args[i].name, name))
			return i;
	return NOT_FOUND;
}

static int find_key(const struct event_layout *event, const char *name, size_t *index,
		    struct error *err)
{
	struct suggestions near = { .typed = name };

	*index = find_arg(event, name);
	if (*index != NOT_FOUND)
		return 0;
	for (size_t i = 0; i < event->nr_args; i++)
		suggest_consider(&near, event->args[i].name);
	error_set(err, STATUS_USAGE, 0, "--key: %s has no argument '%s'", event->event->name, name);
	return suggest_append(&near, "name its arguments, as in EVENT(id,size)", err);
}

static int find_keys(struct event_layout *event, const char *key, struct error *err)
{
	const char *comma = strchrnul(key, ',');
	char *begin_name AUTO_FREE = xstrndup(key, comma - key);

	if (event->begins_span && find_key(event, begin_name, &event->begin_key, err))
		return -1;
	return event->ends_span ? find_key(event, *comma ? comma + 1 : key, &event->end_key, err)
				: 0;
}

/* Names such as arg1 are a probe's own: the user has not asked for those arguments. */
static bool is_named(const struct event_layout *event, size_t index)
{
	const char *name = event->args[index].name;

	return event->event->kind != STREAM_PROBE || strncmp(name, "arg", 3) != 0 || !name[3] ||
	       name[3 + strspn(name + 3, "0123456789")];
}

static bool an_end_has(const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->info->nr_events; i++)
		if (layout->events[i].ends_span && find_arg(&layout->events[i], name) != NOT_FOUND)
			return true;
	return false;
}

static char *carried_name(const struct layout *layout, const struct event_layout *begin,
			  const char *name)
{
	char *shown = xstrdup(name);

	while (an_end_has(layout, shown) ||
	       (strcmp(shown, name) != 0 && find_arg(begin, shown) != NOT_FOUND)) {
		char *shorter AUTO_FREE = shown;

		shown = xasprintf("begin_%s", shorter);
	}
	return shown;
}

static void choose_carried(const struct layout *layout, struct event_layout *begin)
{
	const char *key = layout->spans->key;

	for (size_t i = 0; i < begin->nr_args; i++) {
		const char *name = begin->args[i].name;

		/* The end prints the key. */
		if (!is_named(begin, i) || (key && !strcmp(name, key)))
			continue;

		char *shown AUTO_FREE = carried_name(layout, begin, name);
		struct carried_arg *carried = ARRAY_PUSH(begin->carried, begin->nr_carried);

		carried->index = i;
		carried->look = begin->event->fields[i].look;
		label_init(&carried->label, shown);
	}
	if (layout->style->format == FORMAT_TEXT)
		carried_choose_looks(begin);
}

/* Each hit would come twice, and open or close two spans. Merged files have one event each. */
static int check_named_once(const struct stream_info *info, const bool *begins, const bool *ends,
			    struct error *err)
{
	struct strmap names = { 0 };
	const char *repeated = NULL;

	for (size_t i = 0; i < info->nr_events && info->nr_hosts <= 1; i++) {
		const char *name = info->events[i].name;
		size_t known = names.count;

		if ((begins[i] || ends[i]) && strmap_add(&names, name, strlen(name))->index < known)
			repeated = name;
	}
	strmap_free(&names, NULL);
	if (repeated)
		return fail_usage(err,
				  "%s is among the events twice, which would spoil its spans; "
				  "name it once",
				  repeated);
	return 0;
}

static void find_calls(struct layout *layout)
{
	struct strmap sides[2] = {
		0
	}; /* the names of return probes: of the begins, and the ends */
	char **names AUTO_FREE = xcalloc(layout->info->nr_events, sizeof(*names));

	for (size_t i = 0; i < layout->info->nr_events; i++) {
		const struct event_layout *event = &layout->events[i];
		enum stream_event_kind kind = event->ends_span ? STREAM_RETURN_PROBE : STREAM_PROBE;

		if (event->begins_span == event->ends_span || event->event->kind != kind)
			continue;
		names[i] =
			xasprintf("%s%s", event->event->name, event->ends_span ? "" : "__return");
		strmap_add(&sides[event->ends_span], names[i], strlen(names[i]));
	}
	for (size_t i = 0; i < layout->info->nr_events; i++) {
		struct event_layout *event = &layout->events[i];

		event->spans_calls = names[i] && strmap_find(&sides[!event->ends_span], names[i],
							     strlen(names[i]));
		free(names[i]);
	}
	strmap_free(&sides[0], NULL);
	strmap_free(&sides[1], NULL);
}

int layout_find_span_roles(struct layout *layout, struct error *err)
{
	const struct span_options *options = layout->spans;
	bool *begins AUTO_FREE = events_named(layout->info, options->begin, err);
	bool *ends AUTO_FREE = begins ? events_named(layout->info, options->end, err) : NULL;

	if (!ends)
		return error_prepend(err, begins ? "--end: " : "--begin: ");
	if (check_named_once(layout->info, begins, ends, err))
		return -1;
	for (size_t i = 0; i < layout->info->nr_events; i++) {
		layout->events[i].begins_span = begins[i];
		layout->events[i].ends_span = ends[i];
		if (options->key && find_keys(&layout->events[i], options->key, err))
			return -1;
	}
	for (size_t i = 0; i < layout->info->nr_events; i++)
		if (begins[i])
			choose_carried(layout, &layout->events[i]);
	if (!options->key)
		find_calls(layout);
	return 0;
}
