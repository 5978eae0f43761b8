// SPDX-License-Identifier: MIT
#include "recording/perf_threads.h"

#include <stdio.h>
#include <string.h>

#include "base/mem.h"
#include "recording/perf_format.h"

struct thread {
	char comm[COMM_SIZE];
	bool has_name;
	uint32_t ppid;
	uint64_t exit_number; /* from 1; 0 while it lives */
};

static const struct thread unknown = { .ppid = UNKNOWN_ID };

/* NULL if there are too many. */
static struct thread *revive(struct perf_threads *threads, uint32_t tid)
{
	struct thread *thread = idmap_get(&threads->by_tid, tid);

	if (!thread) {
		if (threads->by_tid.count == MAX_PERF_THREADS)
			return NULL;
		thread = xmemdup(&unknown, sizeof(unknown));
		idmap_put(&threads->by_tid, tid, thread);
	}
	thread->exit_number = 0;
	return thread;
}

static bool follow_name(struct perf_threads *threads, const struct record *record)
{
	struct thread *thread = revive(threads, record->tid);

	if (!thread)
		return false;
	memcpy(thread->comm, record->comm, COMM_SIZE);
	thread->has_name = true;
	return true;
}

static bool follow_fork(struct perf_threads *threads, const struct record *record)
{
	const struct thread *parent = idmap_get(&threads->by_tid, record->parent_tid);
	struct thread inherited = *(parent ?: &unknown);
	struct thread *thread = revive(threads, record->tid);

	if (!thread)
		return false;
	*thread = inherited;
	thread->exit_number = 0;
	if (record->pid != record->parent_pid)
		thread->ppid = record->parent_pid;
	return true;
}

static void follow_exit(struct perf_threads *threads, uint32_t tid)
{
	uint32_t *slot = &threads->exited[threads->nr_exits++ % EXITS_REMEMBERED];
	struct thread *thread = idmap_get(&threads->by_tid, *slot);

	/* Its tid may have gone to a new thread meanwhile. */
	if (thread && thread->exit_number &&
	    thread->exit_number + EXITS_REMEMBERED == threads->nr_exits)
		free(idmap_remove(&threads->by_tid, *slot));
	*slot = tid;
	thread = idmap_get(&threads->by_tid, tid);
	if (thread)
		thread->exit_number = threads->nr_exits;
}

bool perf_threads_follow(struct perf_threads *threads, const struct record *record)
{
	if (record->kind == RECORD_COMM)
		return follow_name(threads, record);
	if (record->kind == RECORD_FORK)
		return follow_fork(threads, record);
	follow_exit(threads, record->tid);
	return true;
}

void perf_threads_name(const struct perf_threads *threads, struct record *record)
{
	const struct thread *thread = idmap_get(&threads->by_tid, record->tid);

	record->ppid = (thread ?: &unknown)->ppid;
	if (thread && thread->has_name) {
		memcpy(record->comm, thread->comm, COMM_SIZE);
		return;
	}
	memset(record->comm, 0, COMM_SIZE);
	if (record->tid)
		snprintf(record->comm, COMM_SIZE, ":%d", (int)record->tid);
	else
		snprintf(record->comm, COMM_SIZE, "swapper");
}

void perf_threads_free(struct perf_threads *threads)
{
	idmap_free(&threads->by_tid, free);
}
