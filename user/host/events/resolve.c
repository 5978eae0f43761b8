// SPDX-License-Identifier: MIT
#include "host/events/resolve.h"

#include "base/file.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "host/events/resolver.h"
#include "host/events/topdown.h"
#include "host/events/vendor_events.h"
#include "host/probes/site_scope.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "parse/spec/generic_events.h"
#include "types/positions.h"

#define FUNCTION_ADVICE "a function is uprobe:PATH:FUNCTION"

const struct pmus *resolver_pmus(struct resolver *resolver)
{
	if (!resolver->has_pmus)
		pmus_read(&resolver->pmus, resolver->root);
	resolver->has_pmus = true;
	return &resolver->pmus;
}

struct event *resolver_add(struct resolver *resolver, enum event_kind kind, const char *name)
{
	struct event *event = ARRAY_PUSH(resolver->list->events, resolver->list->count);

	event->kind = kind;
	event->name = xstrdup(name);
	event->unit = xstrdup("");
	event->scale = 1;
	event->syscall_nr = UNKNOWN_SYSCALL;
	return event;
}

struct probe_catalog *resolver_catalog(struct resolver *resolver)
{
	if (!resolver->list->probes)
		resolver->list->probes = probe_catalog_new(resolver->target);
	return resolver->list->probes;
}

static void resolver_free(struct resolver *resolver)
{
	pmus_free(&resolver->pmus);
	close_fd(&resolver->tracefs);
}

/* Without a `spec`, the target's default probes. */
static int resolve_probes(struct resolver *resolver, const struct event_spec *spec)
{
	struct probe_query query = { .kind = PROBE_USDT };
	struct event_list *list = resolver->list;
	struct probe_matches matches = { 0 };
	int result;

	if (spec)
		query = (struct probe_query){ .kind = spec->probe_kind,
					      .path = spec->path,
					      .provider = spec->scope,
					      .name = spec->name };
	result = probe_catalog_find(resolver_catalog(resolver), &query, &matches, resolver->err);
	for (size_t i = 0; !result && i < matches.count; i++) {
		struct event *event = resolver_add(resolver, EVENT_PROBE, matches.probes[i]->name);

		event->probe = matches.probes[i];
		result = event_set_probe_args(event, spec, resolver->err);
		if (result && spec)
			resolver->error_offset = spec->args_offset;
		else if (spec && spec->has_args)
			result = event_bind_args(event, spec, site_scope_open, list->probes,
						 &resolver->error_offset, resolver->err);
		else if (resolver->is_for_span && event->probe->kind == PROBE_RETURN)
			event_type_result(event, site_scope_open, list->probes);
	}
	free(matches.probes);
	return result;
}

static void consider(void *context, const struct event_name *name)
{
	suggest_consider(context, name->name);
	if (name->alias)
		suggest_consider(context, name->alias);
}

static int unknown_pmu(struct resolver *resolver, const char *name)
{
	const struct pmus *pmus = resolver_pmus(resolver);
	struct suggestions near = { .typed = name };

	for (size_t i = 0; i < pmus->count; i++) {
		/* cpu is too short to be near cpu_core, or armv8_pmuv3. */
		if (!strcmp(name, "cpu") && pmus->items[i].role == PMU_CORE)
			near.typed = pmus->items[i].name;
		suggest_consider(&near, pmus->items[i].name);
	}
	error_set(resolver->err, STATUS_USAGE, 0, "this machine has no PMU or event '%.200s'",
		  name);
	return suggest_append(&near, "see --list", resolver->err);
}

static const char *remedy_for(const char *name)
{
	/* perf's users are used to typing the name that perf probe gives a function. */
	if (!strncmp(name, "probe_", strlen("probe_")))
		return FUNCTION_ADVICE;
	if (!strncmp(name, "probe:", strlen("probe:")))
		return "a kernel function is kprobe:FUNCTION";
	if (!vendor_library_is_installed())
		return "see --list, or for a CPU vendor's names install " VENDOR_LIBRARY;
	return "see --list";
}

static int unknown_event(struct resolver *resolver, const char *name)
{
	struct suggestions near = { .typed = name };
	struct error ignored;

	counter_names_each(resolver_pmus(resolver), false, consider, &near);
	if (!near.count)
		tracepoint_names_each(resolver->root, consider, &near, &ignored);
	error_set(resolver->err, STATUS_USAGE, 0,
		  strpbrk(name, "*?[") ? "no event matches '%.200s'" : "unknown event '%.200s'",
		  name);
	return suggest_append(&near, remedy_for(name), resolver->err);
}

/* SYSTEM:NAME, EVENT:UMASK, or a generic event with mistyped modifiers. */
static int resolve_pair(struct resolver *resolver, const struct event_spec *spec)
{
	char *name AUTO_FREE = xasprintf("%s:%s", spec->scope, spec->name);
	struct generic_event generic;
	int result, as_vendor;

	if (spec->has_args) {
		resolver->error_offset = spec->args_offset;
		return fail_usage(resolver->err, ONLY_PROBES_TAKE_ARGS "; " FUNCTION_ADVICE);
	}
	result = resolve_tracepoints(resolver, spec);
	if (result == FOUND || (result < 0 && resolver->tracefs >= 0))
		return result;
	if (generic_event_find(spec->scope, &generic)) {
		resolver->error_offset += strlen(spec->scope) + 1;
		return fail_usage(resolver->err,
				  "unknown modifier in '%.100s'; use " MODIFIER_ADVICE, spec->name);
	}
	as_vendor = resolve_vendor_event(resolver, spec, name);
	if (as_vendor != NOT_FOUND)
		return as_vendor;
	return result < 0 ? -1 : unknown_event(resolver, name);
}

static int resolve_name(struct resolver *resolver, const struct event_spec *spec)
{
	int result = resolve_counter(resolver, spec);

	if (result != NOT_FOUND)
		return result;
	return spec->has_terms ? unknown_pmu(resolver, spec->name)
			       : unknown_event(resolver, spec->name);
}

static int resolve_spec(struct resolver *resolver, const struct event_spec *spec)
{
	switch (spec->kind) {
	case SPEC_PROBE:
		return resolve_probes(resolver, spec);
	case SPEC_TRACEPOINT:
		return resolve_pair(resolver, spec);
	case SPEC_BREAKPOINT:
		return resolve_breakpoint(resolver, spec);
	default:
		return resolve_name(resolver, spec);
	}
}

static bool same_pmu(const struct event *a, const struct event *b)
{
	return a->pmu && b->pmu ? !strcmp(a->pmu, b->pmu) : a->pmu == b->pmu;
}

/*
 * A group cannot span PMUs, so {cycles,instructions} on a hybrid CPU becomes one group for each
 * kind of core, and likewise for uncore boxes. The members that can count on any CPU form another.
 */
static void link_group(struct event *events, size_t count)
{
	bool pinned = events[0].attr.pinned, exclusive = events[0].attr.exclusive;

	for (size_t i = 1; i < count; i++) {
		size_t next = i;

		while (next < count && !same_pmu(&events[next], &events[i - 1]))
			next++;
		if (next < count) {
			struct event member = events[next];

			memmove(&events[i + 1], &events[i], (next - i) * sizeof(member));
			events[i] = member;
		}
		events[i].in_group = next < count;
		/* These hold for the whole group, whichever member comes to lead it. */
		events[i].attr.pinned = pinned;
		events[i].attr.exclusive = exclusive;
	}
}

static int add_events(struct resolver *resolver, const struct event_spec *spec,
		      const struct event_request *request)
{
	struct event_list *list = resolver->list;
	struct error *err = resolver->err;
	size_t first = list->count;
	int result;

	resolver->error_offset = spec->offset;
	result = resolve_spec(resolver, spec);
	for (size_t i = first; i < list->count && !result; i++) {
		list->events[i].topdown = topdown_part_of(resolver, &list->events[i]);
		result = apply_modifiers(resolver, &spec->modifiers, &list->events[i]);
	}
	/* A caret under the start of the only event would say nothing. */
	if (result && err->status == STATUS_USAGE &&
	    (resolver->error_offset || strchr(request->events, ',')))
		error_point_at(err, request->events, resolver->error_offset);
	for (size_t i = first; i < list->count && request->filter && !result; i++)
		result = event_set_filter(&list->events[i], request->filter, !spec->has_args, err);
	for (size_t i = first; i < list->count && !result; i++)
		if (spec->kind == SPEC_PROBE && (request->is_streamed || request->filter))
			event_fit_positions(&list->events[i], site_scope_open, list->probes);
	return result;
}

int resolve_events_under(const char *root, struct event_list *list,
			 const struct event_request *request, const struct target *target,
			 struct error *err)
{
	struct resolver resolver AUTO(resolver_free) = {
		.root = root,
		.list = list,
		.target = target,
		.err = err,
		.tracefs = -1,
		.is_for_span = request->use & PART_FOR_SPAN,
	};
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	size_t leader = 0;

	if (event_specs_parse(&specs, request->events, err))
		return -1;
	for (size_t i = 0; i < specs.count; i++) {
		const struct event_spec *spec = &specs.items[i];

		if (!spec->in_group)
			leader = list->count;
		if (add_events(&resolver, spec, request))
			return -1;
		if (spec->ends_group)
			link_group(&list->events[leader], list->count - leader);
	}
	return 0;
}

int resolve_events(struct event_list *list, const struct event_request *request,
		   const struct target *target, struct error *err)
{
	return resolve_events_under("", list, request, target, err);
}

int resolve_default_probes(struct event_list *list, const struct target *target, struct error *err)
{
	struct resolver resolver = { .list = list, .target = target, .err = err };

	return resolve_probes(&resolver, NULL);
}

/* Go's scheduler calls this to put a goroutine, its first argument, on a thread. */
static int add_parking_probe(struct event_list *list, const struct probe_file *file,
			     struct error *err)
{
	const struct probe_query query = {
		.kind = PROBE_FUNCTION, .path = file->path, .name = "runtime.execute", .file = file
	};
	struct probe_matches matches;
	struct event *event;

	if (probe_catalog_find(list->probes, &query, &matches, err))
		return error_prepend(err, "--why and --counters must see goroutines park: ");
	event = resolver_add(&(struct resolver){ .list = list }, EVENT_PROBE,
			     matches.probes[0]->name);
	event->probe = matches.probes[0];
	event->use = PART_FOR_PARKING;
	*ARRAY_PUSH(event->args, event->nr_args) =
		(struct event_arg){ .name = xstrdup("goroutine"), .type = ARG_HEX };
	free(matches.probes);
	return 0;
}

static bool may_span_goroutines(const struct event *event)
{
	return event->kind == EVENT_PROBE && probe_is_in_go(event->probe) &&
	       (!event->use || event->use & (PART_FOR_BEGIN | PART_FOR_END));
}

int resolve_parking_probes(struct event_list *list, struct error *err)
{
	struct idmap files = { 0 };
	int result = 0;

	for (size_t i = 0, count = list->count; !result && i < count; i++) {
		const struct probe *probe = list->events[i].probe;
		size_t nr_sites = may_span_goroutines(&list->events[i]) ? probe->nr_sites : 0;

		for (size_t j = 0; !result && j < nr_sites; j++)
			if (!idmap_put(&files, (uintptr_t)probe->sites[j].file, list))
				result = add_parking_probe(list, probe->sites[j].file, err);
	}
	idmap_free(&files, NULL);
	return result;
}

void event_list_free(struct event_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		event_release(&list->events[i]);
	free(list->events);
	if (list->probes)
		probe_catalog_free(list->probes);
	*list = (struct event_list){ 0 };
}
