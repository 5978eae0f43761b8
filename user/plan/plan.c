// SPDX-License-Identifier: MIT
#include "plan/plan.h"

#include "base/mem.h"
#include "plan/plan_activities.h"
#include "plan/plan_args.h"
#include "plan/plan_kprobes.h"
#include "plan/plan_returns.h"
#include "plan/plan_shortcuts.h"
#include "plan/plan_uprobes.h"
#include "plan/plan_waits.h"
#include "plan/sections.h"

#define DEFAULT_MAX_THREADS 32768
#define DEFAULT_SLOT_BYTES (24 << 20) /* fewer threads get a slot when there are many events */
#define MAX_THREADS (1 << 22)

static uint32_t first_word_of_counter(uint32_t counter)
{
	return BT_FIRST_COUNTER + 3 * counter;
}

/* Events made at run time, by perf probe for one, are not tracepoints to the rest of the kernel. */
static bool has_raw_tracepoint(const struct event *event)
{
	return event->syscall_side == NOT_A_SYSCALL && !strstr(event->format, " __probe_");
}

/* Puts the site behind the last one that the same program serves on the same tracepoint, if any. */
static int chain(struct plan *plan, struct plan_site *site, struct error *err)
{
	struct plan_site *last = NULL;
	uint32_t length = 1;

	for (struct plan_site *other = plan->sites; other < site; other++) {
		if (other->hook == site->hook &&
		    other->event->attr.config == site->event->attr.config) {
			last = other;
			length++;
		}
	}
	if (length > BT_MAX_CHAIN)
		return fail_usage(err, "%s is named more than %d times; join some of the filters",
				  site->event->name, BT_MAX_CHAIN);
	if (last)
		last->abi.next = site - plan->sites + 1;
	site->is_chained = last;
	plan->config.longest_chain = MAX(plan->config.longest_chain, length);
	return 0;
}

static int choose_tracepoint_hook(struct plan *plan, struct plan_site *site, struct error *err)
{
	const struct event *event = site->event;
	uint32_t index = site - plan->sites;
	unsigned int number = event->syscall_nr;
	bool has_number = event->syscall_side != NOT_A_SYSCALL && number < BT_MAX_SYSCALLS;

	if (site->abi.total != BT_STREAMED && !event->filter && has_raw_tracepoint(event) &&
	    plan->nr_with_hook[HOOK_RAW_TRACEPOINT] < BT_RAW_TRACEPOINTS) {
		site->hook = HOOK_RAW_TRACEPOINT;
		plan->config.raw_tracepoint_sites[plan->nr_with_hook[site->hook]] = index;
		/* In case it has to be attached the other way after all. */
		plan->config.longest_chain = MAX(plan->config.longest_chain, 1);
		return 0;
	}
	site->hook = has_number ? HOOK_SYSCALL : HOOK_TRACEPOINT;
	if (chain(plan, site, err))
		return -1;
	if (has_number && !site->is_chained)
		plan->syscall_sites[event->syscall_side == SYSCALL_EXIT][number] = index + 1;
	return 0;
}

/*
 * To perf, each of sched:sched_stat_* adds a time: one of its fields, and the second
 * argument of its raw tracepoint. No other event counts so.
 */
static void plan_amount(struct plan *plan, struct plan_site *site)
{
	const struct event *event = site->event;
	const char *name = "name: sched_stat_";

	if (strncmp(event->format, name, strlen(name)) != 0)
		return;
	for (size_t i = 0; i < event->tracepoint->nr_fields; i++) {
		const struct tracepoint_field *field = &event->tracepoint->fields[i];

		if (!strcmp(field->name, "runtime") || !strcmp(field->name, "delay"))
			site->abi.amount_at =
				site->hook == HOOK_RAW_TRACEPOINT ? sizeof(__u64) : field->offset;
	}
	plan->config.has_amounts = true;
}

static int choose_hook(struct plan *plan, struct plan_site *site, struct error *err)
{
	static const enum hook probe_hooks[] = {
		[PROBE_IN_FILES] = HOOK_UPROBE,
		[PROBE_IN_KERNEL] = HOOK_KPROBE,
		[PROBE_IN_TRACEFS] = HOOK_DEFINED_UPROBE,
	};
	uint32_t index = site - plan->sites;

	if (site->place) {
		site->hook = probe_hooks[site->event->probe->origin];
	} else if (site->event->kind == EVENT_TRACEPOINT) {
		if (choose_tracepoint_hook(plan, site, err))
			return -1;
		plan_amount(plan, site);
	} else if (plan->nr_with_hook[HOOK_SAMPLER] < BT_SAMPLERS) {
		site->hook = HOOK_SAMPLER;
		plan->config.sampler_sites[plan->nr_with_hook[site->hook]] = index;
	} else {
		return fail_usage(err, "at most %d events can be sampled at once; name fewer",
				  BT_SAMPLERS);
	}
	site->copy = plan->nr_with_hook[site->hook]++;
	return 0;
}

static int add_site(struct plan *plan, const struct event *event, const struct probe_site *place,
		    uint32_t total, struct error *err)
{
	struct plan_site *site = ARRAY_PUSH(plan->sites, plan->nr_sites);

	site->event = event;
	site->place = place;
	site->abi.total = total;
	site->abi.filter = event->filter ? plan->nr_filters - 1 : BT_NO_FILTER;
	if (choose_hook(plan, site, err))
		return -1;
	if (total == BT_STREAMED || event->filter)
		plan_args(plan, site);
	plan->uprobes_read_text |= place && site->hook != HOOK_KPROBE &&
				   (site->abi.has_text || site->abi.fetched_args);
	return event->filter ? plan_filter(site, &plan->filters[site->abi.filter], err) : 0;
}

static int add_sites(struct plan *plan, const struct event *event, uint32_t total,
		     struct error *err)
{
	if (event->filter) {
		ARRAY_PUSH(plan->filters, plan->nr_filters);
		plan->config.most_tests = MAX(plan->config.most_tests, event->filter->count);
		plan->config.filters_owner |= !!(filter_fields(event->filter) & OWNER_FIELDS);
	}
	if (event->kind != EVENT_PROBE)
		return add_site(plan, event, NULL, total, err);
	for (size_t i = 0; i < event->probe->nr_sites; i++) {
		if (add_site(plan, event, &event->probe->sites[i], total, err))
			return -1;
		plan_role(plan);
	}
	return 0;
}

static struct column total_column(uint32_t total)
{
	return (struct column){ .kind = COLUMN_TOTAL, .total = total };
}

/* No counter is read for what the scheduler's hook knows anyway. */
static int plan_counter(struct plan *plan, const struct event *event, struct column *column,
			struct error *err)
{
	struct bt_config *config = &plan->config;
	bool is_switches = event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES);
	bool is_migrations = event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);

	if (event_is_clock(event)) {
		*column = total_column(BT_ON_CPU_NS);
	} else if ((is_switches || is_migrations) && event->attr.exclude_kernel) {
		column->kind = COLUMN_ZERO;
	} else if (is_switches) {
		column->kind = COLUMN_SWITCHES;
	} else if (is_migrations) {
		*column = total_column(BT_MIGRATIONS);
		config->migrations = true;
	} else if (config->nr_counters < BT_MAX_COUNTERS) {
		*column =
			(struct column){ COLUMN_COUNTER, first_word_of_counter(config->nr_counters),
					 config->nr_counters };
		if (event->attr.type != PERF_TYPE_SOFTWARE)
			config->timed_counters |= 1ULL << config->nr_counters;
		else
			config->software_counters |= 1ULL << config->nr_counters;
		if (event->attr.pinned)
			config->pinned_counters |= 1ULL << config->nr_counters;
		plan->counters[config->nr_counters++] = event;
	} else {
		return fail_usage(err,
				  "at most %d counters can be read for each thread; name fewer",
				  BT_MAX_COUNTERS);
	}
	return 0;
}

static bool counts_hits(const struct event *event)
{
	return event->kind == EVENT_PROBE || event->kind == EVENT_TRACEPOINT;
}

static int plan_column(struct plan *plan, const struct event *event, struct column *column,
		       struct error *err)
{
	static const enum bt_total totals[] = {
		[EVENT_RUNQ_WAIT] = BT_RUNNABLE_NS,
		[EVENT_BLOCKED_TIME] = BT_BLOCKED_NS,
		[EVENT_VOLUNTARY_SWITCHES] = BT_VOLUNTARY,
		[EVENT_INVOLUNTARY_SWITCHES] = BT_INVOLUNTARY,
	};

	if (event->kind >= ARRAY_SIZE(totals) || event->is_uncore)
		return fail_usage(err, "%s cannot be counted for a thread; leave it out",
				  event->name);
	if (event->filter)
		return fail_usage(err, "%s has no hits to filter; leave out --filter", event->name);
	plan->config.switches = true;
	if (event->kind == EVENT_COUNTER)
		return plan_counter(plan, event, column, err);
	*column = total_column(totals[event->kind]);
	plan->config.waits |= event->kind == EVENT_RUNQ_WAIT || event->kind == EVENT_BLOCKED_TIME;
	return 0;
}

static int plan_counting(struct plan *plan, struct error *err)
{
	const struct plan_request *request = &plan->request;
	struct bt_config *config = &plan->config;

	plan->columns = xcalloc(request->nr_counted, sizeof(*plan->columns));
	for (size_t i = 0; i < request->nr_counted; i++)
		if (!counts_hits(request->counted[i]) &&
		    plan_column(plan, request->counted[i], &plan->columns[i], err))
			return -1;
	config->nr_totals = first_word_of_counter(config->nr_counters);
	for (size_t i = 0; i < request->nr_counted; i++) {
		if (!counts_hits(request->counted[i]))
			continue;
		plan->columns[i] = total_column(config->nr_totals);
		if (add_sites(plan, request->counted[i], config->nr_totals++, err))
			return -1;
	}

	config->counts = request->nr_counted;
	config->by_cpu = request->by_cpu;
	config->by_name = request->by_name;
	return 0;
}

static void plan_slots(struct plan *plan)
{
	const struct plan_request *request = &plan->request;
	struct bt_config *config = &plan->config;
	size_t slot_size;

	if (!config->waits && (!config->counts || config->by_cpu))
		return;
	/* Only the switches tell which threads ran, and when one has really ended. */
	config->switches = true;
	slot_size = sizeof(struct bt_slot) + config->nr_totals * sizeof(__u64);
	config->nr_thread_slots =
		request->max_threads ? request->max_threads
				     : MIN(DEFAULT_MAX_THREADS, DEFAULT_SLOT_BYTES / slot_size);
}

/* A software event's samples never come in an NMI, and no sample interrupts another. */
static bool samples_may_interrupt(const struct plan_request *request)
{
	bool in_nmi = false, has_others = false;

	for (size_t i = 0; i < request->nr_streamed; i++) {
		const struct event *event = &request->streamed[i];

		has_others |= event->kind != EVENT_COUNTER;
		in_nmi |= event->kind == EVENT_COUNTER && event->attr.type != PERF_TYPE_SOFTWARE;
	}
	return in_nmi && has_others;
}

static int plan_streaming(struct plan *plan, struct error *err)
{
	const struct plan_request *request = &plan->request;
	struct bt_config *config = &plan->config;
	size_t first = plan->nr_sites;
	uint32_t most_sections = 0;

	config->streams = config->leave_out_self = request->nr_streamed;
	config->max_string = request->capture.max_string;
	config->streams_owner = request->capture.owner_parts;
	config->max_frames = request->capture.max_frames;
	config->walk_user_frames = request->capture.walk_user_frames;
	config->python = request->capture.python;
	config->stack_bytes = request->capture.stack_bytes;
	for (size_t i = 0; i < request->nr_streamed; i++) {
		const struct event *event = &request->streamed[i];

		if (event_is_waiting(event)) {
			plan_wait(plan, event);
			continue;
		}
		if (event->activity >= ACTIVITY_EXEC) {
			plan_activity(plan, event);
			continue;
		}
		if (!counts_hits(event) && event->kind != EVENT_COUNTER)
			return fail_usage(err,
					  "%s cannot be traced or sampled; use it in --counters",
					  event->name);
		if (add_sites(plan, event, BT_STREAMED, err))
			return -1;
	}
	plan_calls(plan);
	if (plan_wall(plan, err))
		return -1;
	for (struct plan_site *site = plan->sites + first; site < plan->sites + plan->nr_sites;
	     site++) {
		uint32_t sections;

		site->abi.has_stack = plan_takes_stacks_of(plan, site->event);
		sections = sections_allow(config, site);
		site->abi.has_sections = sections;
		most_sections = MAX(most_sections, sections);
		config->max_args = MAX(config->max_args, site->abi.nr_args);
	}
	config->streams_sections = most_sections;
	config->max_record = BT_FIXED_SIZE(*config) + most_sections;
	config->samples_apart = samples_may_interrupt(request);
	return 0;
}

int plan_build(struct plan *plan, const struct plan_request *request, struct error *err)
{
	static const enum bt_scope scopes[] = {
		[TARGET_NONE] = BT_SCOPE_SYSTEM,	 [TARGET_COMMAND] = BT_SCOPE_COMMAND,
		[TARGET_PROCESSES] = BT_SCOPE_PROCESSES, [TARGET_THREADS] = BT_SCOPE_THREADS,
		[TARGET_SYSTEM] = BT_SCOPE_SYSTEM,	 [TARGET_CGROUP] = BT_SCOPE_CGROUP,
	};
	const struct target *target = request->target;

	*plan = (struct plan){ .request = *request };
	if (request->max_threads > MAX_THREADS)
		return fail_usage(err, "--max-threads is at most %d; lower it", MAX_THREADS);
	if (target->kind == TARGET_CGROUP)
		plan->request.cgroups =
			(struct cgroup_choice){ .names = &target->cgroup, .count = 1 };
	plan->config.scope = request->cgroups.count ? BT_SCOPE_CGROUP : scopes[target->kind];
	plan->config.command_pid = request->command_pid;
	plan->config.follow_processes = !target->no_inherit;
	plan->config.children = target->children;
	plan->config.some_cpus_only = target->cpus.count;
	if (plan_counting(plan, err) || plan_streaming(plan, err))
		return -1;
	plan_slots(plan);
	plan_filtered_calls(plan);
	plan_uprobes(plan);
	if (plan_kprobes(plan, err))
		return -1;
	plan_shortcuts(plan);
	return 0;
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_batches; i++)
		free(plan->batches[i].breakpoints);
	free(plan->batches);
	free(plan->startups);
	free(plan->sites);
	free(plan->fetches);
	free(plan->filters);
	free(plan->shortcuts);
	free(plan->columns);
}

/* Whoever watches an address wants to see each access. */
static void choose_rate(const struct capture *capture, struct perf_event_attr *attr)
{
	const uint64_t default_hz = 4000;

	attr->freq =
		!capture->period && (capture->frequency_hz || attr->type != PERF_TYPE_BREAKPOINT);
	if (attr->freq)
		attr->sample_freq = capture->frequency_hz ?: default_hz;
	else
		attr->sample_period = capture->period ?: 1;
}

struct perf_event_attr plan_sampling_attr(const struct plan *plan, const struct event *event)
{
	const struct capture *capture = &plan->request.capture;
	struct perf_event_attr attr = event->attr;

	if (!attr.sample_period)
		choose_rate(capture, &attr);
	/* Asking for the period would make a software event sample every occurrence. */
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
	/* The kernel lets a program take the stack of a precise event only if the event does. */
	if (attr.precise_ip && capture->max_frames)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Or Intel's CPUs batch precise samples, and the program runs for one of each batch. */
	if (attr.precise_ip)
		attr.wakeup_events = 1;
	return attr;
}

struct reading plan_reading(const struct plan *plan, size_t index, const __u64 *totals)
{
	const struct column *column = &plan->columns[index];
	struct reading reading = { 0, totals[BT_ON_CPU_NS], totals[BT_ON_CPU_NS] };

	if (column->kind == COLUMN_SWITCHES)
		reading.value = totals[BT_VOLUNTARY] + totals[BT_INVOLUNTARY];
	else if (column->kind != COLUMN_ZERO)
		reading.value = totals[column->total];
	if (column->kind == COLUMN_COUNTER && plan->config.timed_counters >> column->counter & 1) {
		reading.enabled = totals[column->total + 1];
		reading.running = totals[column->total + 2];
	}
	return reading;
}
