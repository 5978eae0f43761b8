// SPDX-License-Identifier: MIT
#include "host/probes/target_files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/mem.h"
#include "host/probes/executable.h"
#include "host/probes/libraries.h"
#include "host/process/proc_maps.h"
#include "host/process/threads.h"

#define TO_READ_PROCESS "run as root, or with CAP_SYS_PTRACE"

void target_files_free(struct target_files *files)
{
	strmap_free(&files->by_inode, binary_free);
	strmap_free(&files->warnings, NULL);
	id_list_free(&files->descendants);
	free(files->programs.items);
	free(files->libraries.items);
}

void target_files_warn(struct target_files *files, const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	strmap_add(&files->warnings, text.data, text.len);
}

static int fail_to_open(const char *path, int code, struct error *err)
{
	if (code == ENODEV || code == EISDIR)
		return fail_usage(err, "%s is not a regular file; name a program or a library",
				  path);
	error_set(err, code == ENOENT ? STATUS_USAGE : STATUS_FAILED, code, "cannot open %s", path);
	return -1;
}

/* Takes over `fd`, which may be the -1 of a failed open. */
static int add_file(struct target_files *files, int fd, const char *path, uint32_t pid,
		    struct binary_list *list, struct error *err)
{
	struct strmap_entry *entry;
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		close_fd(&fd);
		return fail_to_open(path, errno, err);
	}
	entry = strmap_add(&files->by_inode, (uint64_t[]){ status.st_dev, status.st_ino },
			   2 * sizeof(uint64_t));
	if (entry->value)
		close(fd);
	else if (!(entry->value = binary_new(fd, path, pid, files->target->symfs, err)))
		return -1;
	binary_list_add(list, entry->value);
	return 0;
}

static int add_own_file(struct target_files *files, const char *path, struct binary_list *list,
			struct error *err)
{
	return add_file(files, open_regular(path), path, OWN_ROOT, list, err);
}

static void add_library(struct target_files *files, int fd, const char *path, uint32_t pid)
{
	struct error err;

	if (add_file(files, fd, path, pid, &files->libraries, &err))
		target_files_warn(files, "%s; its probes, if any, are left out", err.text);
}

static int load_command(struct target_files *files, struct error *err)
{
	char *program AUTO_FREE = find_executable(files->target->command[0], err);
	struct strmap paths = { 0 };

	if (!program || add_own_file(files, program, &files->programs, err))
		return -1;
	find_libraries(program, &paths);
	for (size_t i = 0; i < paths.count; i++)
		add_library(files, open_regular(paths.entries[i]->key), paths.entries[i]->key,
			    OWN_ROOT);
	strmap_free(&paths, NULL);
	return 0;
}

static int read_maps(uint32_t pid, struct proc_maps *maps, struct error *err)
{
	if (!proc_maps_read(pid, maps, err)) {
		for (size_t i = 0; i < maps->count; i++)
			maps->mappings[i].pid = maps->task;
		return 0;
	}
	if (err->code == ENOENT)
		return fail(err, "no such process or thread: %u", pid);
	return error_append(err, "; " TO_READ_PROCESS);
}

/* A JIT compiler's code is mapped from files that are not ELF, or from none that can be opened. */
static void add_mapped_library(struct target_files *files, const struct mapping *mapping)
{
	char magic[SELFMAG];
	int fd;

	if (!mapping->inode || mapping->path[0] != '/')
		return;
	fd = open_mapped_file(mapping);
	if (fd >= 0 &&
	    (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0))
		close(fd);
	else
		add_library(files, fd, mapping->path, mapping->pid);
}

static int load_process(struct target_files *files, uint32_t pid, struct error *err)
{
	struct proc_maps maps AUTO(proc_maps_free) = { 0 };
	char link[32], program[PATH_MAX] = "";

	if (read_maps(pid, &maps, err))
		return -1;
	if (!maps.count)
		return 0; /* a kernel thread */
	snprintf(link, sizeof(link), "/proc/%u/exe", maps.task);
	if (readlink(link, program, sizeof(program) - 1) < 0) {
		error_set(err, STATUS_FAILED, errno, "cannot find the program of process %u", pid);
		return err->code == EACCES ? error_append(err, "; " TO_READ_PROCESS) : -1;
	}
	if (add_file(files, open_regular(link), program, maps.task, &files->programs, err))
		return -1;
	for (size_t i = 0; i < maps.count; i++)
		if (strcmp(maps.mappings[i].path, program) != 0)
			add_mapped_library(files, &maps.mappings[i]);
	return 0;
}

static size_t count_running(const struct target *target)
{
	bool is_running = target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS;

	return is_running ? target->ids.count : 0;
}

static const struct id_list *descendants(struct target_files *files)
{
	if (files->target->children && !files->has_descendants)
		descendants_of(&files->target->ids, &files->descendants);
	files->has_descendants = true;
	return &files->descendants;
}

/* The user did not name it, so it may have ended, or run a program that cannot be read. */
static void pass_over(struct target_files *files, uint32_t pid, const struct error *why)
{
	struct proc_maps maps AUTO(proc_maps_free) = { 0 };
	struct error err;
	bool has_ended = proc_maps_read(pid, &maps, &err) ? err.code == ENOENT || err.code == ESRCH
							  : !maps.count;

	if (!has_ended)
		target_files_warn(files, "the probes of process %u may be left out: %s", pid,
				  why->text);
}

int target_files_load(struct target_files *files, struct error *err)
{
	const struct target *target = files->target;
	struct error why;

	if (files->loaded)
		return 0;
	if (target->kind == TARGET_COMMAND && load_command(files, err))
		return -1;
	for (size_t i = 0; i < count_running(target); i++)
		if (load_process(files, target->ids.ids[i], err))
			return -1;
	for (size_t i = 0; i < descendants(files)->count; i++)
		if (load_process(files, files->descendants.ids[i], &why))
			pass_over(files, files->descendants.ids[i], &why);
	files->loaded = true;
	return 0;
}

void target_files_beside(struct target_files *files, struct binary *binary,
			 struct binary_list *list)
{
	struct strmap paths = { 0 };
	struct error ignored;

	/* What is wrong with the target itself is reported when it is started or followed. */
	target_files_load(files, &ignored);
	for (size_t i = 0; i < files->programs.count; i++)
		binary_list_add(list, files->programs.items[i]);
	if (binary_list_add(list, binary) && binary->file.is_program)
		find_libraries(binary->file.path, &paths);
	for (size_t i = 0; i < files->libraries.count; i++)
		binary_list_add(list, files->libraries.items[i]);
	for (size_t i = 0; i < paths.count; i++)
		add_own_file(files, paths.entries[i]->key, list, &ignored);
	strmap_free(&paths, NULL);
}

/* A name with no slash stands for the file of that name in any directory. */
static bool path_means(const char *path, const char *mapped)
{
	char *original AUTO_FREE = xstrndup(mapped, undeleted_length(mapped));

	return strchr(path, '/') ? !strcmp(path, original)
				 : is_library_name(path, basename(original));
}

/* The kernel shows mapped files by absolute paths without links, even once they are deleted. */
static char *canonical_path(const char *path)
{
	const char *name = basename(path);
	char *directory AUTO_FREE = xstrndup(path, name - path);
	char *real_directory AUTO_FREE = realpath(directory, NULL);

	return realpath(path, NULL)
		       ?: real_directory ? xasprintf("%s/%s", real_directory, name)
					 : xstrdup(path);
}

static int add_named_in_process(struct target_files *files, uint32_t pid, const char *path,
				struct binary_list *list, struct error *err)
{
	struct proc_maps maps AUTO(proc_maps_free) = { 0 };
	char *canonical AUTO_FREE = canonical_path(path);
	bool is_mapped = false;
	int fd;

	if (read_maps(pid, &maps, err))
		return -1;
	for (size_t i = 0; i < maps.count; i++) {
		const struct mapping *mapping = &maps.mappings[i];

		if (!path_means(path, mapping->path) && !path_means(canonical, mapping->path))
			continue;
		is_mapped = true;
		if (add_file(files, open_mapped_file(mapping), mapping->path, maps.task, list, err))
			return -1;
	}
	if (is_mapped || path[0] != '/')
		return 0;
	fd = open_in_root_of(maps.task, path);
	return fd < 0 ? 0 : add_file(files, fd, path, maps.task, list, err);
}

static int add_by_bare_name(struct target_files *files, const char *name, struct binary_list *list,
			    struct error *err)
{
	char *program AUTO_FREE = find_in_path(name, err);
	struct strmap paths = { 0 };
	int result = 0;

	if (program)
		return add_own_file(files, program, list, err);
	if (files->target->kind == TARGET_COMMAND && target_files_load(files, err))
		return -1;
	for (size_t i = 0; i < files->libraries.count; i++)
		if (path_means(name, files->libraries.items[i]->file.path))
			binary_list_add(list, files->libraries.items[i]);
	if (list->count)
		return 0;
	find_installed_library(name, &paths);
	if (!paths.count)
		result = fail_usage(err, "no file, program or library is named %s; give its path",
				    name);
	for (size_t i = 0; i < paths.count && !result; i++)
		result = add_own_file(files, paths.entries[i]->key, list, err);
	strmap_free(&paths, NULL);
	return result;
}

int target_files_named(struct target_files *files, const char *path, struct binary_list *list,
		       struct error *err)
{
	struct stat status;
	struct error why;

	for (size_t i = 0; i < count_running(files->target); i++)
		if (add_named_in_process(files, files->target->ids.ids[i], path, list, err))
			return -1;
	for (size_t i = 0; i < descendants(files)->count; i++)
		if (add_named_in_process(files, files->descendants.ids[i], path, list, &why))
			pass_over(files, files->descendants.ids[i], &why);
	if (list->count)
		return 0;
	if (strchr(path, '/') || (!stat(path, &status) && !S_ISDIR(status.st_mode)))
		return add_own_file(files, path, list, err);
	return add_by_bare_name(files, path, list, err);
}
