/* SPDX-License-Identifier: MIT */
/*
 * The time for which a counter was wanted, in the two cases where the kernel's is no good to scale
 * by. It takes the counter of one type of core to be wanted while its task is on another type, too.
 * And it stops the time of a pinned group that is put off the PMU, and hides that once the task has
 * exited. Dummy events beside the counters, which never wait for a PMU, keep the true times.
 */
#pragma once

#include "host/perf/perf_event.h"
#include "model/counts.h"
#include "model/event.h"

struct site_clocks {
	struct site_clock {
		int fd;
		int cpu;	    /* it runs while the task is there; or NO_CPU */
		size_t group;	    /* with NO_CPU: the pinned group for which it is enabled */
		struct reading now; /* as last read */
	} * items;
	size_t count;
};

/*
 * Adds the clocks that a counter needs. `attr` and `place` are those that it was opened with, and
 * `group` is any number that the members of its group share.
 */
int site_clocks_add(struct site_clocks *clocks, const struct event *event, size_t group,
		    const struct perf_event_attr *attr, struct perf_place place, struct error *err);
void site_clocks_close(struct site_clocks *clocks);

/*
 * A clock that got ahead of its counter would look like multiplexing. So clocks are added and
 * enabled after the counters, and read and disabled before them.
 */
int site_clocks_enable(const struct site_clocks *clocks, bool on, struct error *err);
int site_clocks_read(struct site_clocks *clocks, struct error *err);

/* Corrects `enabled`, the kernel's total for that counter. */
uint64_t site_clocks_wanted(const struct site_clocks *clocks, const struct event *event,
			    size_t group, uint64_t enabled);
