// SPDX-License-Identifier: MIT
#include "host/bpf/rings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/mem.h"

#define DEFAULT_RING_BYTES (8 << 20)
#define DEFAULT_TOTAL_BYTES (256 << 20)
#define MAX_RING_BYTES (1 << 30)

int rings_choose_size(uint64_t wanted, uint64_t *size, struct error *err)
{
	uint64_t nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (wanted > MAX_RING_BYTES)
		return fail_usage(err, "--buffer-size is at most 1G; lower it");
	/* The kernel wants a power of two, and whole pages. */
	*size = getpagesize();
	while (wanted ? *size < wanted
		      : *size < DEFAULT_RING_BYTES && *size * 2 * nr_cpus <= DEFAULT_TOTAL_BYTES)
		*size *= 2;
	return 0;
}

static int add_ring(struct rings *rings, uint64_t size)
{
	size_t page = getpagesize();
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "ring", 0, 0, size, NULL);
	/* A ring polls as readable for as long as it is not empty; only its wake-ups matter. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	void *consumer, *producer;

	if (fd < 0)
		return -1;
	consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	producer = mmap(NULL, page + rings->data_bytes, PROT_READ, MAP_SHARED, fd, page);
	rings->fds[rings->count] = fd;
	rings->rings[rings->count++] = (struct ring){
		.data = producer == MAP_FAILED ? NULL : (char *)producer + page,
		.size = size,
		.producer = producer,
		.consumer = consumer,
	};
	if (consumer == MAP_FAILED || producer == MAP_FAILED)
		return -1;
	return epoll_ctl(rings->wake_fd, EPOLL_CTL_ADD, fd, &event);
}

int rings_open(struct rings *rings, struct tracer *tracer, uint64_t size, struct error *err)
{
	const struct id_list *online = &tracer->online;
	uint32_t largest = tracer->plan.config.max_record + RING_HEADER_SIZE;
	size_t per_cpu = 1 + tracer->plan.config.samples_apart, most = per_cpu * online->count;
	uint32_t *keys AUTO_FREE = xcalloc(most, sizeof(*keys));
	uint32_t count;

	*rings = (struct rings){
		.rings = xcalloc(most, sizeof(*rings->rings)),
		.fds = xcalloc(most, sizeof(*rings->fds)),
		/* The kernel maps the data twice over; a record that wraps needs only this much. */
		.data_bytes = size + MIN(largest, size),
		.wake_fd = epoll_create1(EPOLL_CLOEXEC),
	};
	/* A CPU that comes online later shares the rings of the first. */
	for (size_t i = 0; i < most; i++) {
		volatile struct bt_cpu *cpu = &tracer->cpus[online->ids[i / per_cpu]];

		if (cpu->left_out)
			continue;
		if (i % per_cpu == 0)
			cpu->ring = rings->count;
		keys[rings->count] = rings->count;
		if (add_ring(rings, size)) {
			error_set(err, STATUS_FAILED, errno, "cannot make the ring buffers");
			return error_append(err, "; lower --buffer-size");
		}
	}
	count = rings->count;
	if (!count)
		return fail_usage(err, "none of the chosen CPUs is online; check -C with lscpu");
	/* Each update waits for an RCU grace period, and a batch waits once. */
	if (bpf_map_update_batch(tracer_rings_fd(tracer), keys, rings->fds, &count, NULL))
		return fail_errno(err, errno, "cannot hand the ring buffers to BPF");
	return 0;
}

void rings_close(struct rings *rings)
{
	if (!rings->rings)
		return;
	for (size_t i = 0; i < rings->count; i++) {
		munmap(rings->rings[i].consumer, getpagesize());
		munmap((void *)rings->rings[i].producer, getpagesize() + rings->data_bytes);
		close(rings->fds[i]);
	}
	close(rings->wake_fd);
	free(rings->rings);
	free(rings->fds);
}

void rings_acknowledge(const struct rings *rings)
{
	struct epoll_event events[64];

	while (epoll_wait(rings->wake_fd, events, ARRAY_SIZE(events), 0) == ARRAY_SIZE(events))
		continue;
}
