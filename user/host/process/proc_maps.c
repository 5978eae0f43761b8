// SPDX-License-Identifier: MIT
#include "host/process/proc_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"

/* Takes a number, and the character that ends it. */
static uint64_t take_number(char **at, int base)
{
	uint64_t value = strtoull(*at, at, base);

	*at += **at != '\0';
	return value;
}

/* "START-END r-xp OFFSET MAJOR:MINOR INODE   PATH". */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	mapping->start = take_number(&line, 16);
	mapping->end = take_number(&line, 16);
	if (strnlen(line, 4) < 4)
		return false;
	mapping->is_data = line[2] != 'x';
	line += 4;
	mapping->file_offset = take_number(&line, 16);
	mapping->major = take_number(&line, 16);
	mapping->minor = take_number(&line, 16);
	mapping->inode = take_number(&line, 10);
	line += strspn(line, " ");
	mapping->path = *line ? line : "//anon";
	return true;
}

/* A leader that has exited shows no mappings, while the rest of its process runs on. */
static void read_from_other_thread(uint32_t pid, struct proc_maps *maps)
{
	char *pattern AUTO_FREE = xasprintf("/proc/%u/task/*", pid);
	glob_t tasks AUTO(globfree) = { 0 };

	if (glob(pattern, GLOB_NOSORT, NULL, &tasks))
		return;
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		char *text = read_text_at(AT_FDCWD, "%s/maps", tasks.gl_pathv[i]);

		if (text && *text) {
			free(maps->text);
			maps->text = text;
			maps->task = strtoul(basename(tasks.gl_pathv[i]), NULL, 10);
			return;
		}
		free(text);
	}
}

static int read_mappings(uint32_t pid, bool data_too, struct proc_maps *maps, struct error *err)
{
	*maps = (struct proc_maps){ .task = pid };
	maps->text = read_text_at(AT_FDCWD, "/proc/%u/maps", pid);
	if (!maps->text)
		return fail_errno(err, errno == ESRCH ? ENOENT : errno,
				  "cannot read the mappings of process %u", pid);
	if (!*maps->text)
		read_from_other_thread(pid, maps);

	for (char *rest = maps->text, *line; (line = strsep(&rest, "\n"));) {
		struct mapping mapping = { .pid = pid };

		if (parse_mapping(line, &mapping) && (data_too || !mapping.is_data))
			*ARRAY_PUSH(maps->mappings, maps->count) = mapping;
	}
	return 0;
}

int proc_maps_read(uint32_t pid, struct proc_maps *maps, struct error *err)
{
	return read_mappings(pid, false, maps, err);
}

int proc_maps_read_all(uint32_t pid, struct proc_maps *maps, struct error *err)
{
	return read_mappings(pid, true, maps, err);
}

void proc_maps_free(struct proc_maps *maps)
{
	free(maps->mappings);
	free(maps->text);
	*maps = (struct proc_maps){ 0 };
}

/* An overlay may put the number of its layer into the top bits of an inode number. */
static bool has_inode(int fd, const struct stat *status, uint64_t inode)
{
	struct statfs filesystem;

	return status->st_ino == inode ||
	       (!fstatfs(fd, &filesystem) && filesystem.f_type == OVERLAYFS_SUPER_MAGIC &&
		(uint32_t)status->st_ino == (uint32_t)inode);
}

/*
 * Turns an O_PATH descriptor, which it closes, into a readable one if it leads to a regular file
 * with this inode number (0 for any). A negative descriptor passes through.
 */
static int reopen_regular(int located, uint64_t inode)
{
	int fd AUTO_CLOSE = located;
	struct stat status;
	char path[32];

	if (fd < 0 || fstat(fd, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
		return -1;
	}
	if (inode && !has_inode(fd, &status, inode)) {
		errno = ESTALE;
		return -1;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	/* Without O_NONBLOCK, an owner who holds a lease on the file could stall us. */
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static int locate(const char *path)
{
	return open(path, O_PATH | O_CLOEXEC);
}

static int locate_in_proc(uint32_t pid, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	return locate(path);
}

int locate_in_root_of(uint32_t pid, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int root AUTO_CLOSE = locate_in_proc(pid, "root");

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int open_regular(const char *path)
{
	return reopen_regular(locate(path), 0);
}

int open_in_root_of(uint32_t pid, const char *path)
{
	return reopen_regular(locate_in_root_of(pid, path), 0);
}

int open_mapped_file(const struct mapping *mapping)
{
	char name[64];
	int fd;

	if (mapping->path[0] != '/' || mapping->path[1] == '/') {
		errno = ENOENT;
		return -1;
	}
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	fd = reopen_regular(locate_in_proc(mapping->pid, name), mapping->inode);
	/* map_files needs CAP_SYS_ADMIN, and the mapping may since have been split or removed. */
	if (fd < 0)
		fd = reopen_regular(locate_in_root_of(mapping->pid, mapping->path), mapping->inode);
	if (fd < 0 && mapping->inode)
		fd = reopen_regular(locate_in_proc(mapping->pid, "exe"), mapping->inode);
	if (fd < 0)
		fd = reopen_regular(locate(mapping->path), mapping->inode);
	return fd;
}
