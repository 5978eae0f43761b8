/* SPDX-License-Identifier: MIT */
/* What the files behind host/events/resolve.h share while they resolve one -e. */
#pragma once

#include "base/suggest.h"
#include "host/events/event_names.h"
#include "parse/spec/event_spec.h"
#include "parse/spec/generic_events.h"

/* What looking for an event gives, besides -1. */
enum lookup {
	FOUND,
	NOT_FOUND,
};

struct resolver {
	const char *root;
	struct event_list *list;
	const struct target *target;
	size_t error_offset; /* the place in the -e that a usage error is about */
	struct error *err;

	/* Each is read when an event first needs it. */
	struct pmus pmus;
	bool has_pmus;
	bool is_for_span;
	int tracefs; /* or -1 */
};

const struct pmus *resolver_pmus(struct resolver *resolver);

struct probe_catalog *resolver_catalog(struct resolver *resolver);

/* Appends an event with no unit. The pointer is good until the next one is added. */
struct event *resolver_add(struct resolver *resolver, enum event_kind kind, const char *name);

/* Each appends the events that `spec` names, with its terms applied but not its modifiers. */
int resolve_counter(struct resolver *resolver, const struct event_spec *spec);
int resolve_vendor_event(struct resolver *resolver, const struct event_spec *spec,
			 const char *name);
int resolve_breakpoint(struct resolver *resolver, const struct event_spec *spec);
int resolve_tracepoints(struct resolver *resolver, const struct event_spec *spec);

/* Makes a probe of a tracepoint's event, if tracefs defines it as one that BPF can follow. */
void resolve_definition(struct resolver *resolver, const char *system, const char *name,
			struct event *event);

/*
 * Applies the terms of `spec`. With a `pmu`, they may be its fields and the names of its events;
 * without, only those that any event takes.
 */
int apply_terms(struct resolver *resolver, const struct event_spec *spec, const struct pmu *pmu,
		struct event *event);
/* Applies the event that the PMU calls `name`, if it has one. The terms of `spec` come after. */
int apply_pmu_event(struct resolver *resolver, const struct event_spec *spec, const struct pmu *pmu,
		    const char *name, struct event *event);
/* Applies a generic hardware event for one PMU of a hybrid CPU, in a form that the kernel takes. */
int apply_hybrid_generic(struct resolver *resolver, const struct event_spec *spec,
			 const struct pmu *pmu, const struct generic_event *generic,
			 struct event *event);

int apply_modifiers(struct resolver *resolver, const struct modifiers *modifiers,
		    struct event *event);
