// SPDX-License-Identifier: MIT
#include "host/process/own_files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/process/proc_maps.h"

static int open_path(UNUSED struct file_opener *opener, uint32_t pid, const char *path)
{
	return pid == OWN_ROOT ? open_regular(path) : open_in_root_of(pid, path);
}

struct file_opener path_opener = { .open_path = open_path };

int open_own_vdso(const struct mapping *mapping)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	ssize_t size;
	int fd;

	if (!image || mapping->end <= UINT32_MAX)
		return -1;
	/* The section headers come last. */
	size = (ssize_t)image->e_shoff + image->e_shnum * image->e_shentsize;
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0 && write(fd, image, size) != size)
		close_fd(&fd);
	return fd;
}

int open_own_kallsyms(void)
{
	return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
}

int open_jit_map_at(int at, const char *directory, uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("%s/perf-%u.map", directory, pid);
	AUTO_CLOSE int located = openat(at, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FREE char *handle = xasprintf("/proc/self/fd/%d", located);

	return located < 0 ? -1 : open_regular(handle);
}
