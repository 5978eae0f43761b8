// SPDX-License-Identifier: MIT
#include "host/perf/setuid_watch.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/machine/cpus.h"
#include "host/perf/family.h"
#include "host/perf/sideband_rings.h"

/*
 * Events on the target's threads cost other processes nothing, but there is one for each thread and
 * CPU, and each fork copies those of its thread. Past these numbers, each CPU reports on all its
 * tasks instead, if we have the right to ask for that.
 */
#define MAX_COPIED_EVENTS 16
#define MAX_THREAD_EVENTS 256

struct setuid_watch {
	struct sideband_rings rings;
	int wake_fd;
	struct family family;
	struct idmap loading; /* the processes between an exec and its first mapping */
	char program[COMM_SIZE];
	bool has_found;
	bool has_gaps;
};

static int open_rings(struct setuid_watch *watch, const struct target *target, pid_t command_pid,
		      struct error *err)
{
	struct id_list cpus AUTO(id_list_free) = { 0 };
	struct id_list tids AUTO(id_list_free) = { 0 };
	bool prefers_cpus;

	if (cpus_online(&(struct id_list){ 0 }, &cpus, err))
		return -1;
	family_gather(&watch->family, target, command_pid, -1);
	family_list_threads(&watch->family, &tids);
	prefers_cpus =
		cpus.count > MAX_COPIED_EVENTS || tids.count * cpus.count > MAX_THREAD_EVENTS;
	if ((!prefers_cpus ||
	     sideband_rings_open(&watch->rings, &cpus, (struct sideband_scope){ NULL, -1, true },
				 err)) &&
	    sideband_rings_open(&watch->rings, &cpus, (struct sideband_scope){ &tids, -1, true },
				err))
		return -1;
	return 0;
}

/* By edges, since an event whose tasks have all exited stays ready for ever. */
static int open_wake_fd(struct setuid_watch *watch, struct error *err)
{
	watch->wake_fd = epoll_create1(EPOLL_CLOEXEC);
	for (size_t i = 0; i < watch->rings.nr_fds; i++)
		if (epoll_ctl(watch->wake_fd, EPOLL_CTL_ADD, watch->rings.fds[i],
			      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
			return fail_errno(err, errno, "cannot wait for records of execs");
	return 0;
}

struct setuid_watch *setuid_watch_open(const struct target *target, pid_t command_pid,
				       struct error *err)
{
	struct setuid_watch *watch = xcalloc(1, sizeof(*watch));

	watch->wake_fd = -1;
	if (!open_rings(watch, target, command_pid, err) && !open_wake_fd(watch, err))
		return watch;
	setuid_watch_close(watch);
	return NULL;
}

void setuid_watch_close(struct setuid_watch *watch)
{
	if (!watch)
		return;
	close_fd(&watch->wake_fd);
	sideband_rings_close(&watch->rings);
	idmap_free(&watch->loading, NULL);
	family_free(&watch->family);
	free(watch);
}

int setuid_watch_fd(const struct setuid_watch *watch)
{
	return watch->wake_fd;
}

static void follow_task(struct setuid_watch *watch, struct record *record)
{
	if (family_follow(&watch->family, record) != KIN_TARGET)
		return;
	if (record->kind == RECORD_COMM && record->by_exec) {
		idmap_put(&watch->loading, record->pid, watch);
	} else if (record->kind == RECORD_EXIT && record->tid == record->pid &&
		   idmap_remove(&watch->loading, record->pid) && !watch->has_found) {
		watch->has_found = true;
		memcpy(watch->program, record->comm, COMM_SIZE - 1);
	}
}

static void follow(struct setuid_watch *watch, struct perf_record *parsed)
{
	if (parsed->kind == PERF_KIND_TASK) {
		follow_task(watch, &parsed->record);
	} else if (parsed->kind == PERF_KIND_CODE_MAPPING) {
		idmap_remove(&watch->loading, parsed->mapping.pid);
	} else if (parsed->kind == PERF_KIND_LOST) {
		idmap_free(&watch->loading, NULL);
		watch->has_gaps = true;
	}
}

/*
 * A task may move to a CPU whose ring has been read already. All that led up to the records of one
 * pass has been written by its end, so a second pass completes them.
 */
void setuid_watch_update(struct setuid_watch *watch)
{
	struct epoll_event edges[MAX_THREAD_EVENTS];
	struct perf_record parsed;
	uint64_t complete_ns;

	epoll_wait(watch->wake_fd, edges, ARRAY_SIZE(edges), 0);
	sideband_rings_drain(&watch->rings, NULL, NULL);
	complete_ns = watch->rings.latest_ns;
	sideband_rings_drain(&watch->rings, NULL, NULL);
	while (sideband_rings_next(&watch->rings, complete_ns, &parsed))
		follow(watch, &parsed);
}

const char *setuid_watch_program(const struct setuid_watch *watch)
{
	return watch->has_found ? watch->program : NULL;
}

bool setuid_watch_has_gaps(const struct setuid_watch *watch)
{
	return watch->has_gaps;
}
