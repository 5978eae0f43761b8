// SPDX-License-Identifier: MIT
#include "host/perf/perf_site.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/perf/perf_event.h"

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define NO_LEADER SIZE_MAX

static bool belongs_at(const struct site_setup *setup, const struct event *event,
		       const struct perf_site *site)
{
	if (site->task != ANY_TASK)
		return !event->is_uncore;
	if (!event->is_uncore && setup->options.target->kind != TARGET_SYSTEM)
		return false;
	return !event->cpus.count || id_list_has(&event->cpus, site->owner.cpu);
}

static struct perf_place place_of(const struct site_setup *setup, const struct perf_site *site,
				  size_t index)
{
	bool is_cgroup = setup->cgroups[index] >= 0;

	return (struct perf_place){ is_cgroup ? setup->cgroups[index] : site->task, site->owner.cpu,
				    NO_GROUP, is_cgroup };
}

/* As for the leader of a group. */
static struct perf_event_attr attr_of(const struct site_setup *setup, const struct perf_site *site,
				      size_t index)
{
	const struct perf_counts_options *options = &setup->options;
	struct perf_event_attr attr = options->events[index]->attr;

	attr.read_format = READ_TIMES;
	attr.inherit = site->task != ANY_TASK;
	attr.inherit_thread = attr.inherit && options->target->no_inherit;
	attr.enable_on_exec = site->task == options->command_pid && !options->start_disabled;
	attr.disabled = attr.enable_on_exec || options->start_disabled;
	return attr;
}

static int open_counters(const struct site_setup *setup, struct perf_site *site, struct error *err)
{
	size_t leader = NO_LEADER;

	for (size_t i = 0; i < setup->options.nr_events; i++) {
		const struct event *event = setup->options.events[i];
		struct perf_event_attr attr = attr_of(setup, site, i);
		struct perf_place place = place_of(setup, site, i);

		if (!event->in_group)
			leader = NO_LEADER;
		if (!belongs_at(setup, event, site))
			continue;
		if (leader == NO_LEADER) {
			leader = i;
		} else {
			place.group_fd = site->counters[leader].fd;
			attr.disabled = attr.enable_on_exec = false;
		}
		site->counters[i].leader = leader;
		site->counters[i].fd = perf_event_open_at(&attr, place, event->name, err);
		if (site->counters[i].fd < 0)
			return -1;
	}
	return 0;
}

static int open_clocks(const struct site_setup *setup, struct perf_site *site, struct error *err)
{
	for (size_t i = 0; i < setup->options.nr_events; i++) {
		struct perf_event_attr attr = attr_of(setup, site, i);

		if (site->counters[i].fd >= 0 &&
		    site_clocks_add(&site->clocks, setup->options.events[i],
				    site->counters[i].leader, &attr, place_of(setup, site, i), err))
			return -1;
	}
	return 0;
}

int perf_site_open(struct perf_site *site, const struct site_setup *setup, struct count_owner owner,
		   pid_t task, struct error *err)
{
	const struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = READ_TIMES,
	};

	*site = (struct perf_site){ .owner = owner, .task = task, .sentinel = -1 };
	site->counters = xcalloc(setup->options.nr_events, sizeof(*site->counters));
	for (size_t i = 0; i < setup->options.nr_events; i++)
		site->counters[i].fd = -1;
	if (open_counters(setup, site, err) || open_clocks(setup, site, err))
		return -1;
	if (task != ANY_TASK)
		return 0;
	site->sentinel = perf_event_open_at(
		&dummy, (struct perf_place){ ANY_TASK, owner.cpu, NO_GROUP, false }, "dummy", err);
	return site->sentinel < 0 ? -1 : 0;
}

void perf_site_close(struct perf_site *site, const struct site_setup *setup)
{
	for (size_t i = 0; i < setup->options.nr_events; i++)
		close_fd(&site->counters[i].fd);
	site_clocks_close(&site->clocks);
	close_fd(&site->sentinel);
	free(site->counters);
}

int perf_site_enable(const struct perf_site *site, const struct site_setup *setup, bool on,
		     struct error *err)
{
	if (!on && site_clocks_enable(&site->clocks, false, err))
		return -1;
	for (size_t i = 0; i < setup->options.nr_events; i++) {
		const struct site_counter *counter = &site->counters[i];

		if (counter->fd >= 0 && counter->leader == i &&
		    ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0))
			return fail_errno(err, errno, "cannot %s event %s",
					  on ? "enable" : "disable",
					  setup->options.events[i]->name);
	}
	return on ? site_clocks_enable(&site->clocks, true, err) : 0;
}

static int read_counter(const struct perf_site *site, struct site_counter *counter,
			const struct event *event, struct reading *added, struct error *err)
{
	struct reading now = counter->last;
	ssize_t got = read(counter->fd, &now, sizeof(now));
	uint64_t wanted;

	if (got < 0)
		return fail_errno(err, errno, "cannot read event %s", event->name);
	/* What an evicted counter gives up at last belongs to an interval that is over. */
	*added = reading_since(now, counter->is_evicted ? now : counter->last);
	counter->last = now;
	counter->is_evicted = !got;

	wanted = site_clocks_wanted(&site->clocks, event, counter->leader, now.enabled);
	added->enabled = MAX(wanted, counter->wanted + added->running) - counter->wanted;
	counter->wanted += added->enabled;
	return 0;
}

int perf_site_read(struct perf_site *site, const struct site_setup *setup, struct reading *readings,
		   const char **evicted, struct error *err)
{
	if (site_clocks_read(&site->clocks, err))
		return -1;
	for (size_t i = 0; i < setup->options.nr_events; i++) {
		const struct event *event = setup->options.events[i];

		readings[i] = (struct reading){ 0 };
		if (site->counters[i].fd >= 0 &&
		    read_counter(site, &site->counters[i], event, &readings[i], err))
			return -1;
		if (event->attr.pinned && readings[i].running < readings[i].enabled && !*evicted)
			*evicted = event->name;
	}
	return 0;
}

bool perf_site_has_lapsed(const struct perf_site *site)
{
	struct reading first, second;

	return site->task == ANY_TASK &&
	       (read(site->sentinel, &first, sizeof(first)) != sizeof(first) ||
		read(site->sentinel, &second, sizeof(second)) != sizeof(second) ||
		first.enabled == second.enabled);
}
