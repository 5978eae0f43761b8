// SPDX-License-Identifier: MIT
#include "run/stat_events.h"

#include "base/mem.h"
#include "host/events/resolve.h"
#include "host/events/topdown.h"
#include "host/machine/cgroup_patterns.h"
#include "host/machine/cpus.h"
#include "host/machine/topology.h"
#include "host/perf/counter_support.h"
#include "host/probes/file_change.h"
#include "host/probes/probes.h"
#include "host/process/threads.h"
#include "model/event_group.h"
#include "parse/spec/event_spec.h"
#include "run/stat_metrics.h"

#define DEFAULT_COUNTERS                                                              \
	"context-switches,cpu-migrations,page-faults,cycles,stalled-cycles-frontend," \
	"stalled-cycles-backend,instructions,branches,branch-misses"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const char no_pmu[] = "this machine has no hardware counters, as is usual in a VM";
static const char no_such_counter[] = "this machine's counters do not offer that; see --list";
static const char no_such_cpu[] = "none of the chosen CPUs has that counter; change -C";

static int resolve_more(struct stat_events *chosen, const char *events, struct error *err)
{
	return resolve_events(&chosen->resolved, &(struct event_request){ events, NULL },
			      chosen->target, err);
}

/* `ends` gets, for each number of -e flags from 0, how many events those gave. */
static int resolve(struct stat_events *chosen, size_t *ends, struct error *err)
{
	const struct count_options *options = chosen->options;

	for (size_t i = 0; i < options->events.count; i++) {
		if (resolve_events(&chosen->resolved, &options->events.items[i], chosen->target,
				   err))
			return -1;
		ends[i + 1] = chosen->resolved.count;
	}
	if (options->no_defaults)
		return 0;
	if (!options->events.count &&
	    resolve_more(chosen,
			 chosen->target->kind == TARGET_SYSTEM ? "cpu-clock," DEFAULT_COUNTERS
							       : "task-clock," DEFAULT_COUNTERS,
			 err))
		return -1;
	for (size_t i = 0; i < MIN(options->detail, ARRAY_SIZE(detailed_events)); i++)
		if (resolve_more(chosen, detailed_events[i], err))
			return -1;
	return 0;
}

static int add_duration(struct stat_events *chosen, struct error *err)
{
	for (size_t i = 0; i < chosen->resolved.count; i++)
		if (chosen->resolved.events[i].kind == EVENT_DURATION_TIME)
			return 0;
	return resolve_more(chosen, "duration_time", err);
}

static void set_cgroup(struct event *event, const char *name, size_t len)
{
	if (len && event_is_attributable(event))
		event->cgroup = xstrndup(name, len);
}

/* As in perf, the names of a list go to the events in order, and a lone name to all before it. */
static int assign_cgroups(struct stat_events *chosen, const size_t *ends, struct error *err)
{
	const struct cgroup_requests *requests = &chosen->options->cgroups;
	struct event_list *list = &chosen->resolved;
	size_t next = 0;

	for (size_t i = 0; i < requests->count; i++) {
		const char *name = requests->items[i].names;
		size_t end = requests->count == 1 ? list->count : ends[requests->items[i].after];
		bool is_list = strchr(name, ',');

		do {
			size_t len = strcspn(name, ",");

			if (next == list->count && len)
				return fail_usage(
					err, "-G names more cgroups than there are events; "
					     "to count each event in each, use --for-each-cgroup");
			if (next < list->count)
				set_cgroup(&list->events[next++], name, len);
			if (is_list)
				name = name[len] ? name + len + 1 : NULL;
		} while (is_list ? name != NULL : next < end);
	}
	return 0;
}

static void count_user_space_only(struct event *event)
{
	size_t len = strlen(event->name);
	bool has_modifiers = event->kind == EVENT_COUNTER && strchr(event->name, ':') &&
			     event->attr.type != PERF_TYPE_BREAKPOINT;
	char *name = xasprintf("%s%su", event->name,
			       has_modifiers || event->name[len - 1] == '/' ? "" : ":");

	free(event->name);
	event->name = name;
	event->attr.exclude_kernel = event->attr.exclude_hv = true;
}

int stat_events_restrict(const struct stat_events *chosen, struct event *event, struct error *err)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->kind == EVENT_COUNTER && event->filter)
		return fail_usage(err,
				  "--filter cannot split the counter %s; it is for tracepoints "
				  "and probes, so give that event its own -e",
				  event->name);
	if (event->is_uncore)
		return 0;
	if (event->kind == EVENT_COUNTER &&
	    (chosen->options->all_user || chosen->options->all_kernel)) {
		attr->exclude_kernel = chosen->options->all_user;
		attr->exclude_user = chosen->options->all_kernel;
	}
	/* Other tracepoints are in the kernel, where they would count 0: better the refusal. */
	if (chosen->user_only && !attr->exclude_kernel && !attr->exclude_user &&
	    (event->kind == EVENT_COUNTER || event->syscall_side))
		count_user_space_only(event);
	return 0;
}

/* The CPU on which to try the event, or NO_CPU. */
static int first_cpu(const struct stat_events *chosen, const struct event *event)
{
	for (size_t i = 0; i < chosen->cpus.count; i++)
		if (!event->cpus.count || id_list_has(&event->cpus, chosen->cpus.ids[i]))
			return chosen->cpus.ids[i];
	return !chosen->cpus.count && event->is_uncore && event->cpus.count
		       ? (int)event->cpus.ids[0]
		       : NO_CPU;
}

static bool counts_stalls(const struct event *event)
{
	uint32_t id = event->attr.config;

	return event->attr.type == PERF_TYPE_HARDWARE &&
	       (id == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
		id == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
}

static void choose_event(struct stat_events *chosen, struct stat_event planned)
{
	if (!planned.by_default || !planned.unsupported ||
	    (!counts_stalls(&planned.event) && planned.unsupported != no_such_cpu))
		*ARRAY_PUSH(chosen->events, chosen->nr_events) = planned;
}

/* The members of a group have the same CPUs. */
static int choose_group(struct stat_events *chosen, struct event *members, size_t count,
			bool by_default, struct error *err)
{
	bool *works AUTO_FREE = xcalloc(count, sizeof(*works));
	int cpu = first_cpu(chosen, members);
	bool lacks_cpu = chosen->cpus.count && cpu == NO_CPU;
	const char *why_not = lacks_cpu ? no_such_cpu : no_such_counter;

	for (size_t i = 0; i < count; i++)
		if (stat_events_restrict(chosen, &members[i], err))
			return -1;
	if (!lacks_cpu && try_group(members, count, cpu, works, err))
		return -1;
	for (size_t i = 0; i < count; i++)
		choose_event(chosen, (struct stat_event){ .event = members[i],
							  .unsupported = works[i] ? NULL : why_not,
							  .by_default = by_default });
	return 0;
}

int stat_events_add(struct stat_events *chosen, struct event *event, struct error *err)
{
	return choose_group(chosen, event, 1, false, err);
}

static int choose_events(struct stat_events *chosen, size_t nr_named, struct error *err)
{
	struct event_list *list = &chosen->resolved;
	size_t nr_defaults = list->count - nr_named;

	topdown_arrange(list);
	for (size_t i = 0, length; i < list->count; i += length) {
		length = group_length(list, i);
		if (choose_group(chosen, &list->events[i], length, i >= list->count - nr_defaults,
				 err))
			return -1;
	}
	return 0;
}

/* The copies for the first cgroup keep the indexes of the originals. */
static int copy_for_each_cgroup(struct stat_events *chosen, struct error *err)
{
	struct stat_event *originals AUTO_FREE = chosen->events;
	size_t count = chosen->nr_events;

	chosen->events = NULL;
	chosen->nr_events = 0;
	if (cgroups_matching(chosen->options->each_cgroup, &chosen->cgroups,
			     &chosen->cgroup_patterns, err))
		return -1;
	for (size_t cgroup = 0; cgroup < chosen->cgroups.count; cgroup++) {
		for (size_t i = 0; i < count; i++) {
			bool splits = event_is_attributable(&originals[i].event);

			originals[i].event.cgroup =
				splits ? chosen->cgroups.entries[cgroup]->key : NULL;
			if (splits || !cgroup)
				*ARRAY_PUSH(chosen->events, chosen->nr_events) = originals[i];
		}
	}
	return 0;
}

static int check_one_cgroup(const struct stat_events *chosen, struct error *err)
{
	const struct columns *columns = &chosen->shape.columns;
	size_t first = SIZE_MAX;

	for (size_t i = 0; i < chosen->nr_events; i++) {
		if (!event_is_attributable(&chosen->events[i].event))
			continue;
		if (first != SIZE_MAX && columns->placements[i].cgroup != first)
			return fail_usage(err, "%s needs all events in one cgroup; name just one",
					  grouping_info(chosen->shape.grouping)->flag);
		first = columns->placements[i].cgroup;
	}
	return 0;
}

static int make_shape(struct stat_events *chosen, struct error *err)
{
	const struct count_options *options = chosen->options;
	struct topology topology = { 0 };
	int failed = 0;

	if (groups_cpus(options->grouping))
		failed = topology_read("", &chosen->cpus, options->cache_level, &topology, err);
	for (size_t i = 0; options->grouping == BY_CPU && i < chosen->cpus.count; i++)
		ARRAY_PUSH(topology.cpus, topology.count)->cpu = chosen->cpus.ids[i];
	chosen->shape = (struct shape){
		.grouping = options->grouping,
		.no_merge = options->no_merge,
		.no_scale = options->no_scale,
		.own = chosen->own,
		.nr_own = chosen->nr_own,
		.name_process = thread_read_name,
	};
	if (!failed)
		shape_init(&chosen->shape, chosen->events, chosen->nr_events, &topology);
	free(topology.cpus);
	return failed || !groups_threads(options->grouping) ? failed
							    : check_one_cgroup(chosen, err);
}

int stat_events_init(struct stat_events *chosen, const struct count_options *options,
		     const struct target *target, struct error *err)
{
	size_t *ends AUTO_FREE = xcalloc(options->events.count + 1, sizeof(*ends));

	*chosen = (struct stat_events){ .options = options, .target = target };
	if (target->kind == TARGET_SYSTEM && cpus_online(&target->cpus, &chosen->cpus, err))
		return -1;
	for (size_t i = 0; i < target->cpus.count; i++)
		if (!id_list_has(&chosen->cpus, target->cpus.ids[i]))
			return fail_usage(err, "-C: CPU %u is not online; leave it out",
					  target->cpus.ids[i]);
	if (resolve(chosen, ends, err) || assign_cgroups(chosen, ends, err) ||
	    (options->adds_duration && add_duration(chosen, err)))
		return -1;
	chosen->user_only = (chosen->resolved.count || options->formulas.count) &&
			    target->kind != TARGET_SYSTEM && may_count_user_only();
	if (choose_events(chosen, ends[options->events.count], err) ||
	    stat_metrics_bind(chosen, err) ||
	    (options->each_cgroup && copy_for_each_cgroup(chosen, err)))
		return -1;
	return make_shape(chosen, err);
}

static void release(struct stat_events *chosen)
{
	shape_free(&chosen->shape);
	stat_metrics_free(chosen);
	free(chosen->events);
	strmap_free(&chosen->cgroups, NULL);
	cgroup_patterns_free(chosen->cgroup_patterns);
	id_list_free(&chosen->cpus);
	event_list_free(&chosen->resolved);
}

static void drop_renewed(struct stat_events *chosen)
{
	if (chosen->renewed)
		release(chosen->renewed);
	free(chosen->renewed);
}

void stat_events_free(struct stat_events *chosen)
{
	drop_renewed(chosen);
	release(chosen);
}

static bool has_probe(const char *events)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };

	if (event_specs_parse(&specs, events, &(struct error){ 0 }))
		return false;
	for (size_t i = 0; i < specs.count; i++)
		if (specs.items[i].kind == SPEC_PROBE)
			return true;
	return false;
}

bool names_probes(const struct count_options *options)
{
	for (size_t i = 0; i < options->events.count; i++)
		if (has_probe(options->events.items[i].events))
			return true;
	for (size_t i = 0; i < options->formulas.count; i++)
		for (size_t term = 0; term < options->formulas.items[i].nr_terms; term++)
			if (has_probe(options->formulas.items[i].terms[term].event))
				return true;
	return false;
}

/* A process that runs already goes on with the file that it has, whatever takes its name. */
static bool is_stale(const struct probe_file *file, const struct target *target)
{
	enum file_change change = probe_file_change(file);

	return target->ids.count ? change == FILE_OVERWRITTEN : change != FILE_UNCHANGED;
}

bool stat_events_has_stale_probes(const struct stat_events *chosen)
{
	const struct probe_file *checked = NULL;

	for (size_t i = 0; i < chosen->nr_events; i++) {
		const struct probe *probe = chosen->events[i].event.probe;

		for (size_t site = 0; probe && site < probe->nr_sites; site++) {
			if (!probe->sites[site].file || probe->sites[site].file == checked)
				continue;
			checked = probe->sites[site].file;
			if (is_stale(checked, chosen->target))
				return true;
		}
	}
	return false;
}

/* The same event of `fresh`, which is most likely at the same index; or NULL. */
static const struct event *find_namesake(const struct stat_events *chosen, size_t index,
					 const struct stat_events *fresh)
{
	const struct columns *ours = &chosen->shape.columns, *theirs = &fresh->shape.columns;
	const char *heading = ours->items[ours->placements[index].column].heading;

	for (size_t step = 0; step < fresh->nr_events; step++) {
		size_t i = (index + step) % fresh->nr_events;

		if (!strcmp(theirs->items[theirs->placements[i].column].heading, heading))
			return &fresh->events[i].event;
	}
	return NULL;
}

static int check_same_events(const struct stat_events *chosen, const struct stat_events *fresh,
			     struct error *err)
{
	bool is_same = fresh->shape.columns.count == chosen->shape.columns.count;

	for (size_t i = 0; is_same && i < chosen->nr_events; i++)
		is_same = find_namesake(chosen, i, fresh);
	return is_same ? 0
		       : fail(err, "-e matches other probes than in the first run, as a file has "
				   "changed; name the probes that every build has");
}

int stat_events_renew_probes(struct stat_events *chosen, struct error *err)
{
	struct stat_events *fresh = xcalloc(1, sizeof(*fresh));

	if (stat_events_init(fresh, chosen->options, chosen->target, err) ||
	    check_same_events(chosen, fresh, err)) {
		release(fresh);
		free(fresh);
		return -1;
	}
	for (size_t i = 0; i < chosen->nr_events; i++) {
		struct event *event = &chosen->events[i].event;
		char *cgroup = event->cgroup;

		if (event->kind != EVENT_PROBE)
			continue;
		*event = *find_namesake(chosen, i, fresh);
		event->cgroup = cgroup;
	}
	drop_renewed(chosen);
	chosen->renewed = fresh;
	return 0;
}

static void explain_unsupported(const struct stat_events *chosen, const char *reason,
				struct notes *notes)
{
	const struct columns *columns = &chosen->shape.columns;
	struct buf names AUTO(buf_free) = { 0 };
	size_t named = 0;

	for (size_t i = 0; i < chosen->nr_events; i++) {
		size_t column = columns->placements[i].column;

		if (chosen->events[i].unsupported != reason || column < named)
			continue;
		buf_printf(&names, "%s%s", names.len ? ", " : "", columns->items[column].name);
		named = column + 1;
	}
	if (!names.len)
		return;
	if (reason == no_such_counter && !has_hardware_counters())
		reason = no_pmu;
	notes_advise(notes, "cannot count %s: %s", buf_string(&names), reason);
}

void stat_events_explain(const struct stat_events *chosen, struct notes *notes)
{
	const struct probe_catalog *probes = (chosen->renewed ?: chosen)->resolved.probes;
	const char *warning, *path;

	if (chosen->user_only)
		notes_advise(notes,
			     "counting user space only, so work in the kernel and context "
			     "switches do not show; run as root or with CAP_PERFMON to see them");
	explain_unsupported(chosen, no_such_counter, notes);
	explain_unsupported(chosen, no_such_cpu, notes);
	for (size_t position = 0; probes && (warning = probe_catalog_warning(probes, &position));)
		notes_add_loss(notes, "%s", warning);
	for (size_t position = 0; probes && notes->verbose &&
				  (path = probe_catalog_file_without_dwarf(probes, &position));)
		notes_advise(
			notes,
			"%s has no debug information, so calls that were inlined in it are not counted",
			path);
}
