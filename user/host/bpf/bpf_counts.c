// SPDX-License-Identifier: MIT
#include "host/bpf/bpf_counts.h"

#include "base/mem.h"
#include "host/bpf/cgroup_keys.h"
#include "host/bpf/cpu_counters.h"
#include "host/bpf/misses.h"
#include "host/bpf/slots.h"

/* As much of a string as a filter can tell apart. */
#define FILTERED_STRING (MAX_FILTER_TEXT + 1)

struct bpf_counts {
	struct count_source source;
	struct tracer *tracer;
	struct cpu_counters *counters;
	struct slots *slots;
	const struct event **events;
	size_t nr_events;
	enum harvest which;
	bool enabled;
	struct reading *readings;
	/* Where the kernel hides multiplexing from BPF: each counter's times on all CPUs. */
	struct reading shares[BT_MAX_COUNTERS];
	bool used_shares;
	/* Rows that were taken when counting was turned off, until the next collect(). */
	struct count_row *held;
	size_t nr_held;
	/* During a harvest. */
	count_row_handler *handle;
	void *context;
};

static struct bpf_counts *counts_of(struct count_source *source)
{
	return container_of(source, struct bpf_counts, source);
}

static void apply_share(struct bpf_counts *counts, struct reading *reading, struct reading share)
{
	if (share.running >= share.enabled)
		return;
	reading->running = (unsigned __int128)reading->enabled * share.running / share.enabled;
	counts->used_shares = true;
}

static void hand_over(void *context, const struct count_owner *owner, const __u64 *growth)
{
	struct bpf_counts *counts = context;
	const struct plan *plan = &counts->tracer->plan;

	for (size_t i = 0; i < counts->nr_events; i++) {
		counts->readings[i] = plan_reading(plan, i, growth);
		if (plan->columns[i].kind == COLUMN_COUNTER)
			apply_share(counts, &counts->readings[i],
				    counts->shares[plan->columns[i].counter]);
	}
	counts->handle(counts->context, &(struct count_row){ *owner, counts->readings });
}

static void clear_cgroup(void *slots, uint32_t key)
{
	slots_clear_cgroup(slots, key);
}

/* BPF never stops counting: what it counts while the source is off is dropped here. */
static void harvest(struct bpf_counts *counts, enum harvest which, count_row_handler *handle,
		    void *context)
{
	struct tracer *tracer = counts->tracer;

	cpu_counters_follow_hotplug(counts->counters);
	if (tracer->cgroups && cgroup_keys_update(tracer->cgroups))
		which = counts->which;
	if (which != HARVEST_DEAD)
		tracer_flush_cpus(tracer);
	for (uint32_t i = 0; tracer->counters_lack_times && i < tracer->plan.config.nr_counters;
	     i++)
		counts->shares[i] = cpu_counters_times(counts->counters, i);
	counts->handle = handle;
	counts->context = context;
	slots_harvest(counts->slots, which, counts->enabled ? hand_over : NULL, counts);
	if (tracer->cgroups && which != HARVEST_DEAD)
		cgroup_keys_reclaim(tracer->cgroups, clear_cgroup, counts->slots);
}

static void hold(void *context, const struct count_row *row)
{
	struct bpf_counts *counts = context;
	struct count_row *copy = ARRAY_PUSH(counts->held, counts->nr_held);

	copy->owner = row->owner;
	copy->owner.cgroup = xstrdup(row->owner.cgroup);
	copy->readings = xmemdup(row->readings, counts->nr_events * sizeof(*row->readings));
}

static void release_held(struct bpf_counts *counts, count_row_handler *handle, void *context)
{
	for (size_t i = 0; i < counts->nr_held; i++) {
		if (handle)
			handle(context, &counts->held[i]);
		free((void *)counts->held[i].owner.cgroup);
		free((void *)counts->held[i].readings);
	}
	counts->nr_held = 0;
}

static int enable(struct count_source *source, bool on, struct error *err UNUSED)
{
	struct bpf_counts *counts = counts_of(source);

	if (on != counts->enabled)
		harvest(counts, counts->which, hold, counts);
	counts->enabled = on;
	return 0;
}

static int collect(struct count_source *source, count_row_handler *handle, void *context,
		   struct error *err UNUSED)
{
	struct bpf_counts *counts = counts_of(source);

	release_held(counts, handle, context);
	harvest(counts, counts->which, handle, context);
	misses_update(counts->tracer->misses);
	return 0;
}

static const char *shortfall(struct count_source *source, size_t event)
{
	struct bpf_counts *counts = counts_of(source);

	return misses_cause(counts->tracer->misses, counts->events[event]);
}

static int tend(struct count_source *source, count_row_handler *handle, void *context,
		struct error *err UNUSED)
{
	struct bpf_counts *counts = counts_of(source);

	release_held(counts, handle, context);
	harvest(counts, HARVEST_DEAD, handle, context);
	return 0;
}

static void report(struct count_source *source, void (*say)(void *context, const char *line),
		   void *context)
{
	struct bpf_counts *counts = counts_of(source);

	tracer_report(counts->tracer, say, context);
	if (counts->used_shares)
		say(context,
		    "this kernel hides multiplexing from BPF, so each thread is scaled by the share of the whole machine; count fewer events for exact rows");
	if (counts->tracer->state->hotplugs)
		say(context,
		    "a CPU went offline or came online; its counters missed the moments until they were reopened");
}

static void close_source(struct count_source *source)
{
	struct bpf_counts *counts = counts_of(source);

	release_held(counts, NULL, NULL);
	slots_close(counts->slots);
	cpu_counters_close(counts->counters);
	tracer_close(counts->tracer);
	free(counts->held);
	free(counts->readings);
	free(counts->events);
	free(counts);
}

static int start(struct bpf_counts *counts, const struct bpf_counts_options *options,
		 struct error *err)
{
	const struct plan_request request = {
		.target = options->target,
		.command_pid = options->command_pid,
		.cgroups = options->cgroups,
		.counted = counts->events,
		.nr_counted = counts->nr_events,
		.by_cpu = options->by_cpu,
		.by_name = options->by_name,
		.capture.max_string = FILTERED_STRING,
		.max_threads = options->max_threads,
	};

	counts->tracer = tracer_open(&request, 0, err);
	counts->counters = counts->tracer ? cpu_counters_open(counts->tracer, err) : NULL;
	counts->slots = counts->counters ? slots_open(counts->tracer, err) : NULL;
	if (!counts->slots || tracer_start(counts->tracer, err))
		return -1;
	counts->source.on_loaded = tracer_load_hook(counts->tracer);
	counts->source.wake_fd = slots_alert_fd(counts->slots);
	/* Threads were adopted one by one. This drops their head starts. */
	return enable(&counts->source, !options->start_disabled, err);
}

struct count_source *bpf_counts_open(const struct bpf_counts_options *options, struct error *err)
{
	struct bpf_counts *counts = xcalloc(1, sizeof(*counts));

	counts->source = (struct count_source){
		.enable = enable,
		.collect = collect,
		.tend = tend,
		.report = report,
		.shortfall = shortfall,
		.close = close_source,
	};
	counts->nr_events = options->nr_events;
	counts->events = xmemdup(options->events, options->nr_events * sizeof(*options->events));
	counts->readings = xcalloc(options->nr_events, sizeof(*counts->readings));
	counts->which = options->idle_threads ? HARVEST_ALL : HARVEST_CHANGED;
	if (!start(counts, options, err))
		return &counts->source;
	close_source(&counts->source);
	return NULL;
}
