// SPDX-License-Identifier: MIT
#include "host/process/recorded_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/process/own_files.h"
#include "host/process/proc_maps.h"
#include "parse/elf/elf_notes.h"
#include "symbols/debug_file.h"

struct recorded_files {
	struct file_opener opener;
	const char *root; /* "" without --symfs */
};

static const char *root_of(struct file_opener *opener)
{
	return container_of(opener, struct recorded_files, opener)->root;
}

/* Older versions of perf pad a shorter id with zeros. */
static bool is_recorded_id(struct cursor id, const struct mapping *mapping)
{
	uint8_t padded[MAX_BUILD_ID] = {};

	if (!id.left)
		return false;
	memcpy(padded, id.at, MIN(id.left, sizeof(padded)));
	return !memcmp(padded, mapping->build_id, mapping->build_id_size);
}

/* Passes the descriptor through if it can be the recorded file, and closes it if not. */
static int if_recorded(int fd, const struct mapping *mapping)
{
	AUTO(held_elf_close) struct held_elf held = {};

	if (fd < 0 || !mapping->build_id_size)
		return fd;
	held = held_elf_adopt(dup(fd));
	if (!held.file || !is_recorded_id(elf_file_build_id(held.file), mapping))
		close_fd(&fd);
	return fd;
}

static int open_cached(const char *root, const struct mapping *mapping, const char *name)
{
	const char *base = *root ? root : getenv("HOME");
	AUTO(buf_free) struct buf path = {};

	if (!base || !mapping->build_id_size)
		return -1;
	buf_printf(&path, "%s/.debug/.build-id/", base);
	for (size_t i = 0; i < mapping->build_id_size; i++)
		buf_printf(&path, "%s%02x", i == 1 ? "/" : "", mapping->build_id[i]);
	buf_printf(&path, "/%s", name);
	return open_regular(buf_string(&path));
}

static bool is_running_kernel(const struct mapping *mapping)
{
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	uint8_t bytes[4096];
	ssize_t size = fd < 0 ? 0 : read(fd, bytes, sizeof(bytes));
	struct cursor notes = cursor_over(bytes, MAX(size, 0));
	struct elf_note note;

	while (elf_note_next(&notes, &note))
		if (note.type == NT_GNU_BUILD_ID && !strcmp(note.owner, ELF_NOTE_GNU))
			return is_recorded_id(note.data, mapping);
	return false;
}

static int open_kernel(const char *root, const struct mapping *mapping)
{
	int fd = -1;

	/* A pipe carries no build ids, and comes from this machine more often than not. */
	if (mapping->build_id_size ? is_running_kernel(mapping) : !*root)
		fd = open_own_kallsyms();
	return fd >= 0 ? fd : open_cached(root, mapping, "kallsyms");
}

static int open_mapped(struct file_opener *opener, const struct mapping *mapping)
{
	bool is_vdso = !strcmp(mapping->path, VDSO_DSO);
	const char *root = root_of(opener);
	AUTO_FREE char *path = xasprintf("%s%s", root, mapping->path);
	int fd = -1;

	if (mapping->pid == KERNEL_PID)
		return open_kernel(root, mapping);
	if (is_vdso)
		fd = if_recorded(open_own_vdso(mapping), mapping);
	else if (mapping->path[0] == '/')
		fd = if_recorded(open_regular(path), mapping);
	if (fd < 0)
		fd = if_recorded(open_cached(root, mapping, is_vdso ? "vdso" : "elf"), mapping);
	return fd;
}

static int open_path(UNUSED struct file_opener *opener, uint32_t pid, const char *path)
{
	return pid == OWN_ROOT ? open_regular(path) : -1;
}

static int open_jit_map(struct file_opener *opener, struct perf_map_home *home)
{
	AUTO_FREE char *directory = xasprintf("%s/tmp", root_of(opener));

	return open_jit_map_at(AT_FDCWD, directory, home->pid);
}

struct file_opener *recorded_files_new(const char *symfs)
{
	struct recorded_files *files = xcalloc(1, sizeof(*files));

	files->opener = (struct file_opener){ open_mapped, open_path, open_jit_map, NULL };
	files->root = symfs ? symfs : "";
	return &files->opener;
}

void recorded_files_free(struct file_opener *opener)
{
	if (opener)
		free(container_of(opener, struct recorded_files, opener));
}
