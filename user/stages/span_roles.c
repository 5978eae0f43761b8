// SPDX-License-Identifier: MIT
#include "stages/span_roles.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "stages/event_names.h"

static bool has_field(const struct stream_event *event, const char *name)
{
	return field_bind(&(struct field_scope){ event, FIELD(OWN) }, name,
			  &(struct field_ref){ 0 });
}

static int bind_key(const struct stream_event *event, const char *name, struct field_ref *key,
		    struct error *err)
{
	const struct field_scope scope = { event, FIELD(OWN) };
	struct suggestions near = { .typed = name };

	if (field_bind(&scope, name, key))
		return 0;
	field_suggest(&scope, &near);
	error_set(err, STATUS_USAGE, 0, "--key: %s has no argument '%s'", event->name, name);
	return suggest_append(&near, "name its arguments, as in EVENT(id,size)", err);
}

static int bind_keys(struct span_role *role, const struct stream_event *event, const char *key,
		     struct error *err)
{
	const char *comma = strchrnul(key, ',');
	char *begin_name AUTO_FREE = xstrndup(key, comma - key);

	if (role->begins && bind_key(event, begin_name, &role->begin_key, err))
		return -1;
	return role->ends ? bind_key(event, *comma ? comma + 1 : key, &role->end_key, err) : 0;
}

/* Names such as arg1 are a probe's own: the user has not asked for those arguments. */
static bool is_named(const struct stream_event *event, const char *name)
{
	return event->kind != STREAM_PROBE || strncmp(name, "arg", 3) != 0 || !name[3] ||
	       name[3 + strspn(name + 3, "0123456789")];
}

static char *carried_name(const struct stream_event *begin, const char *name,
			  const struct strmap *of_ends)
{
	char *shown = xstrdup(name);

	while (strmap_find(of_ends, shown, strlen(shown)) ||
	       (strcmp(shown, name) != 0 && has_field(begin, shown))) {
		char *shorter AUTO_FREE = shown;

		shown = xasprintf("begin_%s", shorter);
	}
	return shown;
}

static void carry_fields(struct span_roles *roles, const struct stream_event *begin,
			 const struct span_options *options, const struct strmap *of_ends)
{
	struct span_role *role = &roles->by_event[begin->index];

	role->first_carried = roles->info.nr_carried;
	for (size_t i = 0; i < begin->nr_fields; i++) {
		const char *name = begin->fields[i].name;

		/* The end prints the key. */
		if (!is_named(begin, name) || (options->key && !strcmp(name, options->key)))
			continue;

		struct carried_field *carried = ARRAY_PUSH(roles->carried, roles->info.nr_carried);
		struct carried_source *source = ARRAY_PUSH(roles->sources, roles->nr_sources);

		*carried = (struct carried_field){ carried - roles->carried, begin->fields[i] };
		carried->about.name = carried_name(begin, name, of_ends);
		source->index = i;
		if (options->as_printed && printed_place_find(&source->printed, begin, i))
			carried->about.look = LOOK_BARE;
		role->nr_carried++;
	}
}

static void choose_carried(struct span_roles *roles, const struct span_options *options)
{
	const struct stream_event *events = roles->events;
	struct strmap of_ends = { 0 };

	for (size_t i = 0; i < roles->info.nr_events; i++)
		for (size_t j = 0; roles->by_event[i].ends && j < events[i].nr_fields; j++)
			strmap_add(&of_ends, events[i].fields[j].name,
				   strlen(events[i].fields[j].name));
	for (size_t i = 0; i < roles->info.nr_events; i++)
		if (roles->by_event[i].begins)
			carry_fields(roles, &events[i], options, &of_ends);
	roles->info.carried = roles->carried;
	strmap_free(&of_ends, NULL);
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

static void find_calls(struct span_roles *roles)
{
	/* The names of return probes: of the begins, and of the ends. */
	struct strmap sides[2] = { 0 };
	char **names AUTO_FREE = xcalloc(roles->info.nr_events, sizeof(*names));

	for (size_t i = 0; i < roles->info.nr_events; i++) {
		const struct span_role *role = &roles->by_event[i];
		const struct stream_event *event = &roles->events[i];

		if (role->begins == role->ends ||
		    event->kind != (role->ends ? STREAM_RETURN_PROBE : STREAM_PROBE))
			continue;
		names[i] = xasprintf("%s%s", event->name, role->ends ? "" : "__return");
		strmap_add(&sides[role->ends], names[i], strlen(names[i]));
	}
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		role->spans_calls =
			names[i] && strmap_find(&sides[!role->ends], names[i], strlen(names[i]));
		free(names[i]);
	}
	strmap_free(&sides[0], NULL);
	strmap_free(&sides[1], NULL);
}

static unsigned int parts_of(const struct span_role *role, bool has_key)
{
	unsigned int parts = role->begins ? PART_TITLE : 0;

	if (role->ends)
		return parts | PART_DURATION | PART_CARRIED | (has_key ? PART_OVERLAPS : 0);
	return role->begins ? parts | PART_SILENT : 0;
}

int span_roles_find(struct span_roles *roles, const struct stream_info *info,
		    const struct span_options *options, struct error *err)
{
	bool *begins AUTO_FREE = events_named(info, options->begin, err);
	bool *ends AUTO_FREE = begins ? events_named(info, options->end, err) : NULL;

	*roles = (struct span_roles){
		.has_key = options->key,
		.by_event = xcalloc(info->nr_events, sizeof(*roles->by_event)),
		.info = *info,
		.events = xmemdup(info->events, info->nr_events * sizeof(*info->events)),
	};
	roles->info.events = roles->events;
	if (!ends)
		return error_prepend(err, begins ? "--end: " : "--begin: ");
	if (check_named_once(info, begins, ends, err))
		return -1;
	for (size_t i = 0; i < info->nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		*role = (struct span_role){ .begins = begins[i], .ends = ends[i] };
		roles->events[i].parts |= parts_of(role, roles->has_key);
		if (options->key && bind_keys(role, &info->events[i], options->key, err))
			return -1;
	}
	choose_carried(roles, options);
	if (!options->key)
		find_calls(roles);
	return 0;
}

void span_roles_free(struct span_roles *roles)
{
	for (size_t i = 0; i < roles->nr_sources; i++) {
		free((void *)roles->carried[i].about.name);
		printed_place_free(&roles->sources[i].printed);
	}
	free(roles->sources);
	free(roles->carried);
	free(roles->events);
	free(roles->by_event);
}
