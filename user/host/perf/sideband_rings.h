/* SPDX-License-Identifier: MIT */
/* The perf events that count nothing, and only report mappings, forks, renames and exits. */
#pragma once

#include "base/number.h"
#include "parse/trace/perf_record.h"

#define SIDEBAND_SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/* A zeroed one is closed. */
struct sideband_rings {
	struct perf_event_mmap_page **rings; /* one for each CPU */
	size_t nr_rings;
	size_t mapped_size;
	int *fds;
	size_t nr_fds;
	bool follow_threads; /* and not all that runs on a CPU */
};

/* What is reported on: these threads and their offspring; else the cgroup; else all. */
struct sideband_scope {
	const struct id_list *threads; /* or NULL */
	int cgroup_fd;		       /* or -1 */
	bool is_brief; /* the records are read as they come, so small rings will do */
};

int sideband_rings_open(struct sideband_rings *rings, const struct id_list *cpus,
			struct sideband_scope scope, struct error *err);
void sideband_rings_close(struct sideband_rings *rings);

/* `take` is given each new record, in memory that it must free. They come ring by ring. */
void sideband_rings_drain(struct sideband_rings *rings,
			  void (*take)(void *context, struct perf_event_header *record),
			  void *context);
