// SPDX-License-Identifier: MIT
#include "host/perf/counter_support.h"

#include <errno.h>

#include "base/fd_list.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/perf/perf_event.h"
#include "model/event_group.h"

/* Some PMUs check a group without its disabled events, unless those wait for an exec. */
static int open_trial(struct perf_event_attr attr, int cpu, int group_fd, const char *name,
		      struct error *err)
{
	struct perf_place place = { cpu == NO_CPU ? 0 : ANY_TASK, cpu, group_fd, false };

	attr.disabled = attr.enable_on_exec = group_fd == NO_GROUP;
	return perf_event_open_at(&attr, place, name, err);
}

static bool opens(struct perf_event_attr attr, int cpu, const char *name, struct error *err)
{
	int fd AUTO_CLOSE = open_trial(attr, cpu, NO_GROUP, name, err);

	return fd >= 0;
}

bool may_count_user_only(void)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY };
	struct error err;

	if (opens(dummy, NO_CPU, "dummy", &err) || err.code != EACCES)
		return false;
	dummy.exclude_kernel = dummy.exclude_hv = true;
	return opens(dummy, NO_CPU, "dummy", &err);
}

/* With no more company than it cannot do without. */
static bool opens_alone(const struct event *event, const struct event *leader, int cpu,
			struct error *err)
{
	if (event->topdown != TOPDOWN_METRIC)
		return opens(event->attr, cpu, event->name, err);

	int slots AUTO_CLOSE = open_trial(leader->attr, cpu, NO_GROUP, leader->name, err);
	int fd AUTO_CLOSE = slots < 0 ? -1 : open_trial(event->attr, cpu, slots, event->name, err);

	return fd >= 0;
}

/* Returns 1 if it works, 0 if the machine does not have it, or -1. */
static int try_counter(struct event *event, const struct event *leader, int cpu, struct error *err)
{
	struct perf_event_attr *attr = &event->attr;

	attr->freq = false;
	attr->sample_period = 0;
	attr->precise_ip = 0;
	/* Every kernel has these, and opening one makes it patch its own code. */
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_DUMMY)
		return 1;
	if (opens_alone(event, leader, cpu, err))
		return 1;
	if (attr->exclude_guest && (err->code == EINVAL || err->code == EOPNOTSUPP)) {
		attr->exclude_guest = false;
		if (opens_alone(event, leader, cpu, err))
			return 1;
	}
	/* For a breakpoint this means a bad address, length or type of access. */
	if (attr->type == PERF_TYPE_BREAKPOINT && err->code == EINVAL)
		return -1;
	return perf_event_is_unsupported(err) ? 0 : -1;
}

/* Returns the first member that the kernel will not put with those before it, or NULL. */
static const struct event *find_misfit(const struct event *members, size_t count, int cpu,
				       const bool *works, struct error *err)
{
	struct fd_list opened AUTO(fd_list_close) = { 0 };

	for (size_t i = 0; i < count; i++) {
		int group_fd = opened.count ? opened.fds[0] : NO_GROUP;

		if (works[i] && event_needs_pmu(&members[i]) &&
		    fd_list_keep(&opened,
				 open_trial(members[i].attr, cpu, group_fd, members[i].name, err)))
			return &members[i];
	}
	return NULL;
}

static int fit_group(struct event *members, size_t count, int cpu, const bool *works,
		     struct error *err)
{
	const struct event *misfit = find_misfit(members, count, cpu, works, err);

	if (!misfit)
		return 0;
	if (err->code != EINVAL)
		return -1;
	if (!misfit->weak_group)
		return fail(err,
			    "event %s does not fit in its group; split the group, or add :W to it",
			    misfit->name);
	for (size_t i = 0; i < count; i++)
		members[i].in_group = members[i].topdown == TOPDOWN_METRIC;
	return 0;
}

int try_group(struct event *members, size_t count, int cpu, bool *works, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		int result = members[i].kind == EVENT_COUNTER
				     ? try_counter(&members[i], members, cpu, err)
				     : 1;

		if (result < 0)
			return -1;
		works[i] = result;
	}
	return count > 1 ? fit_group(members, count, cpu, works, err) : 0;
}

int try_groups(struct event_list *list, struct error *err)
{
	bool *works AUTO_FREE = xcalloc(list->count, sizeof(*works));

	for (size_t i = 0, length; i < list->count; i += length) {
		struct event *first = &list->events[i];

		length = group_length(list, i);
		if (try_group(first, length, first->is_uncore ? (int)first->cpus.ids[0] : NO_CPU,
			      works, err))
			return -1;
	}
	return 0;
}

bool has_hardware_counters(void)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .config = PERF_COUNT_HW_CPU_CYCLES,
					  .exclude_kernel = true,
					  .exclude_hv = true };
	struct error err;

	return opens(cycles, NO_CPU, "cycles", &err) || err.code != ENOENT;
}
