// SPDX-License-Identifier: MIT
#include "host/bpf/cpu_counters.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/perf/perf_event.h"

struct cpu_counter {
	int fd;
	struct reading last;
	uint64_t read_ns;
};

struct cpu_counters {
	struct tracer *tracer;
	uint32_t per_cpu;
	struct cpu_counter *counters; /* as in the map */
	uint64_t hotplugs;	      /* that have been followed */
	uint64_t *hotplugs_of_cpu;
};

static void close_cpu(struct cpu_counters *all, uint32_t cpu)
{
	for (uint32_t i = 0; i < all->per_cpu; i++) {
		uint32_t index = cpu * all->per_cpu + i;

		if (all->counters[index].fd >= 0)
			bpf_map_delete_elem(tracer_counters_fd(all->tracer), &index);
		close_fd(&all->counters[index].fd);
		all->counters[index].last = (struct reading){ 0 };
	}
}

/* Events that BPF needs no counter for may have stood between the two in their group. */
static bool in_one_group(const struct plan *plan, const struct event *earlier,
			 const struct event *later)
{
	size_t i = 0;

	while (plan->request.counted[i] != later)
		i++;
	while (i && plan->request.counted[i] != earlier && plan->request.counted[i]->in_group)
		i--;
	return plan->request.counted[i] == earlier;
}

static int open_counter(const struct event *event, struct perf_place place, struct error *err)
{
	struct perf_event_attr attr = event->attr;

	attr.sample_period = attr.freq = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = true;
	return perf_event_open_at(&attr, place, event->name, err);
}

/* The counters start once they are in the map, so BPF's baselines of zero are exact. */
static int open_cpu(struct cpu_counters *all, uint32_t cpu, struct error *err)
{
	const struct plan *plan = &all->tracer->plan;
	struct cpu_counter *counters = &all->counters[cpu * all->per_cpu];
	struct perf_place place = { ANY_TASK, cpu, NO_GROUP, false };

	if (all->tracer->cpus[cpu].left_out)
		return 0;
	for (uint32_t i = 0; i < all->per_cpu; i++) {
		const struct event *event = plan->counters[i];
		uint32_t index = cpu * all->per_cpu + i;

		if (i && !in_one_group(plan, plan->counters[i - 1], event))
			place.group_fd = NO_GROUP;
		if (event->cpus.count && !id_list_has(&event->cpus, cpu))
			continue;
		counters[i].fd = open_counter(event, place, err);
		if (counters[i].fd < 0)
			return -1;
		counters[i].read_ns = monotonic_ns();
		if (place.group_fd == NO_GROUP)
			place.group_fd = counters[i].fd;
		for (size_t word = 0; word < 3; word++)
			all->tracer->cpus[cpu].baseline[i][word] = 0;
		if (bpf_map_update_elem(tracer_counters_fd(all->tracer), &index, &counters[i].fd,
					BPF_ANY))
			return fail_errno(err, errno, "cannot hand %s to BPF", event->name);
	}
	/* Backwards, so that a group's leader starts all of it at once. */
	for (uint32_t i = all->per_cpu; i--;)
		if (counters[i].fd >= 0 && ioctl(counters[i].fd, PERF_EVENT_IOC_ENABLE, 0))
			return fail_errno(err, errno, "cannot start %s", plan->counters[i]->name);
	return 0;
}

struct cpu_counters *cpu_counters_open(struct tracer *tracer, struct error *err)
{
	struct cpu_counters *all = xcalloc(1, sizeof(*all));
	size_t count = (size_t)tracer->nr_cpus * tracer->plan.config.nr_counters;

	all->tracer = tracer;
	all->per_cpu = tracer->plan.config.nr_counters;
	all->counters = xcalloc(count, sizeof(*all->counters));
	all->hotplugs_of_cpu = xcalloc(tracer->nr_cpus, sizeof(*all->hotplugs_of_cpu));
	for (size_t i = 0; i < count; i++)
		all->counters[i].fd = -1;
	for (size_t i = 0; i < tracer->online.count; i++) {
		if (open_cpu(all, tracer->online.ids[i], err)) {
			cpu_counters_close(all);
			return NULL;
		}
	}
	return all;
}

void cpu_counters_close(struct cpu_counters *all)
{
	if (!all)
		return;
	for (uint32_t cpu = 0; cpu < all->tracer->nr_cpus; cpu++)
		close_cpu(all, cpu);
	free(all->counters);
	free(all->hotplugs_of_cpu);
	free(all);
}

void cpu_counters_follow_hotplug(struct cpu_counters *all)
{
	struct tracer *tracer = all->tracer;
	struct error ignored;

	if (all->hotplugs == tracer->state->hotplugs)
		return;
	all->hotplugs = tracer->state->hotplugs;
	tracer_flush_cpus(tracer);
	for (uint32_t cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		if (all->hotplugs_of_cpu[cpu] == tracer->cpus[cpu].hotplugs)
			continue;
		all->hotplugs_of_cpu[cpu] = tracer->cpus[cpu].hotplugs;
		close_cpu(all, cpu);
		/* This fails until the CPU is far enough up, and each further step calls again. */
		open_cpu(all, cpu, &ignored);
	}
}

struct reading cpu_counters_times(struct cpu_counters *all, uint32_t counter)
{
	bool is_pinned = all->tracer->plan.counters[counter]->attr.pinned;
	uint64_t now_ns = monotonic_ns();
	struct reading sum = { 0 };

	for (uint32_t cpu = 0; cpu < all->tracer->nr_cpus; cpu++) {
		struct cpu_counter *one = &all->counters[cpu * all->per_cpu + counter];
		struct reading now = one->last;

		if (one->fd < 0 || read(one->fd, &now, sizeof(now)) < 0)
			continue;
		/* The times of a pinned group stand still once it is put off the PMU. */
		if (is_pinned && now.enabled == one->last.enabled)
			sum.enabled += now_ns - one->read_ns;
		reading_add(&sum, reading_since(now, one->last));
		one->last = now;
		one->read_ns = now_ns;
	}
	return sum;
}
