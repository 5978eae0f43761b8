// SPDX-License-Identifier: MIT
#include "host/perf/site_clocks.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "model/event_group.h"

#define ANY_GROUP SIZE_MAX

static const struct site_clock *find_clock(const struct site_clocks *clocks, int cpu, size_t group)
{
	for (size_t i = 0; i < clocks->count; i++)
		if (clocks->items[i].cpu == cpu && clocks->items[i].group == group)
			return &clocks->items[i];
	return NULL;
}

/* Returns its descriptor, or -1. */
static int add_clock(struct site_clocks *clocks, struct site_clock clock,
		     const struct perf_event_attr *like, struct perf_place place, struct error *err)
{
	const struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = like->read_format,
		.disabled = like->disabled,
		.enable_on_exec = like->enable_on_exec,
		.inherit = like->inherit,
		.inherit_thread = like->inherit_thread,
		.exclude_kernel = true,
		.exclude_hv = true,
	};

	clock.fd = perf_event_open_at(&dummy, place, "dummy", err);
	if (clock.fd >= 0)
		*ARRAY_PUSH(clocks->items, clocks->count) = clock;
	return clock.fd;
}

/*
 * Before Linux 6.2, a task's software and hardware events keep separate times, which drift apart at
 * each switch. A software event goes over to the other side for good when a hardware event joins
 * it.
 */
static void share_time_with(struct perf_event_attr attr, struct perf_place place)
{
	struct error ignored;
	int member;

	attr.disabled = true;
	attr.enable_on_exec = false;
	member = perf_event_open_at(&attr, place, "", &ignored);
	close_fd(&member);
}

int site_clocks_add(struct site_clocks *clocks, const struct event *event, size_t group,
		    const struct perf_event_attr *attr, struct perf_place place, struct error *err)
{
	bool follows_task = place.cpu == NO_CPU;

	place.group_fd = NO_GROUP;
	for (size_t i = 0; follows_task && i < event->cpus.count; i++) {
		struct site_clock clock = { .cpu = event->cpus.ids[i], .group = ANY_GROUP };
		struct perf_place there = { place.pid, clock.cpu, NO_GROUP, false };

		if (!find_clock(clocks, clock.cpu, ANY_GROUP) &&
		    add_clock(clocks, clock, attr, there, err) < 0)
			return -1;
	}
	if (!event->attr.pinned || !event_needs_pmu(event) || find_clock(clocks, NO_CPU, group))
		return 0;
	place.group_fd = add_clock(clocks, (struct site_clock){ .cpu = NO_CPU, .group = group },
				   attr, place, err);
	if (place.group_fd < 0)
		return -1;
	if (follows_task)
		share_time_with(*attr, place);
	return 0;
}

void site_clocks_close(struct site_clocks *clocks)
{
	for (size_t i = 0; i < clocks->count; i++)
		close(clocks->items[i].fd);
	free(clocks->items);
	*clocks = (struct site_clocks){ 0 };
}

int site_clocks_enable(const struct site_clocks *clocks, bool on, struct error *err)
{
	for (size_t i = 0; i < clocks->count; i++)
		if (ioctl(clocks->items[i].fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			  0))
			return fail_errno(err, errno, "cannot switch the clock of a counter");
	return 0;
}

int site_clocks_read(struct site_clocks *clocks, struct error *err)
{
	for (size_t i = 0; i < clocks->count; i++)
		if (read(clocks->items[i].fd, &clocks->items[i].now, sizeof(struct reading)) < 0)
			return fail_errno(err, errno, "cannot read the clock of a counter");
	return 0;
}

/*
 * The time on these CPUs, or what the time on the others leaves of `whole`. The two differ if the
 * clocks drift from the counters, and the lesser never takes that for multiplexing.
 */
static uint64_t time_on(const struct site_clocks *clocks, const struct id_list *cpus,
			uint64_t whole)
{
	uint64_t there = 0, anywhere = 0, drift;

	for (const struct site_clock *clock = clocks->items; clock < clocks->items + clocks->count;
	     clock++) {
		if (clock->cpu == NO_CPU || !id_list_has(cpus, clock->cpu))
			continue;
		there += clock->now.running;
		anywhere = MAX(anywhere, clock->now.enabled);
	}
	drift = MAX(anywhere, whole) - whole;
	return MIN(MAX(there, drift) - drift, whole);
}

uint64_t site_clocks_wanted(const struct site_clocks *clocks, const struct event *event,
			    size_t group, uint64_t enabled)
{
	const struct site_clock *pinned = find_clock(clocks, NO_CPU, group);
	uint64_t whole = pinned ? pinned->now.enabled : enabled;

	if (event->cpus.count && find_clock(clocks, event->cpus.ids[0], ANY_GROUP))
		return time_on(clocks, &event->cpus, whole);
	return whole;
}
