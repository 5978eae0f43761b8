// SPDX-License-Identifier: MIT
#include "host/process/threads.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/mem.h"

static void add_process(struct thread_list *threads, uint32_t pid)
{
	struct directory tasks AUTO(directory_free) = { 0 };
	uint64_t tid;

	directory_read(&tasks, AT_FDCWD, "/proc/%u/task", pid);
	for (size_t i = 0; i < tasks.count; i++)
		if (parse_u64(tasks.names[i], &tid))
			*ARRAY_PUSH(threads->items, threads->count) =
				(struct thread_ids){ pid, tid };
}

static void add_thread(struct thread_list *threads, uint32_t tid)
{
	char *status AUTO_FREE = read_text_at(AT_FDCWD, "/proc/%u/status", tid);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;

	if (line)
		*ARRAY_PUSH(threads->items, threads->count) =
			(struct thread_ids){ strtoul(line + strlen("\nTgid:"), NULL, 10), tid };
}

static bool has_threads_left(uint32_t pid)
{
	struct thread_list threads = { 0 };

	add_process(&threads, pid);
	free(threads.items);
	return threads.count > 1;
}

/* 0 for a process that has ended. One whose leader alone has exited looks like a zombie too. */
static uint32_t parent_of(uint32_t pid)
{
	char *line AUTO_FREE = read_text_at(AT_FDCWD, "/proc/%u/stat", pid);
	const char *name_end = line ? strrchr(line, ')') : NULL;

	if (!name_end || (!strncmp(name_end, ") Z", strlen(") Z")) && !has_threads_left(pid)))
		return 0;
	return strtoul(name_end + strlen(") S "), NULL, 10);
}

/* Only some kernels list a process's children, so this asks each process for its parent. */
void descendants_of(const struct id_list *pids, struct id_list *found)
{
	struct directory all AUTO(directory_free) = { 0 };
	struct lineage {
		uint32_t pid;
		uint32_t parent;
	} *processes AUTO_FREE = NULL;
	size_t count = 0, known;
	uint64_t pid;

	directory_read(&all, AT_FDCWD, "/proc");
	for (size_t i = 0; i < all.count; i++)
		if (parse_u64(all.names[i], &pid) && (pid_t)pid != getpid() &&
		    !id_list_has(pids, pid))
			*ARRAY_PUSH(processes, count) = (struct lineage){ pid, parent_of(pid) };
	/* A parent comes before its child, unless the ids have wrapped around. */
	do {
		known = found->count;
		for (size_t i = 0; i < count; i++)
			if (id_list_has(pids, processes[i].parent) ||
			    id_list_has(found, processes[i].parent))
				id_list_add(found, processes[i].pid);
	} while (found->count > known);
}

char *explain_left_out(const struct target *target)
{
	struct id_list descendants AUTO(id_list_free) = { 0 };
	bool is_one;

	if (target->kind != TARGET_PROCESSES || target->children || target->no_inherit)
		return NULL;
	descendants_of(&target->ids, &descendants);
	if (!descendants.count)
		return NULL;
	is_one = descendants.count == 1;
	return xasprintf("the target has %zu existing %s left out; add --children to take %s in",
			 descendants.count,
			 is_one ? "descendant, which is" : "descendants, which are",
			 is_one ? "it" : "them");
}

struct thread_list threads_of(const struct target *target)
{
	struct id_list descendants AUTO(id_list_free) = { 0 };
	struct thread_list threads = { 0 };

	for (size_t i = 0; i < target->ids.count; i++) {
		if (target->kind == TARGET_PROCESSES)
			add_process(&threads, target->ids.ids[i]);
		else
			add_thread(&threads, target->ids.ids[i]);
	}
	if (target->children)
		descendants_of(&target->ids, &descendants);
	for (size_t i = 0; i < descendants.count; i++)
		add_process(&threads, descendants.ids[i]);
	return threads;
}

void thread_read_name(uint32_t tid, char comm[COMM_SIZE])
{
	char *name AUTO_FREE = read_text_at(AT_FDCWD, "/proc/%u/comm", tid);

	if (name)
		snprintf(comm, COMM_SIZE, "%s", name);
}
