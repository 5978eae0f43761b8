// SPDX-License-Identifier: MIT
#include "host/process/live_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/process/own_files.h"
#include "host/process/proc_maps.h"
#include "symbols/debug_file.h"
#include "symbols/moved_code.h"

#define MAX_COPIES 256 /* of code, in one process */
#define PF_FORKNOEXEC 0x40

static int open_mapped(UNUSED struct file_opener *opener, const struct mapping *mapping)
{
	if (mapping->pid == KERNEL_PID)
		return open_own_kallsyms();
	if (!strcmp(mapping->path, VDSO_DSO))
		return open_own_vdso(mapping);
	return open_mapped_file(mapping);
}

/* The pid that a process knows itself by; 0 if it is gone. */
static uint32_t innermost_pid(uint32_t pid)
{
	AUTO_FREE char *status = read_text_at(AT_FDCWD, "/proc/%u/status", pid);
	char *line = status ? strstr(status, "\nNStgid:\t") : NULL;

	if (!line)
		return 0;
	*strchrnul(line + 1, '\n') = '\0';
	return strtoul(strrchr(line, '\t'), NULL, 10);
}

static int open_jit_map(UNUSED struct file_opener *opener, struct perf_map_home *home)
{
	AUTO_FREE char *path = NULL;
	int fd;

	if (!home->own_pid) {
		home->own_pid = innermost_pid(home->pid) ?: home->pid;
		home->directory = locate_in_root_of(home->pid, "/tmp");
	}
	path = xasprintf(JIT_MAP_FORMAT, home->own_pid);
	fd = open_in_root_of(home->pid, path);
	/* The process may be gone, or an agent outside its container may have written the map. */
	if (fd < 0)
		fd = open_jit_map_at(home->directory, ".", home->own_pid);
	return fd >= 0 ? fd : open_jit_map_at(AT_FDCWD, "/tmp", home->pid);
}

static void map_now(struct symbolizer *symbolizer, const struct mapping *mapping, uint32_t task)
{
	struct mapping through_live_thread = *mapping;

	through_live_thread.pid = task;
	symbolizer_expect(symbolizer, &through_live_thread);
	symbolizer_map(symbolizer, mapping);
}

static bool is_of_file(const struct mapping *mapping)
{
	return mapping->inode && !may_hold_copied_code(mapping->path);
}

/* The lowest mapping of a file, from one of its mappings. */
static const struct mapping *lowest_of_file(const struct proc_maps *maps, const struct mapping *one)
{
	for (const struct mapping *at = one; one->file_offset && at > maps->mappings;) {
		if (!is_of_file(--at))
			continue;
		if (at->inode != one->inode)
			break;
		one = at;
	}
	return one;
}

static void map_code_moved_from(struct symbolizer *symbolizer, const struct proc_maps *maps,
				const struct mapping *neighbour, const struct mapping *copy)
{
	struct mapping anchor = *lowest_of_file(maps, neighbour), part;
	AUTO(held_elf_close) struct held_elf held = {};

	anchor.pid = maps->task;
	held = held_elf_adopt(open_mapped_file(&anchor));
	for (size_t position = 0;
	     held.file && moved_code_next(held.file, &anchor, copy, &position, &part);)
		map_now(symbolizer, &part, maps->task);
}

/* A file's data follows its code, and is still mapped after a copy of that. */
static void map_moved_code(struct symbolizer *symbolizer, const struct proc_maps *maps)
{
	const struct mapping *next_file = NULL;
	int nr_copies = 0;

	for (size_t i = maps->count; i--;) {
		const struct mapping *at = &maps->mappings[i];

		if (is_of_file(at))
			next_file = at;
		else if (!at->is_data && may_hold_copied_code(at->path) && next_file &&
			 next_file->file_offset && nr_copies++ < MAX_COPIES)
			map_code_moved_from(symbolizer, maps, next_file, at);
	}
}

static struct symbolizer *symbolizer_of(struct file_opener *opener)
{
	return container_of(opener, struct live_files, opener)->symbolizer;
}

/* 0 if the process has run an exec since its fork. */
static uint32_t forked_from(uint32_t pid)
{
	AUTO_FREE char *stat = read_text_at(AT_FDCWD, "/proc/%u/stat", pid);
	char *at = stat ? strrchr(stat, ')') : NULL;
	unsigned long parent, flags = 0;

	if (!at || strlen(at) < sizeof(") S"))
		return 0;
	parent = strtoul(at + sizeof(") S"), &at, 10);
	/* The group, the session, the terminal and its group come first. */
	for (int i = 0; i < 5; i++)
		flags = strtoul(at, &at, 10);
	return flags & PF_FORKNOEXEC ? parent : 0;
}

static void describe(struct file_opener *opener, uint32_t pid)
{
	AUTO(proc_maps_free) struct proc_maps maps = {};
	bool generates_code = false;
	struct error err;
	uint32_t parent;

	if (proc_maps_read_all(pid, &maps, &err)) {
		container_of(opener, struct live_files, opener)->was_refused |= err.code == EACCES;
		return;
	}
	for (size_t i = 0; i < maps.count; i++) {
		if (maps.mappings[i].is_data)
			continue;
		map_now(symbolizer_of(opener), &maps.mappings[i], maps.task);
		generates_code |= may_hold_copied_code(maps.mappings[i].path);
	}
	map_moved_code(symbolizer_of(opener), &maps);
	parent = generates_code ? forked_from(pid) : 0;
	if (parent)
		symbolizer_forked(symbolizer_of(opener), pid, parent);
}

static void find_moved_code(struct file_opener *opener, uint32_t pid)
{
	AUTO(proc_maps_free) struct proc_maps maps = {};
	struct error ignored;

	if (!proc_maps_read_all(pid, &maps, &ignored))
		map_moved_code(symbolizer_of(opener), &maps);
}

void live_files_open(struct live_files *files, const struct naming *naming)
{
	files->opener = (struct file_opener){ open_mapped, path_opener.open_path, open_jit_map,
					      describe, find_moved_code };
	files->symbolizer = symbolizer_new(naming, &files->opener);
}

void live_files_report(const struct live_files *files, struct loss_notes *notes)
{
	symbolizer_report(files->symbolizer, notes);
	if (files->was_refused)
		loss_notes_add(
			notes,
			"addresses in other users' processes have no names; run as root, or with CAP_SYS_PTRACE");
}

void live_files_close(struct live_files *files)
{
	symbolizer_free(files->symbolizer);
}
