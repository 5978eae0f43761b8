// SPDX-License-Identifier: MIT
#include "host/perf/sideband_rings.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/mem.h"
#include "host/perf/perf_event.h"

/* The larger is all that kernel.perf_event_mlock_kb allows by default. */
#define RING_SIZE (512 * 1024)
#define SMALL_RING_SIZE (128 * 1024)
#define MANY_CPUS 32
#define SAMPLE_TYPE (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

static int open_event(struct sideband_rings *rings, struct perf_place place, struct error *err)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = SAMPLE_TYPE,
		.sample_id_all = 1,
		.inherit = place.pid != ANY_TASK && !place.is_cgroup,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = perf_event_open_at(&attr, place, "dummy, which follows mappings", err);

	if (fd >= 0)
		*ARRAY_PUSH(rings->fds, rings->nr_fds) = fd;
	return fd;
}

static int map_ring(struct sideband_rings *rings, int fd, struct error *err)
{
	void *ring = mmap(NULL, rings->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED) {
		error_set(err, STATUS_FAILED, errno, "cannot map a buffer to follow mappings");
		return error_append(err, "; raise `ulimit -l` or kernel.perf_event_mlock_kb");
	}
	*ARRAY_PUSH(rings->rings, rings->nr_rings) = ring;
	return 0;
}

static int open_on_cpu(struct sideband_rings *rings, int cpu, struct sideband_scope scope,
		       struct error *err)
{
	struct perf_place place = { ANY_TASK, cpu, NO_GROUP, false };
	int first = -1;

	if (!scope.threads) {
		place.is_cgroup = scope.cgroup_fd >= 0;
		place.pid = place.is_cgroup ? scope.cgroup_fd : ANY_TASK;
		first = open_event(rings, place, err);
		return first < 0 ? -1 : map_ring(rings, first, err);
	}
	for (size_t i = 0; i < scope.threads->count; i++) {
		int fd;

		place.pid = (pid_t)scope.threads->ids[i];
		fd = open_event(rings, place, err);
		if (fd < 0 && err->code == ESRCH)
			continue;
		if (fd < 0 || (first < 0 && map_ring(rings, fd, err)))
			return -1;
		if (first < 0)
			first = fd;
		else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first))
			return fail_errno(err, errno, "cannot share a buffer between threads");
	}
	return 0;
}

int sideband_rings_open(struct sideband_rings *rings, const struct id_list *cpus,
			struct sideband_scope scope, struct error *err)
{
	rings->follow_threads = scope.threads;
	rings->mapped_size =
		getpagesize() +
		(cpus->count < MANY_CPUS && !scope.is_brief ? RING_SIZE : SMALL_RING_SIZE);
	for (size_t i = 0; i < cpus->count; i++) {
		if (open_on_cpu(rings, (int)cpus->ids[i], scope, err)) {
			sideband_rings_close(rings);
			return -1;
		}
	}
	return 0;
}

void sideband_rings_detach(struct sideband_rings *rings)
{
	for (size_t i = 0; i < rings->nr_rings; i++)
		munmap(rings->rings[i], rings->mapped_size);
	for (size_t i = 0; i < rings->nr_fds; i++)
		close(rings->fds[i]);
	rings->nr_rings = rings->nr_fds = 0;
}

void sideband_rings_close(struct sideband_rings *rings)
{
	sideband_rings_detach(rings);
	while (rings->queue.count)
		free(heap_pop(&rings->queue).item);
	heap_free(&rings->queue);
	free(rings->lent);
	free(rings->rings);
	free(rings->fds);
	*rings = (struct sideband_rings){};
}

/* Records are aligned, so only what follows a header can wrap round the end of the ring. */
static struct perf_event_header *copy_record(const struct perf_event_mmap_page *ring,
					     uint64_t position)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = position % ring->data_size;
	size_t size = ((const struct perf_event_header *)(data + start))->size;
	size_t before_end = MIN(size, ring->data_size - start);
	void *copy = xreallocarray(NULL, size, 1);

	memcpy(mempcpy(copy, data + start, before_end), data, size - before_end);
	return copy;
}

static bool parse(const struct perf_event_header *bytes, struct perf_record *parsed)
{
	return perf_record_parse(bytes, bytes->size, SAMPLE_TYPE, parsed);
}

static void enqueue(struct sideband_rings *rings, struct perf_event_header *bytes,
		    sideband_preview *preview, void *context)
{
	struct perf_record parsed;

	if (!parse(bytes, &parsed)) {
		free(bytes);
		return;
	}
	if (preview)
		preview(context, &parsed);
	rings->latest_ns = MAX(rings->latest_ns, parsed.trailer.time_ns);
	heap_push(&rings->queue,
		  (struct heap_entry){ parsed.trailer.time_ns, rings->nr_queued++, bytes });
}

void sideband_rings_drain(struct sideband_rings *rings, sideband_preview *preview, void *context)
{
	for (size_t i = 0; i < rings->nr_rings; i++) {
		struct perf_event_mmap_page *ring = rings->rings[i];
		uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

		for (uint64_t tail = ring->data_tail; tail < head;) {
			struct perf_event_header *record = copy_record(ring, tail);

			tail += record->size;
			__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
			enqueue(rings, record, preview, context);
		}
	}
}

bool sideband_rings_next(struct sideband_rings *rings, uint64_t time_ns, struct perf_record *record)
{
	if (!rings->queue.count || rings->queue.entries[0].key > time_ns)
		return false;
	free(rings->lent);
	rings->lent = heap_pop(&rings->queue).item;
	return parse(rings->lent, record);
}
