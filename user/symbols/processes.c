// SPDX-License-Identifier: MIT
#include "symbols/processes.h"

#include "base/buf.h"
#include "base/mem.h"

#define MAX_MAPPINGS (1 << 21) /* of all processes together */
#define MIN_FILES_TO_SWEEP 256
#define MEMFD_PREFIX "/memfd:"

static void forget_mappings(struct processes *processes, struct process *process)
{
	processes->nr_mappings -= process->mappings.count;
	range_map_free(&process->mappings);
}

static void free_process(void *item)
{
	struct process *process = item;

	range_map_free(&process->mappings);
	jit_map_free(process->jit_map);
	idmap_free(&process->threads, NULL);
	free(process);
}

static void remove_process(struct processes *processes, uint32_t pid)
{
	struct process *process = idmap_remove(&processes->by_pid, pid);

	if (!process)
		return;
	processes->nr_mappings -= process->mappings.count;
	if (process->holds)
		idmap_put(&processes->departed, (uintptr_t)process, process);
	else
		free_process(process);
}

static struct process *get_process(struct processes *processes, uint32_t pid)
{
	struct process *process = idmap_get(&processes->by_pid, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		idmap_put(&process->threads, pid, process);
		idmap_put(&processes->by_pid, pid, process);
	}
	return process;
}

static void free_file(struct mapped_file *file)
{
	if (file->identity->value == file)
		file->identity->value = NULL;
	if (file->image)
		image_free(file->image);
	free(file);
}

void processes_free(struct processes *processes)
{
	idmap_free(&processes->by_pid, free_process);
	idmap_free(&processes->departed, free_process);
	for (size_t i = 0; i < processes->nr_files; i++)
		free_file(processes->files[i]);
	free(processes->files);
	strmap_free(&processes->files_by_identity, NULL);
}

static void mark_in_use(UNUSED void *context, const struct range *range)
{
	((struct mapped_file *)range->value)->in_use = true;
}

static void mark_files_of(const struct idmap *processes)
{
	const struct idmap_entry *entry;

	for (size_t position = 0; (entry = idmap_next(processes, &position));)
		range_map_visit(&((struct process *)entry->value)->mappings, mark_in_use, NULL);
}

/* Closes the files that nobody maps, unless they were asked for since the last sweep. */
static void sweep_files(struct processes *processes)
{
	size_t kept = 0;

	mark_files_of(&processes->by_pid);
	mark_files_of(&processes->departed);
	for (size_t i = 0; i < processes->nr_files; i++) {
		struct mapped_file *file = processes->files[i];

		if (file->in_use) {
			file->in_use = false;
			processes->files[kept++] = file;
		} else {
			free_file(file);
		}
	}
	processes->nr_files = processes->nr_files_kept = kept;
}

/* Where compilers that run inside a process put their code. */
static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static struct strmap_entry *identity_of(struct processes *processes, const struct mapping *mapping)
{
	AUTO(buf_free) struct buf key = {};

	if (!is_anonymous(mapping->path)) {
		buf_add(&key, mapping->path, strlen(mapping->path) + 1);
		buf_varint(&key, mapping->major);
		buf_varint(&key, mapping->minor);
		buf_varint(&key, mapping->inode);
		/* A 32-bit process has another vdso under the same name. */
		buf_char(&key, mapping->path[0] == '[' && mapping->end <= UINT32_MAX);
		buf_add(&key, mapping->build_id, mapping->build_id_size);
	}
	return strmap_add(&processes->files_by_identity, key.data, key.len);
}

static struct mapped_file *get_file(struct processes *processes, const struct mapping *mapping)
{
	struct strmap_entry *identity = identity_of(processes, mapping);
	struct mapped_file *file = identity->value;

	if (!file) {
		/* A sweep visits every mapping, so the more there are, the rarer it is. */
		if (processes->nr_files - processes->nr_files_kept >=
		    MIN_FILES_TO_SWEEP + processes->nr_mappings / 256 +
			    processes->departed.count / 8)
			sweep_files(processes);
		file = identity->value = xcalloc(1, sizeof(*file));
		file->identity = identity;
		file->image = identity->len ? image_new(processes->context, mapping) : NULL;
		*ARRAY_PUSH(processes->files, processes->nr_files) = file;
	}
	file->in_use = true;
	return file;
}

void processes_expect(struct processes *processes, const struct mapping *mapping)
{
	struct mapped_file *file = get_file(processes, mapping);

	if (!file->image)
		return;
	/* `cp new old` keeps the inode. */
	if (image_was_modified(file->image)) {
		file->identity->value = NULL;
		file = get_file(processes, mapping);
	}
	image_open(file->image, mapping);
}

static bool has_room_for(struct processes *processes, size_t nr_mappings)
{
	bool has_room = processes->nr_mappings + nr_mappings <= MAX_MAPPINGS;

	processes->dropped_mappings |= !has_room;
	return has_room;
}

void processes_map(struct processes *processes, const struct mapping *mapping)
{
	struct process *process = get_process(processes, mapping->pid);
	struct range range = { mapping->start, mapping->end, mapping->file_offset, NULL };
	struct mapped_file *file;

	/* With no names rather than wrong ones, since this may replace a mapping. */
	if (!has_room_for(processes, 1)) {
		forget_mappings(processes, process);
		return;
	}
	if (!strcmp(mapping->path, VDSO_DSO))
		range.offset = 0;
	range.value = file = get_file(processes, mapping);
	process->generates_code |=
		!file->image || !strncmp(mapping->path, MEMFD_PREFIX, strlen(MEMFD_PREFIX));
	processes->nr_mappings -= process->mappings.count;
	range_map_put(&process->mappings, range);
	processes->nr_mappings += process->mappings.count;
}

void processes_thread(struct processes *processes, uint32_t pid, uint32_t tid)
{
	struct process *process = get_process(processes, pid);

	idmap_put(&process->threads, tid, process);
}

static void complete(struct processes *processes, struct process *process)
{
	struct file_opener *opener = processes->context->opener;

	if (process->complete_in == processes->epoch)
		return;
	process->complete_in = processes->epoch;
	if (opener->describe)
		opener->describe(opener, process->pid);
}

void processes_describe(struct processes *processes, uint32_t pid)
{
	complete(processes, get_process(processes, pid));
}

struct process *processes_hold(struct processes *processes, uint32_t pid)
{
	struct process *process = get_process(processes, pid);

	complete(processes, process);
	process->holds++;
	return process;
}

void processes_release(struct processes *processes, struct process *process)
{
	if (!--process->holds && idmap_remove(&processes->departed, (uintptr_t)process))
		free_process(process);
}

static void fork_process(struct processes *processes, uint32_t pid, uint32_t parent_pid)
{
	struct process *parent = get_process(processes, parent_pid), *child;

	complete(processes, parent);
	remove_process(processes, pid);
	child = get_process(processes, pid);
	if (!has_room_for(processes, parent->mappings.count))
		return;
	range_map_put_all(&child->mappings, &parent->mappings);
	processes->nr_mappings += child->mappings.count;
	child->generates_code = parent->generates_code;
	if (child->mappings.count)
		child->complete_in = processes->epoch;
}

static void exit_thread(struct processes *processes, uint32_t pid, uint32_t tid)
{
	struct process *process = idmap_get(&processes->by_pid, pid), *oldest;
	uint32_t *slot;

	if (!process || !idmap_remove(&process->threads, tid) || process->threads.count)
		return;
	/* It may live on unseen: the exec of a set-user-ID program looks like an exit. */
	process->complete_in = 0;
	process->exit_number = ++processes->nr_exits;

	slot = &processes->exited[process->exit_number % NR_REMEMBERED_EXITS];
	oldest = idmap_get(&processes->by_pid, *slot);
	if (oldest && !oldest->threads.count &&
	    oldest->exit_number + NR_REMEMBERED_EXITS == process->exit_number)
		remove_process(processes, *slot);
	*slot = pid;
}

void processes_task(struct processes *processes, const struct record *record)
{
	if (record->kind == RECORD_FORK && record->pid == record->parent_pid) {
		processes_thread(processes, record->pid, record->tid);
	} else if (record->kind == RECORD_FORK) {
		fork_process(processes, record->pid, record->parent_pid);
	} else if (record->kind == RECORD_EXIT) {
		exit_thread(processes, record->pid, record->tid);
	} else if (record->kind == RECORD_COMM && record->by_exec) {
		remove_process(processes, record->pid);
		get_process(processes, record->pid)->complete_in = processes->epoch;
	}
}

const struct range *processes_find(struct processes *processes, uint32_t pid, uint64_t address,
				   struct process **process)
{
	const struct range *range;

	*process = idmap_get(&processes->by_pid, pid);
	if (!*process && !processes->context->opener->describe)
		return NULL;
	if (!*process)
		*process = get_process(processes, pid);
	range = range_map_find(&(*process)->mappings, address);
	if (range)
		return range;
	complete(processes, *process);
	return range_map_find(&(*process)->mappings, address);
}
