// SPDX-License-Identifier: MIT
/* The TERMS of PMU/TERMS/ and EVENT/TERMS/. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/events/resolver.h"
#include "host/events/vendor_events.h"
#include "parse/spec/generic_events.h"

static const char *const common_terms[] = { "name", "period", "freq" };

/* A term without a value is a flag. */
static int term_number(const struct spec_term *term, uint64_t *number, struct error *err)
{
	*number = 1;
	if (term->value && !parse_u64(term->value, number))
		return fail_usage(err, "%s takes a number, not '%s'", term->name, term->value);
	return 0;
}

static int apply_common_term(const struct spec_term *term, struct event *event, struct error *err)
{
	bool is_frequency = !strcmp(term->name, "freq");
	uint64_t number;

	if (strcmp(term->name, "name") != 0 && strcmp(term->name, "period") != 0 && !is_frequency)
		return NOT_FOUND;
	if (!term->value)
		return fail_usage(err, "%s needs a value; write %s=...", term->name, term->name);
	if (!strcmp(term->name, "name")) {
		free(event->name);
		event->name = xstrdup(term->value);
		return FOUND;
	}
	if (event->kind != EVENT_COUNTER)
		return fail_usage(err, "only a counter is sampled; drop %s", term->name);
	if (term_number(term, &number, err))
		return -1;
	event->attr.freq = is_frequency && number;
	event->attr.sample_period = number;
	return FOUND;
}

static int apply_field(const struct pmu *pmu, const struct spec_term *term, struct event *event,
		       struct error *err)
{
	uint64_t number;

	if (!pmu_has_field(pmu, term->name))
		return NOT_FOUND;
	if (term_number(term, &number, err))
		return -1;
	return pmu_set_field(pmu, term->name, number, &event->attr, err);
}

static bool has_term(const struct event_spec *spec, const char *name)
{
	for (size_t i = 0; i < spec->terms.count; i++)
		if (!strcmp(spec->terms.items[i].name, name))
			return true;
	return false;
}

/* A definition leaves a term for the user to fill in by giving it the value "?". */
static int apply_definition(const struct event_spec *spec, const struct pmu *pmu, const char *name,
			    struct event *event, struct error *err)
{
	char *text AUTO_FREE = read_text_at(AT_FDCWD, "%s/events/%s", pmu->path, name);
	struct spec_terms terms AUTO(spec_terms_free) = { 0 };

	if (!text || spec_terms_parse(&terms, text, err))
		return fail(err, "cannot understand %s/events/%s", pmu->path, name);
	for (const struct spec_term *term = terms.items; term < terms.items + terms.count; term++) {
		int result;

		if (term->value && !strcmp(term->value, "?")) {
			if (has_term(spec, term->name))
				continue;
			return fail_usage(err, "%s needs a value for %s; write %s/%s,%s=N/", name,
					  term->name, pmu->name, name, term->name);
		}
		result = apply_field(pmu, term, event, err);
		if (result == NOT_FOUND)
			result = apply_common_term(term, event, err);
		if (result == NOT_FOUND)
			return fail(err, "%s/events/%s uses the unknown term %s", pmu->path, name,
				    term->name);
		if (result)
			return -1;
	}
	return pmu_read_unit(pmu, name, event, err);
}

int apply_pmu_event(struct resolver *resolver, const struct event_spec *spec, const struct pmu *pmu,
		    const char *name, struct event *event)
{
	char *spelling AUTO_FREE = pmu_find_event(pmu, name);

	return spelling ? apply_definition(spec, pmu, spelling, event, resolver->err) : NOT_FOUND;
}

/* A core PMU also takes generic and vendor names, and any PMU a raw code. */
static int apply_event_name(struct resolver *resolver, const struct event_spec *spec,
			    const struct pmu *pmu, const char *name, struct event *event)
{
	bool is_hybrid = resolver_pmus(resolver)->nr_core > 1;
	struct generic_event generic;
	const char *why;

	if (!generic_event_find(name, &generic) || !generic_event_is_hardware(&generic)) {
		if (pmu->role == PMU_CORE &&
		    vendor_event_encode(name, is_hybrid ? &pmu->type : NULL, &event->attr, &why))
			return FOUND;
		return NOT_FOUND;
	}
	if (generic.type != PERF_TYPE_RAW && pmu->role != PMU_CORE)
		return NOT_FOUND;
	if (is_hybrid)
		return apply_hybrid_generic(resolver, spec, pmu, &generic, event);
	generic_event_encode(&generic, generic.type == PERF_TYPE_RAW ? &pmu->type : NULL,
			     &event->attr);
	return FOUND;
}

static int unknown_term(const struct pmu *pmu, const struct spec_term *term, struct error *err)
{
	struct directory fields AUTO(directory_free) = { 0 };
	struct directory events AUTO(directory_free) = { 0 };
	struct suggestions near = { .typed = term->name };
	struct buf known AUTO(buf_free) = { 0 };

	if (pmu) {
		directory_read(&fields, AT_FDCWD, "%s/format", pmu->path);
		pmu_event_names(pmu, &events);
	}
	buf_str(&known, "use ");
	for (size_t i = 0; i < fields.count; i++) {
		suggest_consider(&near, fields.names[i]);
		buf_printf(&known, "%s, ", fields.names[i]);
	}
	for (size_t i = 0; i < events.count && !term->value; i++)
		suggest_consider(&near, events.names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		suggest_consider(&near, common_terms[i]);
	buf_printf(&known, "name, period or freq%s", events.count ? ", or an event of --list" : "");

	error_set(err, STATUS_USAGE, 0, "unknown term '%.100s'%s%s", term->name, pmu ? " for " : "",
		  pmu ? pmu->name : "");
	return suggest_append(&near, buf_string(&known), err);
}

static bool is_event_name(const struct pmu *pmu, const struct spec_term *term)
{
	return pmu && !term->value && !pmu_has_field(pmu, term->name);
}

static int apply_term(struct resolver *resolver, const struct event_spec *spec,
		      const struct pmu *pmu, const struct spec_term *term, struct event *event)
{
	int result = apply_common_term(term, event, resolver->err);

	if (result == NOT_FOUND && pmu)
		result = apply_field(pmu, term, event, resolver->err);
	if (result == NOT_FOUND && is_event_name(pmu, term))
		result = apply_pmu_event(resolver, spec, pmu, term->name, event);
	if (result == NOT_FOUND && is_event_name(pmu, term))
		result = apply_event_name(resolver, spec, pmu, term->name, event);
	if (result == NOT_FOUND)
		result = unknown_term(pmu, term, resolver->err);
	if (result)
		resolver->error_offset = term->offset;
	return result;
}

int apply_terms(struct resolver *resolver, const struct event_spec *spec, const struct pmu *pmu,
		struct event *event)
{
	const struct spec_term *terms = spec->terms.items, *named = NULL;

	/* The name of an event goes first, so that the other terms refine it in any order. */
	for (size_t i = 0; i < spec->terms.count; i++) {
		if (!is_event_name(pmu, &terms[i]))
			continue;
		if (apply_term(resolver, spec, pmu, &terms[i], event))
			return -1;
		if (named) {
			resolver->error_offset = terms[i].offset;
			return fail_usage(resolver->err,
					  "%s and %s are two events; write %s/%s/,%s/%s/",
					  named->name, terms[i].name, spec->name, named->name,
					  spec->name, terms[i].name);
		}
		named = &terms[i];
	}
	for (size_t i = 0; i < spec->terms.count; i++)
		if (&terms[i] != named && apply_term(resolver, spec, pmu, &terms[i], event))
			return -1;
	return 0;
}
