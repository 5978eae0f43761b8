// SPDX-License-Identifier: MIT
/* Events that are not probes or tracepoints. One name may stand for a counter on several PMUs. */
#include "base/mem.h"
#include "host/events/resolver.h"
#include "host/events/vendor_events.h"
#include "parse/spec/event_release.h"
#include "parse/spec/generic_events.h"

static bool is_hybrid(struct resolver *resolver, const struct pmu *pmu)
{
	return pmu->role == PMU_CORE && resolver_pmus(resolver)->nr_core > 1;
}

/* The event as it would be typed for that PMU alone. `name` is NULL if a PMU was typed. */
static char *name_on(const struct event_spec *spec, const struct pmu *pmu, const char *name)
{
	const char *terms = spec->has_terms ? strchr(spec->text, '/') : NULL;

	if (!name)
		return xasprintf("%s%s", pmu->name, terms);
	if (terms && terms[1] != '/')
		return xasprintf("%s/%s,%s", pmu->name, name, terms + 1);
	return xasprintf("%s/%s/%s", pmu->name, name, spec->suffix);
}

static struct event *add_on(struct resolver *resolver, const struct event_spec *spec,
			    const struct pmu *pmu, const char *name)
{
	char *own_name AUTO_FREE = is_hybrid(resolver, pmu) ? name_on(spec, pmu, name) : NULL;
	struct event *event =
		resolver_add(resolver, EVENT_COUNTER, own_name ? own_name : spec->text);

	event->attr.type = pmu->type;
	event->is_uncore = pmu->role == PMU_UNCORE;
	if (event->is_uncore || own_name) {
		event->pmu = xstrdup(pmu->name);
		for (size_t i = 0; i < pmu->cpus.count; i++)
			id_list_add(&event->cpus, pmu->cpus.ids[i]);
	}
	return event;
}

static void drop_last(struct event_list *list)
{
	event_release(&list->events[--list->count]);
}

/* Marks the uncore events from `first` on as one, if there are several. */
static void merge_boxes(struct event_list *list, size_t first, const struct event_spec *spec)
{
	for (size_t i = first; i < list->count && list->count - first > 1; i++) {
		struct event *event = &list->events[i];

		if (!event->is_uncore)
			continue;
		event->merge_key = first + 1;
		if (spec->has_terms && !strcmp(event->name, spec->text))
			event->box_name = xasprintf("%s%s", event->pmu, strchr(spec->text, '/'));
		else
			event->box_name = xasprintf("%s [%s]", event->name, event->pmu);
	}
}

static int resolve_plain_generic(struct resolver *resolver, const struct event_spec *spec,
				 const struct generic_event *generic)
{
	static const struct {
		const char *unit;
		double scale;
	} units[] = {
		[COUNTS_EVENTS] = { "", 1 },
		[COUNTS_MSEC] = { "msec", 1e-6 },
		[COUNTS_NS] = { "ns", 1 },
	};
	struct event *event = resolver_add(resolver, generic->kind, spec->text);

	generic_event_encode(generic, NULL, &event->attr);
	free(event->unit);
	event->unit = xstrdup(units[generic->counts].unit);
	event->scale = units[generic->counts].scale;
	return apply_terms(resolver, spec, NULL, event);
}

static int resolve_generic(struct resolver *resolver, const struct event_spec *spec,
			   const struct generic_event *generic)
{
	const struct pmus *pmus =
		generic_event_is_hardware(generic) ? resolver_pmus(resolver) : NULL;

	if (!pmus || pmus->nr_core < 2)
		return resolve_plain_generic(resolver, spec, generic);
	for (const struct pmu *pmu = pmus->items; pmu < pmus->items + pmus->count; pmu++) {
		struct event *event;

		if (pmu->role != PMU_CORE)
			continue;
		event = add_on(resolver, spec, pmu, spec->name);
		if (apply_hybrid_generic(resolver, spec, pmu, generic, event) ||
		    apply_terms(resolver, spec, NULL, event))
			return -1;
	}
	return FOUND;
}

static bool has_pmu_named(const struct pmus *pmus, const char *name)
{
	for (size_t i = 0; i < pmus->count; i++)
		if (!strcmp(pmus->items[i].name, name))
			return true;
	return false;
}

/* PMU/TERMS/ */
static int resolve_on_pmus(struct resolver *resolver, const struct event_spec *spec)
{
	const struct pmus *pmus = resolver_pmus(resolver);
	bool is_exact = has_pmu_named(pmus, spec->name);
	int result = NOT_FOUND;

	for (size_t i = 0; i < pmus->count; i++) {
		const struct pmu *pmu = &pmus->items[i];

		if (is_exact ? strcmp(pmu->name, spec->name) != 0 : !pmu_matches(pmu, spec->name))
			continue;
		if (pmu->type == PERF_TYPE_TRACEPOINT)
			return fail_usage(resolver->err, "name a tracepoint as SYSTEM:NAME");
		if (apply_terms(resolver, spec, pmu, add_on(resolver, spec, pmu, NULL)))
			return -1;
		result = FOUND;
	}
	return result;
}

/* The bare name of an event of /sys, on every PMU that has it. */
static int resolve_pmu_event(struct resolver *resolver, const struct event_spec *spec)
{
	const struct pmus *pmus = resolver_pmus(resolver);
	size_t first = resolver->list->count;

	for (size_t i = 0; i < pmus->count; i++) {
		const struct pmu *pmu = &pmus->items[i];
		struct event *event = add_on(resolver, spec, pmu, spec->name);
		int result = apply_pmu_event(resolver, spec, pmu, spec->name, event);

		if (result == NOT_FOUND)
			drop_last(resolver->list);
		else if (result || apply_terms(resolver, spec, pmu, event))
			return -1;
	}
	return resolver->list->count > first ? FOUND : NOT_FOUND;
}

static int add_vendor_event(struct resolver *resolver, const struct event_spec *spec,
			    const char *name, const struct perf_event_attr *attr)
{
	const struct pmus *pmus = resolver_pmus(resolver);
	const struct pmu *pmu = NULL;
	struct event *event;

	for (size_t i = 0; i < pmus->count; i++)
		if (pmus->items[i].type == attr->type)
			pmu = &pmus->items[i];
	event = pmu ? add_on(resolver, spec, pmu, name)
		    : resolver_add(resolver, EVENT_COUNTER, spec->text);
	event->attr = *attr;
	return apply_terms(resolver, spec, pmu, event);
}

int resolve_vendor_event(struct resolver *resolver, const struct event_spec *spec, const char *name)
{
	const struct pmus *pmus = resolver_pmus(resolver);
	struct perf_event_attr attr = { 0 };
	size_t first = resolver->list->count;
	const char *why;

	for (size_t i = 0; i < pmus->count; i++)
		if (is_hybrid(resolver, &pmus->items[i]) &&
		    vendor_event_encode(name, &pmus->items[i].type, &attr, &why) &&
		    add_vendor_event(resolver, spec, name, &attr))
			return -1;
	if (resolver->list->count > first)
		return FOUND;
	if (vendor_event_encode(name, NULL, &attr, &why))
		return add_vendor_event(resolver, spec, name, &attr);
	if (why)
		return fail_usage(resolver->err, "%s: %s; see --list '%.*s*'", name, why,
				  (int)strcspn(name, ".:"), name);
	return NOT_FOUND;
}

int resolve_counter(struct resolver *resolver, const struct event_spec *spec)
{
	size_t first = resolver->list->count;
	struct generic_event generic;
	int result = NOT_FOUND;

	if (generic_event_find(spec->name, &generic))
		return resolve_generic(resolver, spec, &generic);
	if (spec->has_terms)
		result = resolve_on_pmus(resolver, spec);
	if (result == NOT_FOUND)
		result = resolve_pmu_event(resolver, spec);
	if (result == NOT_FOUND)
		result = resolve_vendor_event(resolver, spec, spec->name);
	merge_boxes(resolver->list, first, spec);
	return result;
}

int resolve_breakpoint(struct resolver *resolver, const struct event_spec *spec)
{
	struct event *event = resolver_add(resolver, EVENT_COUNTER, spec->text);

	event->attr.type = PERF_TYPE_BREAKPOINT;
	event->attr.bp_type = spec->access;
	event->attr.bp_addr = spec->address;
	event->attr.bp_len = spec->length;
	return apply_terms(resolver, spec, NULL, event);
}
