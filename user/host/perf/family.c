// SPDX-License-Identifier: MIT
#include "host/perf/family.h"

#include <fcntl.h>
#include <string.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/process/threads.h"

static struct family_thread *find_thread(const struct family *family, uint32_t pid, uint32_t tid)
{
	const struct idmap *threads = idmap_get(&family->processes, pid);

	return threads ? idmap_get(threads, tid) : NULL;
}

static struct family_thread *add_thread(struct family *family, uint32_t pid, uint32_t tid,
					struct family_thread thread)
{
	struct idmap *threads = idmap_get(&family->processes, pid);
	struct family_thread *copy = xmemdup(&thread, sizeof(thread));

	if (!threads) {
		threads = xcalloc(1, sizeof(*threads));
		idmap_put(&family->processes, pid, threads);
	}
	free(idmap_put(threads, tid, copy));
	return copy;
}

static void free_threads(void *threads)
{
	if (threads)
		idmap_free(threads, free);
	free(threads);
}

static void remove_thread(struct family *family, uint32_t pid, uint32_t tid)
{
	struct idmap *threads = idmap_get(&family->processes, pid);

	free(idmap_remove(threads, tid));
	if (!threads->count)
		free_threads(idmap_remove(&family->processes, pid));
}

void family_free(struct family *family)
{
	idmap_free(&family->processes, free_threads);
}

bool family_has_process(const struct family *family, uint32_t pid)
{
	return pid && (family->takes_all || idmap_get(&family->processes, pid));
}

static struct family_thread *add_running_thread(struct family *family, uint32_t pid, uint32_t tid,
						bool is_target)
{
	struct family_thread thread = { .is_target = is_target };

	thread_read_name(tid, thread.comm);
	return add_thread(family, pid, tid, thread);
}

/* `targets` are the threads that are; NULL for all. */
static void add_process(struct family *family, uint32_t pid, const struct id_list *targets)
{
	struct thread_list threads =
		threads_of(&(struct target){ .kind = TARGET_PROCESSES, .ids = { &pid, 1 } });

	for (size_t i = 0; i < threads.count; i++) {
		uint32_t tid = threads.items[i].tid;

		if (!find_thread(family, pid, tid))
			add_running_thread(family, pid, tid, !targets || id_list_has(targets, tid));
	}
	free(threads.items);
}

static void add_processes_of(struct family *family, const struct target *target)
{
	struct thread_list threads = threads_of(target);

	for (size_t i = 0; i < threads.count; i++)
		if (!i || threads.items[i].pid != threads.items[i - 1].pid)
			add_process(family, threads.items[i].pid,
				    target->kind == TARGET_THREADS ? &target->ids : NULL);
	free(threads.items);
}

static void add_if_number(struct family *family, const char *text)
{
	uint64_t pid;

	if (parse_u64(text, &pid))
		add_process(family, pid, NULL);
}

static void add_cgroup(struct family *family, int fd)
{
	AUTO_FREE char *pids = read_text_at(fd, "cgroup.procs");
	AUTO(directory_free) struct directory entries = {};

	for (char *rest = pids, *line; (line = strsep(&rest, "\n"));)
		add_if_number(family, line);
	directory_read(&entries, fd, ".");
	for (size_t i = 0; i < entries.count; i++) {
		AUTO_CLOSE int child =
			openat(fd, entries.names[i], O_PATH | O_DIRECTORY | O_CLOEXEC);

		if (child >= 0)
			add_cgroup(family, child);
	}
}

static void add_system(struct family *family)
{
	AUTO(directory_free) struct directory entries = {};

	directory_read(&entries, AT_FDCWD, "/proc");
	for (size_t i = 0; i < entries.count; i++)
		add_if_number(family, entries.names[i]);
}

void family_gather(struct family *family, const struct target *target, pid_t command_pid,
		   int cgroup_fd)
{
	switch (target->kind) {
	case TARGET_COMMAND:
		add_process(family, command_pid, NULL);
		break;
	case TARGET_PROCESSES:
	case TARGET_THREADS:
		add_processes_of(family, target);
		break;
	case TARGET_CGROUP:
		family->takes_all = true;
		add_cgroup(family, cgroup_fd);
		break;
	case TARGET_NONE:
	case TARGET_SYSTEM:
		family->takes_all = true;
		add_system(family);
		break;
	}
	family->no_inherit = target->no_inherit && !family->takes_all;
}

void family_list_threads(const struct family *family, struct id_list *tids)
{
	const struct idmap_entry *process, *thread;

	for (size_t i = 0; (process = idmap_next(&family->processes, &i));)
		for (size_t j = 0; (thread = idmap_next(process->value, &j));)
			id_list_add(tids, thread->key);
}

/* A member that is not known yet has entered the cgroup, or its birth was among lost records. */
static struct family_thread *get_thread(struct family *family, uint32_t pid, uint32_t tid)
{
	struct family_thread *thread = find_thread(family, pid, tid);

	if (thread || !family_has_process(family, pid))
		return thread;
	return add_running_thread(family, pid, tid, family->takes_all);
}

static struct family_thread *follow_fork(struct family *family, const struct record *record)
{
	const struct family_thread *parent =
		get_thread(family, record->parent_pid, record->parent_tid);

	if (!record->pid || (!parent && !family->takes_all))
		return NULL;
	if (!parent)
		return get_thread(family, record->pid, record->tid);
	if (record->pid != record->parent_pid && (family->no_inherit || !parent->is_target))
		return NULL;
	return add_thread(family, record->pid, record->tid, *parent);
}

/* The one thread that is left takes the id of the process. */
static void follow_exec(struct family *family, uint32_t pid)
{
	struct idmap *threads = idmap_remove(&family->processes, pid);
	struct family_thread survivor = {};
	const struct idmap_entry *entry;

	if (!threads)
		return;
	for (size_t position = 0; (entry = idmap_next(threads, &position));)
		survivor.is_target |= ((const struct family_thread *)entry->value)->is_target;
	free_threads(threads);
	add_thread(family, pid, pid, survivor);
}

enum kinship family_follow(struct family *family, struct record *record)
{
	struct family_thread *thread;
	enum kinship kinship;

	if (record->kind == RECORD_COMM && record->by_exec)
		follow_exec(family, record->pid);
	thread = record->kind == RECORD_FORK ? follow_fork(family, record)
					     : get_thread(family, record->pid, record->tid);
	if (!thread)
		return KIN_NONE;
	kinship = thread->is_target ? KIN_TARGET : KIN_SIBLING;
	if (record->kind == RECORD_COMM)
		memcpy(thread->comm, record->comm, COMM_SIZE);
	else
		memcpy(record->comm, thread->comm, COMM_SIZE);
	if (record->kind == RECORD_EXIT)
		remove_thread(family, record->pid, record->tid);
	return kinship;
}
