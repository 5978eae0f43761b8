// SPDX-License-Identifier: MIT
#include "run/stat_metrics.h"

#include "base/mem.h"
#include "host/events/resolve.h"
#include "parse/spec/event_spec.h"

#define NO_EVENT SIZE_MAX

/* Probes of different files may be printed alike. */
static bool have_same_sites(const struct probe *one, const struct probe *other)
{
	if (one->nr_sites != other->nr_sites)
		return false;
	for (size_t i = 0; i < one->nr_sites; i++)
		if (one->sites[i].file != other->sites[i].file ||
		    one->sites[i].offset != other->sites[i].offset)
			return false;
	return true;
}

/* A counter may have several names, such as cs and context-switches. */
static bool is_same_event(const struct event *one, const struct event *other)
{
	return one->kind == other->kind && !memcmp(&one->attr, &other->attr, sizeof(one->attr)) &&
	       (one->kind == EVENT_COUNTER || !strcmp(one->name, other->name)) &&
	       (one->kind != EVENT_PROBE || have_same_sites(one->probe, other->probe));
}

static size_t find_same(const struct stat_events *chosen, const struct event *event)
{
	for (size_t i = 0; i < chosen->nr_events; i++)
		if (is_same_event(&chosen->events[i].event, event))
			return i;
	return NO_EVENT;
}

static size_t find_by_heading(const struct stat_events *chosen, const char *heading)
{
	struct columns columns AUTO(columns_free);
	size_t column;

	columns_init(&columns, chosen->events, chosen->nr_events, !chosen->options->no_merge);
	column = columns_find(&columns, heading);
	for (size_t i = 0; i < chosen->nr_events; i++)
		if (columns.placements[i].column == column)
			return i;
	return NO_EVENT;
}

static bool is_counted_in(const struct stat_events *chosen, const char *name, const char *cgroup)
{
	for (size_t i = 0; i < chosen->nr_events; i++) {
		const struct event *event = &chosen->events[i].event;

		if (!strcmp(event->name, name) && !strcmp(event->cgroup ?: "", cgroup))
			return true;
	}
	return false;
}

/* -G gives each event a cgroup of its own, but a metric needs its events in all of them. */
static void use_event(struct stat_events *chosen, const struct strmap *cgroups, size_t index,
		      struct id_list *term)
{
	struct stat_event copy;

	id_list_add(term, index);
	chosen->events[index].by_default = false;
	copy = chosen->events[index];
	copy.event.in_group = false;
	for (size_t i = 0; cgroups->count > 1 && i < cgroups->count; i++) {
		copy.event.cgroup = cgroups->entries[i]->value;
		if (event_is_attributable(&copy.event) &&
		    !is_counted_in(chosen, copy.event.name, cgroups->entries[i]->key))
			*ARRAY_PUSH(chosen->events, chosen->nr_events) = copy;
	}
}

static int add_event(struct stat_events *chosen, const struct strmap *cgroups, struct event *event,
		     struct error *err)
{
	if (event->topdown == TOPDOWN_METRIC)
		return fail_usage(err, "%s counts only in a group; name it with -e too",
				  event->name);
	if (cgroups->count && cgroups->entries[0]->value && event_is_attributable(event))
		event->cgroup = xstrdup(cgroups->entries[0]->key);
	return stat_events_add(chosen, event, err);
}

static int add_events(struct stat_events *chosen, const struct strmap *cgroups, const char *text,
		      struct id_list *term, struct error *err)
{
	struct event_list *list = &chosen->resolved;
	size_t first = list->count;

	if (resolve_events(list, &(struct event_request){ .events = text }, chosen->target, err))
		return -1;
	for (struct event *event = &list->events[first]; event < list->events + list->count;
	     event++) {
		if (stat_events_restrict(chosen, event, err))
			return -1;

		size_t index = find_same(chosen, event);

		if (index == NO_EVENT) {
			index = chosen->nr_events;
			if (add_event(chosen, cgroups, event, err))
				return -1;
		}
		use_event(chosen, cgroups, index, term);
	}
	return 0;
}

/* Parses the event where it stands, so that a caret is under the whole formula. */
static int check_syntax(const struct formula *formula, const struct formula_term *term,
			struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	struct scanner scanner = scanner_over(formula->text, err);

	scanner.at += term->offset;
	if (event_specs_scan(&specs, &scanner))
		return -1;
	scan_blanks(&scanner);
	return *scanner.at == '}' ? 0 : scan_fail(&scanner, "expected }, as braces hold one event");
}

static int bind_term(struct stat_events *chosen, const struct strmap *cgroups,
		     struct own_metric *own, size_t index, struct error *err)
{
	const struct formula_term *term = &own->formula->terms[index];
	size_t printed = find_by_heading(chosen, term->event);

	if (printed != NO_EVENT) {
		use_event(chosen, cgroups, printed, &own->terms[index]);
		return 0;
	}
	if (check_syntax(own->formula, term, err))
		return -1;
	if (!add_events(chosen, cgroups, term->event, &own->terms[index], err))
		return 0;
	return strchr(err->text, '\n') ? -1 : error_point_at(err, own->formula->text, term->offset);
}

static int bind_terms(struct stat_events *chosen, const struct strmap *cgroups, struct error *err)
{
	const struct formulas *formulas = &chosen->options->formulas;

	for (size_t i = 0; i < formulas->count; i++) {
		struct own_metric *own = ARRAY_PUSH(chosen->own, chosen->nr_own);

		own->formula = &formulas->items[i];
		own->terms = xcalloc(own->formula->nr_terms, sizeof(*own->terms));
		for (size_t term = 0; term < own->formula->nr_terms; term++)
			if (bind_term(chosen, cgroups, own, term, err))
				return error_prepend(err, "--metric: ");
	}
	return 0;
}

int stat_metrics_bind(struct stat_events *chosen, struct error *err)
{
	struct strmap cgroups = { 0 }; /* the values are the events' own strings, or NULL */
	int failed;

	for (size_t i = 0; i < chosen->nr_events; i++) {
		const struct event *event = &chosen->events[i].event;
		const char *name = event->cgroup ?: "";

		if (event_is_attributable(event))
			strmap_add(&cgroups, name, strlen(name))->value = event->cgroup;
	}
	failed = bind_terms(chosen, &cgroups, err);
	strmap_free(&cgroups, NULL);
	return failed;
}

void stat_metrics_free(struct stat_events *chosen)
{
	for (size_t i = 0; i < chosen->nr_own; i++) {
		for (size_t term = 0; term < chosen->own[i].formula->nr_terms; term++)
			id_list_free(&chosen->own[i].terms[term]);
		free(chosen->own[i].terms);
	}
	free(chosen->own);
}

static bool names_a_field(const struct shape *shape, const struct report_style *style,
			  const char *name)
{
	bool is_wide = style->layout == LAYOUT_WIDE, is_csv = style->syntax == SYNTAX_CSV;
	bool has_thread = is_wide && groups_threads(shape->grouping);
	const char *const fields[] = {
		grouping_info(shape->grouping)->key,
		style->has_table ? "run" : NULL,
		!style->has_intervals && !style->marks_summary ? NULL
		: is_csv				       ? "time"
							       : "interval",
		shape->columns.has_cgroups ? "cgroup" : NULL,
		groups_cpus(shape->grouping) ? "cpus" : NULL,
		has_thread ? "comm" : NULL,
		has_thread ? "pid" : NULL,
		has_thread ? "tid" : NULL,
	};

	/* Elsewhere a metric's name is a value, or a key in an object of metrics alone. */
	if (is_csv ? style->layout == LAYOUT_LONG
		   : style->syntax != SYNTAX_JSON || style->layout != LAYOUT_METRICS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i] && !strcmp(fields[i], name))
			return true;
	return is_wide && columns_find(&shape->columns, name) != NO_COLUMN;
}

int stat_metrics_check_names(const struct shape *shape, const struct report_style *style,
			     struct error *err)
{
	for (size_t i = 0; i < shape->nr_own; i++) {
		const char *name = shape->own[i].formula->name;
		bool is_taken = names_a_field(shape, style, name);

		for (size_t ratio = 0; ratio < first_own_ratio(shape); ratio++)
			is_taken |= !strcmp(shape->ratios.items[ratio].heading, name);
		if (is_taken)
			return fail_usage(err,
					  "--metric: the output has a '%s' already; choose "
					  "another name",
					  name);
	}
	return 0;
}
