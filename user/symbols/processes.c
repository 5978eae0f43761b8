// SPDX-License-Identifier: MIT
#include "symbols/processes.h"

#include "base/buf.h"
#include "base/mem.h"
#include "parse/elf/elf_loading.h"
#include "symbols/jitdump.h"
#include "symbols/moved_code.h"

#define MAX_MAPPINGS (1 << 21) /* of all processes together */
#define MIN_FILES_TO_SWEEP 256

static void forget_mappings(struct processes *processes, struct process *process)
{
	processes->nr_mappings -= process->mappings.count;
	range_map_free(&process->mappings);
}

static void free_process(void *item)
{
	struct process *process = item;

	range_map_free(&process->mappings);
	jit_map_release(process->jit_map);
	idmap_free(&process->threads, NULL);
	free(process);
}

void processes_forget(struct processes *processes, uint32_t pid)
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

static uint64_t hash_of(const struct buf *identity)
{
	return hash_bytes(identity->data, identity->len);
}

static void forget_identity(struct processes *processes, const struct mapped_file *file)
{
	if (idmap_get(&processes->files_by_identity, hash_of(&file->identity)) == file)
		idmap_remove(&processes->files_by_identity, hash_of(&file->identity));
}

static void free_file(struct processes *processes, struct mapped_file *file)
{
	forget_identity(processes, file);
	buf_free(&file->identity);
	if (file->image)
		image_free(file->image);
	free(file);
}

void processes_free(struct processes *processes)
{
	idmap_free(&processes->by_pid, free_process);
	idmap_free(&processes->departed, free_process);
	for (size_t i = 0; i < processes->nr_files; i++)
		free_file(processes, processes->files[i]);
	free(processes->files);
	idmap_free(&processes->files_by_identity, NULL);
}

static void mark_in_use(UNUSED void *context, const struct range *range)
{
	((struct mapped_file *)range->value)->in_use = true;
}

static void mark_files_of(const struct idmap *processes)
{
	const struct idmap_entry *entry;

	for (size_t position = 0; (entry = idmap_next(processes, &position));) {
		const struct process *process = entry->value;

		range_map_visit(&process->mappings, mark_in_use, NULL);
		if (process->first_file.value)
			mark_in_use(NULL, &process->first_file);
	}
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
			free_file(processes, file);
		}
	}
	processes->nr_files = processes->nr_files_kept = kept;
}

static struct buf identity_of(const struct mapping *mapping)
{
	struct buf key = {};

	if (!is_anonymous(mapping->path)) {
		buf_add(&key, mapping->path, strlen(mapping->path) + 1);
		buf_varint(&key, mapping->major);
		buf_varint(&key, mapping->minor);
		buf_varint(&key, mapping->inode);
		/* A 32-bit process has another vdso under the same name. */
		buf_char(&key, mapping->path[0] == '[' && mapping->end <= UINT32_MAX);
		buf_add(&key, mapping->build_id, mapping->build_id_size);
	}
	return key;
}

static bool has_identity(const struct mapped_file *file, const struct buf *identity)
{
	return file && file->identity.len == identity->len &&
	       (!identity->len || !memcmp(file->identity.data, identity->data, identity->len));
}

/* A sweep visits every mapping, so the more there are, the rarer it is. */
static bool is_sweep_due(const struct processes *processes)
{
	return !processes->is_describing && processes->nr_files - processes->nr_files_kept >=
						    MIN_FILES_TO_SWEEP +
							    processes->nr_mappings / 256 +
							    processes->departed.count / 8;
}

static struct mapped_file *get_file(struct processes *processes, const struct mapping *mapping)
{
	struct buf identity = identity_of(mapping);
	struct mapped_file *file = idmap_get(&processes->files_by_identity, hash_of(&identity));

	if (has_identity(file, &identity)) {
		buf_free(&identity);
	} else {
		if (is_sweep_due(processes))
			sweep_files(processes);
		file = xcalloc(1, sizeof(*file));
		file->identity = identity;
		file->image = identity.len ? image_new(processes->context, mapping) : NULL;
		file->runtime = runtime_of_file(mapping->path);
		idmap_put(&processes->files_by_identity, hash_of(&identity), file);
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
		forget_identity(processes, file);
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

struct jit_map *processes_jit_map(struct processes *processes, struct process *process)
{
	if (!process->jit_map)
		process->jit_map = jit_map_new(processes->jit, process->pid);
	return process->jit_map;
}

static void put_mapping(struct processes *processes, struct process *process,
			const struct mapping *mapping, struct mapped_file *file)
{
	struct range range = { mapping->start, mapping->end, mapping->file_offset, file };

	if (!strcmp(mapping->path, VDSO_DSO))
		range.offset = 0;
	if (file->image && !process->first_file.value)
		process->first_file = range;
	processes->nr_mappings -= process->mappings.count;
	range_map_put(&process->mappings, range);
	processes->nr_mappings += process->mappings.count;
}

/* A program is never unloaded, so what takes the place of its code is a copy of that. */
static void keep_program(struct processes *processes, struct process *process,
			 const struct mapping *copy)
{
	const struct range *first = &process->first_file;
	const struct mapping anchor = { .start = first->start,
					.file_offset = first->offset,
					.path = "" };
	struct mapped_file *program = first->value;
	const struct elf_file *file = program ? image_file(program->image) : NULL;
	struct mapping part;

	for (size_t position = 0; file && moved_code_next(file, &anchor, copy, &position, &part);)
		if (elf_file_is_program(file))
			put_mapping(processes, process, &part, program);
}

static bool is_in_library(const struct process *process, uint64_t address)
{
	const struct range *range = range_map_find(&process->mappings, address);
	const struct mapped_file *file = range ? range->value : NULL;

	return file && file != process->first_file.value && file->image &&
	       !may_hold_copied_code(image_path(file->image));
}

/* The kernel tells of no unmapping. Only the process itself shows if a library is still there. */
static void map_own_memory(struct processes *processes, struct process *process,
			   const struct mapping *mapping, struct mapped_file *file)
{
	struct file_opener *opener = processes->context->opener;
	bool covers_library =
		is_in_library(process, mapping->start) || is_in_library(process, mapping->end - 1);

	process->generates_code = true;
	put_mapping(processes, process, mapping, file);
	if (file != process->first_file.value)
		keep_program(processes, process, mapping);
	if (covers_library && opener->find_moved_code && !processes->is_describing)
		opener->find_moved_code(opener, process->pid);
}

void processes_map(struct processes *processes, const struct mapping *mapping)
{
	struct process *process = get_process(processes, mapping->pid);
	struct mapped_file *file;

	/* With no names rather than wrong ones, since this may replace a mapping. */
	if (!has_room_for(processes, 1)) {
		forget_mappings(processes, process);
		return;
	}
	file = get_file(processes, mapping);
	process->runtime = process->runtime ?: file->runtime;
	if (may_hold_copied_code(mapping->path))
		map_own_memory(processes, process, mapping, file);
	else
		put_mapping(processes, process, mapping, file);
	if (file->image && is_jitdump_path(mapping->path)) {
		process->generates_code = true;
		jit_map_add_dump(processes_jit_map(processes, process), image_dup(file->image));
	}
}

void processes_thread(struct processes *processes, uint32_t pid, uint32_t tid)
{
	struct process *process = get_process(processes, pid);

	idmap_put(&process->threads, tid, process);
}

static void complete(struct processes *processes, struct process *process)
{
	struct file_opener *opener = processes->context->opener;
	bool was_describing = processes->is_describing;

	if (process->complete_in == processes->epoch)
		return;
	process->complete_in = processes->epoch;
	processes->is_describing = true;
	if (opener->describe)
		opener->describe(opener, process->pid);
	processes->is_describing = was_describing;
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

static void inherit_code(void *jit_map, const struct range *range)
{
	jit_map_inherit(jit_map, range->start, range->end);
}

static void inherit_generated_code(struct processes *processes, struct process *child,
				   struct process *parent)
{
	child->generates_code = true;
	child->jit_map = jit_map_fork(processes_jit_map(processes, parent), child->pid);
	range_map_visit(&child->mappings, inherit_code, child->jit_map);
}

void processes_forked(struct processes *processes, uint32_t pid, uint32_t parent_pid)
{
	struct process *child = get_process(processes, pid), *parent;

	if (!child->generates_code || child->jit_map)
		return;
	parent = get_process(processes, parent_pid);
	complete(processes, parent);
	/* An orphan has a parent that it was not forked from. */
	if (parent->generates_code && !child->jit_map &&
	    parent->first_file.value == child->first_file.value &&
	    parent->first_file.start == child->first_file.start)
		inherit_generated_code(processes, child, parent);
}

static void fork_process(struct processes *processes, uint32_t pid, uint32_t parent_pid)
{
	struct process *parent = get_process(processes, parent_pid), *child;

	complete(processes, parent);
	processes_forget(processes, pid);
	child = get_process(processes, pid);
	if (!has_room_for(processes, parent->mappings.count))
		return;
	range_map_put_all(&child->mappings, &parent->mappings);
	processes->nr_mappings += child->mappings.count;
	child->generates_code = parent->generates_code;
	if (child->mappings.count)
		child->complete_in = processes->epoch;
	child->first_file = parent->first_file;
	child->runtime = parent->runtime;
	if (parent->generates_code)
		inherit_generated_code(processes, child, parent);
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
	if (process->jit_map)
		jit_map_exit(process->jit_map);

	slot = &processes->exited[process->exit_number % NR_REMEMBERED_EXITS];
	oldest = idmap_get(&processes->by_pid, *slot);
	if (oldest && !oldest->threads.count &&
	    oldest->exit_number + NR_REMEMBERED_EXITS == process->exit_number)
		processes_forget(processes, *slot);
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
		processes_forget(processes, record->pid);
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
