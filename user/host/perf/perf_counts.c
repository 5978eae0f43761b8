// SPDX-License-Identifier: MIT
#include "host/perf/perf_counts.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/cgroup.h"
#include "host/machine/cpus.h"
#include "host/perf/perf_event.h"
#include "host/perf/perf_site.h"
#include "host/perf/setuid_watch.h"
#include "host/perf/slow_close.h"
#include "host/process/threads.h"

/* A thread born while we attach may or may not have inherited the counters, so we start over. */
#define ATTACH_ATTEMPTS 4

struct perf_counts {
	struct count_source source;
	struct site_setup setup;
	struct perf_site *sites;
	size_t nr_sites;
	struct reading *readings;
	bool may_lack_threads;
	bool saw_hotplug;
	const char *evicted;	     /* the name of a pinned event that lost the PMU */
	struct setuid_watch *setuid; /* or NULL */
	char *why_unwatched;
	char *shortfall;
};

static struct perf_counts *counts_of(struct count_source *source)
{
	return container_of(source, struct perf_counts, source);
}

static int add_site(struct perf_counts *counts, struct count_owner owner, pid_t task,
		    struct error *err)
{
	return perf_site_open(ARRAY_PUSH(counts->sites, counts->nr_sites), &counts->setup, owner,
			      task, err);
}

static void close_sites(struct perf_counts *counts)
{
	const struct perf_counts_options *options = &counts->setup.options;
	int *slow AUTO_FREE = NULL;
	size_t nr_slow = 0;

	for (; counts->nr_sites; counts->nr_sites--) {
		struct perf_site *site = &counts->sites[counts->nr_sites - 1];

		for (size_t i = 0; i < options->nr_events; i++) {
			if (site->counters[i].fd < 0 ||
			    options->events[i]->kind != EVENT_TRACEPOINT)
				continue;
			*ARRAY_PUSH(slow, nr_slow) = site->counters[i].fd;
			site->counters[i].fd = -1;
		}
		perf_site_close(site, &counts->setup);
	}
	if (nr_slow)
		close_in_background(slow, nr_slow);
}

static int attach_threads(struct perf_counts *counts, const struct thread_list *threads,
			  struct error *err)
{
	for (size_t i = 0; i < threads->count; i++) {
		struct count_owner owner = {
			.kind = counts->setup.options.by_thread ? OWNER_THREAD : OWNER_TARGET,
			.cpu = NO_CPU,
			.serial = threads->items[i].tid,
			.pid = threads->items[i].pid,
			.tid = threads->items[i].tid,
		};

		if (counts->setup.options.by_thread)
			thread_read_name(owner.tid, owner.comm);
		if (add_site(counts, owner, owner.tid, err) && err->code != ESRCH)
			return error_prepend(err, "thread %u: ", owner.tid);
	}
	return 0;
}

static bool has_new_threads(const struct target *target, const struct thread_list *before)
{
	struct thread_list now = threads_of(target);
	size_t known = 0, i = 0;

	/* Both lists are in the same order. */
	for (; i < now.count && known < before->count; known++)
		i += before->items[known].tid == now.items[i].tid;
	free(now.items);
	return i < now.count;
}

static int attach_running(struct perf_counts *counts, struct error *err)
{
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		struct thread_list threads = threads_of(counts->setup.options.target);
		int failed;

		close_sites(counts);
		failed = attach_threads(counts, &threads, err);
		counts->may_lack_threads = has_new_threads(counts->setup.options.target, &threads);
		free(threads.items);
		if (failed || !counts->may_lack_threads)
			return failed;
	}
	return 0;
}

static int attach(struct perf_counts *counts, struct error *err)
{
	const struct target *target = counts->setup.options.target;
	struct id_list cpus AUTO(id_list_free) = { 0 };
	bool needs_cpus = target->kind == TARGET_SYSTEM;

	for (size_t i = 0; i < counts->setup.options.nr_events; i++) {
		const struct event *event = counts->setup.options.events[i];

		needs_cpus |= event->is_uncore;
		if (!event->cgroup)
			continue;
		counts->setup.cgroups[i] = cgroup_open(event->cgroup, err);
		if (counts->setup.cgroups[i] < 0)
			return -1;
	}
	if (target->kind == TARGET_COMMAND &&
	    add_site(counts, (struct count_owner){ .cpu = NO_CPU },
		     counts->setup.options.command_pid, err))
		return -1;
	if (target->ids.count && attach_running(counts, err))
		return -1;
	if (needs_cpus && cpus_online(&target->cpus, &cpus, err))
		return -1;
	for (size_t i = 0; i < cpus.count; i++)
		if (add_site(counts, (struct count_owner){ .cpu = cpus.ids[i] }, ANY_TASK, err))
			return -1;
	return 0;
}

/* The counts are still worth having if this fails, as it may for want of locked memory. */
static void watch_for_setuid(struct perf_counts *counts)
{
	const struct perf_counts_options *options = &counts->setup.options;
	bool counts_tasks = false;
	struct error err;

	for (size_t i = 0; i < options->nr_events; i++)
		counts_tasks |= !options->events[i]->is_uncore;
	if (!counts_tasks || options->target->kind == TARGET_SYSTEM)
		return;
	counts->setuid = setuid_watch_open(options->target, options->command_pid, &err);
	if (!counts->setuid) {
		counts->why_unwatched = xasprintf(
			"a setuid exec, which stops counters, would have gone unnoticed: %s",
			err.text);
		return;
	}
	counts->source.wake_fd = setuid_watch_fd(counts->setuid);
}

static void check_for_setuid(struct perf_counts *counts)
{
	if (!counts->setuid)
		return;
	setuid_watch_update(counts->setuid);
	if (!counts->shortfall && setuid_watch_program(counts->setuid))
		counts->shortfall = xasprintf(
			"the kernel stopped the counters of %s, as it does at the exec of a setuid or "
			"otherwise privileged program; count as root with --bpf-counters",
			setuid_watch_program(counts->setuid));
}

static int tend(struct count_source *source, count_row_handler *handle UNUSED, void *context UNUSED,
		struct error *err UNUSED)
{
	check_for_setuid(counts_of(source));
	return 0;
}

static const char *shortfall(struct count_source *source, size_t event)
{
	struct perf_counts *counts = counts_of(source);

	return counts->setup.options.events[event]->is_uncore ? NULL : counts->shortfall;
}

static int enable(struct count_source *source, bool on, struct error *err)
{
	struct perf_counts *counts = counts_of(source);

	counts->setup.options.start_disabled = !on;
	for (size_t i = 0; i < counts->nr_sites; i++)
		if (perf_site_enable(&counts->sites[i], &counts->setup, on, err))
			return -1;
	return 0;
}

/* While the CPU is offline this fails, and the old counters stay to be tried again. */
static void reopen_cpu(struct perf_counts *counts, struct perf_site *site)
{
	struct perf_site old = *site;
	struct error ignored;

	counts->saw_hotplug = true;
	if (perf_site_open(site, &counts->setup, old.owner, ANY_TASK, &ignored)) {
		perf_site_close(site, &counts->setup);
		*site = old;
	} else {
		perf_site_close(&old, &counts->setup);
	}
}

static int collect(struct count_source *source, count_row_handler *handle, void *context,
		   struct error *err)
{
	struct perf_counts *counts = counts_of(source);
	const struct perf_counts_options *options = &counts->setup.options;

	for (size_t index = 0; index < counts->nr_sites; index++) {
		struct perf_site *site = &counts->sites[index];
		bool is_thread = site->owner.kind == OWNER_THREAD;
		bool was_active = false;

		if (perf_site_read(site, &counts->setup, counts->readings, &counts->evicted, err))
			return -1;
		for (size_t i = 0; i < options->nr_events; i++)
			was_active |= counts->readings[i].enabled || counts->readings[i].value;
		if (was_active && is_thread)
			thread_read_name(site->owner.tid, site->owner.comm);
		if (was_active || (options->idle_threads && is_thread))
			handle(context, &(struct count_row){ site->owner, counts->readings });
		if (perf_site_has_lapsed(site))
			reopen_cpu(counts, site);
	}
	check_for_setuid(counts);
	return 0;
}

static bool has_new_cpus(const struct perf_counts *counts)
{
	const struct target *target = counts->setup.options.target;
	struct id_list cpus AUTO(id_list_free) = { 0 };
	struct error ignored;

	return target->kind == TARGET_SYSTEM && !cpus_online(&target->cpus, &cpus, &ignored) &&
	       cpus.count > counts->nr_sites;
}

static void report(struct count_source *source, void (*say)(void *context, const char *line),
		   void *context)
{
	struct perf_counts *counts = counts_of(source);

	if (counts->may_lack_threads)
		say(context, "threads kept starting while the counters were attached, and some may "
			     "not be counted; --bpf-counters misses none");
	if (counts->why_unwatched)
		say(context, counts->why_unwatched);
	if (counts->setuid && setuid_watch_has_gaps(counts->setuid) && !counts->shortfall)
		say(context, "the kernel dropped records of execs, so a setuid one, which stops "
			     "counters, may have gone unnoticed; --bpf-counters counts through it");
	if (counts->saw_hotplug)
		say(context,
		    "a CPU went offline, and was not counted again until the interval after "
		    "it came back; a shorter -I narrows the gap");
	if (has_new_cpus(counts))
		say(context, "a CPU that came online during the run was not counted; start again");
	if (counts->evicted) {
		char *line AUTO_FREE = xasprintf(
			"pinned event %s lost its place on the PMU; drop :D", counts->evicted);

		say(context, line);
	}
}

static void close_source(struct count_source *source)
{
	struct perf_counts *counts = counts_of(source);

	close_sites(counts);
	for (size_t i = 0; i < counts->setup.options.nr_events; i++)
		close_fd(&counts->setup.cgroups[i]);
	setuid_watch_close(counts->setuid);
	free(counts->why_unwatched);
	free(counts->shortfall);
	free(counts->sites);
	free(counts->setup.cgroups);
	free(counts->readings);
	free(counts);
}

struct count_source *perf_counts_open(const struct perf_counts_options *options, struct error *err)
{
	struct perf_counts *counts = xcalloc(1, sizeof(*counts));

	counts->source = (struct count_source){
		.enable = enable,
		.collect = collect,
		.tend = tend,
		.report = report,
		.shortfall = shortfall,
		.close = close_source,
		.wake_fd = -1,
	};
	counts->setup.options = *options;
	counts->readings = xcalloc(options->nr_events, sizeof(*counts->readings));
	counts->setup.cgroups = xcalloc(options->nr_events, sizeof(*counts->setup.cgroups));
	memset(counts->setup.cgroups, -1, options->nr_events * sizeof(*counts->setup.cgroups));
	if (attach(counts, err)) {
		close_source(&counts->source);
		return NULL;
	}
	watch_for_setuid(counts);
	return &counts->source;
}
