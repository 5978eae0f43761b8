// SPDX-License-Identifier: MIT
#include "stages/event_names.h"

#include "base/mem.h"
#include "base/suggest.h"
#include "parse/spec/span_spec.h"

static int check_event_exists(const struct stream_info *info, const struct event_spec *spec,
			      struct error *err)
{
	struct suggestions near = { .typed = spec->text };

	for (size_t i = 0; i < info->nr_events; i++)
		if (event_spec_matches(spec, info->events[i].name))
			return 0;
	for (size_t i = 0; i < info->nr_events; i++)
		suggest_consider(&near, info->events[i].name);
	error_set(err, STATUS_USAGE, 0, "'%.200s' is not among the events", spec->text);
	return suggest_append(&near, "--header lists them", err);
}

bool *events_named(const struct stream_info *info, const char *list, struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	bool *named;

	if (event_specs_parse(&specs, list, err))
		return NULL;
	for (size_t i = 0; i < specs.count; i++)
		if (check_event_exists(info, &specs.items[i], err))
			return NULL;
	named = xcalloc(info->nr_events, sizeof(*named));
	for (size_t i = 0; i < specs.count; i++)
		for (size_t j = 0; j < info->nr_events; j++)
			named[j] |= event_spec_matches(&specs.items[i], info->events[j].name);
	return named;
}

bool *events_of_flag(const struct stream_info *info, const char *list, unsigned int use,
		     struct error *err)
{
	bool *named = events_named(info, list, err);
	unsigned int wanted = 0;

	for (size_t i = 0; i < info->nr_events; i++)
		if ((info->events[i].parts & USE_PARTS) == use)
			wanted = use;
	for (size_t i = 0; named && i < info->nr_events; i++)
		named[i] &= (info->events[i].parts & USE_PARTS) == wanted;
	return named;
}

/* One that was recorded for this use is best, and then one that was for none in particular. */
static int fitness(const struct stream_event *event, unsigned int use)
{
	unsigned int recorded = event->parts & USE_PARTS;

	return recorded == use ? 2 : !recorded;
}

static bool may_serve(const struct stream_event *event, const struct event_spec *spec,
		      unsigned int use)
{
	return event_spec_matches(spec, event->name) &&
	       (use != (PART_FOR_SPAN | PART_FOR_BEGIN) || event->kind != STREAM_RETURN_PROBE);
}

bool *events_for_use(const struct stream_info *info, const struct event_spec *spec,
		     unsigned int use, struct error *err)
{
	const struct stream_event *events = info->events;
	struct strmap best = { 0 }; /* an event for each name */
	bool *fits;

	if (check_event_exists(info, spec, err))
		return NULL;
	fits = xcalloc(info->nr_events, sizeof(*fits));
	for (size_t i = 0; i < info->nr_events; i++) {
		struct strmap_entry *entry;

		fits[i] = may_serve(&events[i], spec, use);
		entry = fits[i] ? strmap_add(&best, events[i].name, strlen(events[i].name)) : NULL;
		if (entry &&
		    (!entry->value || fitness(&events[i], use) > fitness(entry->value, use)))
			entry->value = (void *)&events[i];
	}
	for (size_t i = 0; i < info->nr_events; i++)
		if (fits[i])
			fits[i] = fitness(&events[i], use) ==
				  fitness(strmap_find(&best, events[i].name, strlen(events[i].name))
						  ->value,
					  use);
	strmap_free(&best, NULL);
	return fits;
}

/* Whether `wide` selects the event that `narrow` spells, a glob in it being taken as a name. */
static bool covers(const struct event_spec *wide, const struct event_spec *narrow)
{
	char *printed AUTO_FREE = NULL;

	if (narrow->kind == SPEC_PROBE && narrow->probe_kind == PROBE_USDT)
		printed = xasprintf("sdt_%s:%s", narrow->scope, narrow->name);
	else if (narrow->kind == SPEC_PROBE)
		printed = function_probe_name(narrow->probe_kind, narrow->path, narrow->name);
	return event_spec_matches(wide, printed ?: narrow->text);
}

static bool overlaps(const struct event_spec *spec, const struct event_specs *others)
{
	for (size_t i = 0; i < others->count; i++)
		if (covers(spec, &others->items[i]) || covers(&others->items[i], spec))
			return true;
	return false;
}

int request_span_events(struct event_requests *requests, const char *list, struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };

	if (event_specs_parse(&specs, list, err))
		return -1;
	for (size_t i = 0; i < requests->count; i++) {
		struct event_specs requested AUTO(event_specs_free) = { 0 };

		if (requests->items[i].use)
			continue;
		if (event_specs_parse(&requested, requests->items[i].events, err))
			return -1;
		for (size_t j = 0; j < specs.count; j++) {
			if (!overlaps(&specs.items[j], &requested))
				continue;
			if (!specs.items[j].has_args || strstr(requests->items[i].events, list))
				return 0;
			return fail_usage(err,
					  "%.200s is already traced by '%.200s'; name its "
					  "arguments only there",
					  specs.items[j].text, requests->items[i].events);
		}
	}
	ARRAY_PUSH(requests->items, requests->count)->events = list;
	return 0;
}

int requests_name_files(const struct event_requests *requests, struct error *err)
{
	int all = 1;

	for (size_t i = 0; all >= 0 && i < requests->count; i++) {
		int names = request_names_files(&requests->items[i], err);

		all = MIN(all, names);
	}
	return all;
}
