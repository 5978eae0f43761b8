// SPDX-License-Identifier: MIT
#include "stages/spans/span_roles.h"

#include "base/mem.h"
#include "parse/spec/span_spec.h"
#include "stages/event_names.h"

/* What is known of the begins and ends of one family. */
struct family {
	size_t nr_begins;
	size_t nr_ends;
	bool begin_lacks_key;
	bool end_lacks_key;
};

/* Each hit would come twice, and open or close two spans. Merged files have one event each. */
static int refuse_twice(const struct stream_info *info, const char *name, struct error *err)
{
	if (info->nr_hosts > 1)
		return 0;
	return fail_usage(err,
			  "%s is among the events twice, which would spoil its spans; name it once",
			  name);
}

static bool *find_side(const struct stream_info *info, const char *list, unsigned int use,
		       struct error *err)
{
	bool *named = events_of_flag(info, list, use, err);
	struct strmap names = { 0 };

	if (!named)
		error_prepend(err, use == PART_FOR_BEGIN ? "--begin: " : "--end: ");
	for (size_t i = 0; named && i < info->nr_events; i++) {
		const char *name = info->events[i].name;
		size_t known = names.count;

		if (named[i] && strmap_add(&names, name, strlen(name))->index < known &&
		    refuse_twice(info, name, err)) {
			free(named);
			named = NULL;
		}
	}
	strmap_free(&names, NULL);
	return named;
}

/* A function's probe among the begins, with its return probe among the ends, spans its calls. */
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
		names[i] = xasprintf("%u %s%s", role->family, event->name,
				     role->ends ? "" : "__return");
		strmap_add(&sides[role->ends], names[i], strlen(names[i]));
	}
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		if (names[i] && role->tie == TIED_BY_THREAD &&
		    strmap_find(&sides[!role->ends], names[i], strlen(names[i])))
			role->tie = TIED_BY_CALL;
		free(names[i]);
	}
	strmap_free(&sides[0], NULL);
	strmap_free(&sides[1], NULL);
}

/* Between two places in Go code, the goroutine may change threads. */
static void find_goroutines(struct span_roles *roles)
{
	struct idmap others = { 0 }; /* the families that have an end elsewhere */

	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		if ((role->begins || role->ends) && !(roles->events[i].parts & PART_GOROUTINE))
			idmap_put(&others, role->family, role);
	}
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		if ((role->begins || role->ends) && role->tie == TIED_BY_THREAD &&
		    !idmap_get(&others, role->family))
			role->tie = TIED_BY_GOROUTINE;
	}
	idmap_free(&others, NULL);
}

static int find_named_pair(struct span_roles *roles, const struct span_options *options,
			   struct error *err)
{
	const struct stream_info *info = &roles->info;
	bool *begins AUTO_FREE = find_side(info, options->begin, PART_FOR_BEGIN, err);
	bool *ends AUTO_FREE = begins ? find_side(info, options->end, PART_FOR_END, err) : NULL;

	if (!ends)
		return -1;
	roles->ends_are_returns = true;
	for (size_t i = 0; i < info->nr_events; i++) {
		roles->by_event[i] = (struct span_role){ .begins = begins[i], .ends = ends[i] };
		roles->ends_at_exit |=
			ends[i] && !strcmp(info->events[i].name, "sched:sched_process_exit");
		if (ends[i] && info->events[i].kind != STREAM_RETURN_PROBE)
			roles->ends_are_returns = false;
	}
	return 0;
}

/* stages/spans/activities.h has found the pairs, and numbered them. */
static void tie_by_serial(struct span_role *role)
{
	const struct field_ref serial = { F_ADDR, .about = { "addr", VALUE_HEX } };

	role->tie = TIED_BY_FIELDS;
	*ARRAY_PUSH(role->begin_key.items, role->begin_key.count) = serial;
	*ARRAY_PUSH(role->end_key.items, role->end_key.count) = serial;
}

static void find_own_roles(struct span_roles *roles)
{
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		const struct stream_event *event = &roles->events[i];
		struct span_role *role = &roles->by_event[i];
		char *title AUTO_FREE = event->parts & PART_FOR_SPAN ? span_title(event) : NULL;

		role->enqueues = event->parts & PART_FOR_FROM;
		if (!title)
			continue;
		role->begins = event->parts & PART_FOR_BEGIN;
		role->ends = event->parts & PART_FOR_END;
		role->family = 1 + strmap_add(&roles->titles, title, strlen(title))->index;
		if (event_is_activity(event) && event->kind == STREAM_PLAIN)
			tie_by_serial(role);
	}
}

/* Where an event lacks the key, the first such error is left in `lack`. */
static void bind_keys(struct span_role *role, const struct stream_event *event, const char *key,
		      struct family *family, struct error *lack)
{
	const char *comma = strchrnul(key, ',');
	const char *of_end = *comma ? comma + 1 : key;
	struct error later;

	/* These pair in their own way. Only --from can use a key, that of a system call. */
	if (event_is_activity(event)) {
		family->end_lacks_key = true;
		family->begin_lacks_key |= event->kind != STREAM_CALL;
		if (!role->begins || event->kind != STREAM_CALL)
			return;
	}
	if (role->begins && key_fields_bind(&role->begin_key, event, key, comma - key,
					    lack->status ? &later : lack))
		family->begin_lacks_key = true;
	if (role->ends && key_fields_bind(&role->end_key, event, of_end, strlen(of_end),
					  lack->status ? &later : lack))
		family->end_lacks_key = true;
}

static size_t count_names(const char *names, const char *end)
{
	size_t count = 1;

	for (; names < end; names++)
		count += *names == '+';
	return count;
}

/*
 * The key ties a family whose begins and ends all have it, and leads from --from to a family whose
 * begins do. It must serve some family, and --begin and --end in any case.
 */
static int apply_key(struct span_roles *roles, const char *key, struct family *families,
		     struct error *err)
{
	const char *comma = strchrnul(key, ',');
	bool has_from = stream_parts(&roles->info) & PART_FOR_FROM;
	bool serves = false, fails_pair = false;
	struct error lack = { 0 };

	if (*comma && count_names(key, comma) != count_names(comma, strchr(comma, '\0')))
		return fail_usage(
			err,
			"--key: the two sides of '%.200s' differ in length; write it like A+B,C+D",
			key);
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];

		bind_keys(role, &roles->events[i], key, &families[role->family], &lack);
		if (role->enqueues &&
		    key_fields_bind(&role->begin_key, &roles->events[i], key, comma - key, err))
			return -1;
	}
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];
		const struct family *family = &families[role->family];

		if (!role->begins && !role->ends)
			continue;
		role->is_queued = has_from && !family->begin_lacks_key;
		if (!family->begin_lacks_key && !family->end_lacks_key)
			role->tie = TIED_BY_FIELDS;
		if (role->is_queued || role->tie == TIED_BY_FIELDS)
			serves = true;
		else if (!role->family)
			fails_pair = true;
	}
	if (serves && !fails_pair)
		return 0;
	if (!lack.status)
		return fail_usage(err, "system calls, processes and disk requests pair by "
				       "themselves; drop --key");
	*err = lack;
	return -1;
}

/* A glob may have brought a function's probe, and left out its return probe. */
static int check_families(struct span_roles *roles, struct family *families, struct error *err)
{
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		families[roles->by_event[i].family].nr_begins += roles->by_event[i].begins;
		families[roles->by_event[i].family].nr_ends += roles->by_event[i].ends;
	}
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		struct span_role *role = &roles->by_event[i];
		const struct family *family = &families[role->family];

		if (role->family && family->nr_begins > 1 &&
		    refuse_twice(&roles->info, roles->titles.entries[role->family - 1]->key, err))
			return -1;
		if (role->family && (role->begins || role->ends) &&
		    (!family->nr_begins || !family->nr_ends)) {
			role->begins = role->ends = false;
			roles->events[i].parts |= PART_SILENT;
		}
	}
	return 0;
}

static bool may_overlap(const struct span_role *role, const struct stream_event *event)
{
	return (role->tie == TIED_BY_FIELDS && strcmp(event->name, PROCESS_SPAN) != 0) ||
	       event->parts & PART_GOROUTINE;
}

static void describe(struct span_roles *roles, struct stream_event *event, bool unended)
{
	const struct span_role *role = &roles->by_event[event->index];

	if (role->family)
		event->name = roles->titles.entries[role->family - 1]->key;
	if (role->begins)
		event->parts |= PART_TITLE;
	if (unended ? role->begins : role->ends)
		event->parts |= PART_DURATION | PART_CARRIED | (unended ? 0 : PART_SELF) |
				(role->is_queued ? PART_QUEUED | PART_OVERLAPS : 0) |
				(may_overlap(role, event) ? PART_OVERLAPS : 0);
	else if (role->begins || role->ends || role->enqueues || event->parts & PART_FOR_PARKING)
		event->parts |= PART_SILENT;
}

static int tie_families(struct span_roles *roles, const struct span_options *options,
			struct error *err)
{
	struct family *families AUTO_FREE = xcalloc(1 + roles->titles.count, sizeof(*families));

	if (check_families(roles, families, err) ||
	    (options->key && apply_key(roles, options->key, families, err)))
		return -1;
	find_calls(roles);
	find_goroutines(roles);
	return 0;
}

int span_roles_find(struct span_roles *roles, const struct stream_info *info,
		    const struct span_options *options, struct error *err)
{
	*roles = (struct span_roles){
		.by_event = xcalloc(info->nr_events, sizeof(*roles->by_event)),
		.info = *info,
		.events = xmemdup(info->events, info->nr_events * sizeof(*info->events)),
	};
	roles->info.events = roles->events;
	if (options->begin && find_named_pair(roles, options, err))
		return -1;
	find_own_roles(roles);
	if (tie_families(roles, options, err))
		return -1;
	for (size_t i = 0; i < info->nr_events; i++)
		describe(roles, &roles->events[i], options->unended);
	return 0;
}

void span_roles_free(struct span_roles *roles)
{
	for (size_t i = 0; i < roles->info.nr_events; i++) {
		key_fields_free(&roles->by_event[i].begin_key);
		key_fields_free(&roles->by_event[i].end_key);
	}
	strmap_free(&roles->titles, NULL);
	free(roles->events);
	free(roles->by_event);
}
