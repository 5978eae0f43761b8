/* SPDX-License-Identifier: MIT */
/* The perf events that count nothing, and only report mappings, forks, renames and exits. */
#pragma once

#include "base/heap.h"
#include "base/number.h"
#include "parse/trace/perf_record.h"

/* A zeroed one is closed. */
struct sideband_rings {
	struct perf_event_mmap_page **rings; /* one for each CPU */
	size_t nr_rings;
	size_t mapped_size;
	int *fds;
	size_t nr_fds;
	bool follow_threads; /* and not all that runs on a CPU */

	struct heap queue; /* records as the kernel wrote them, by time */
	uint64_t nr_queued;
	uint64_t latest_ns; /* of all that were ever queued */
	void *lent;
};

/* What is reported on: these threads and their offspring; else the cgroup; else all. */
struct sideband_scope {
	const struct id_list *threads; /* or NULL */
	int cgroup_fd;		       /* or -1 */
	bool is_brief; /* the records are read as they come, so small rings will do */
};

int sideband_rings_open(struct sideband_rings *rings, const struct id_list *cpus,
			struct sideband_scope scope, struct error *err);
/* Keeps what is queued, and may be followed by another sideband_rings_open(). */
void sideband_rings_detach(struct sideband_rings *rings);
void sideband_rings_close(struct sideband_rings *rings);

typedef void sideband_preview(void *context, const struct perf_record *record);

/* Queues the new records. `preview`, unless it is NULL, sees each at once, ring by ring. */
void sideband_rings_drain(struct sideband_rings *rings, sideband_preview *preview, void *context);

/*
 * Takes the oldest from the queue, if it is no later than `time_ns`. It lasts until the next
 * call.
 */
bool sideband_rings_next(struct sideband_rings *rings, uint64_t time_ns,
			 struct perf_record *record);
