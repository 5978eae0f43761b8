// SPDX-License-Identifier: MIT
#include "host/process/live_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/process/own_files.h"
#include "host/process/proc_maps.h"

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

static int open_jit_map(UNUSED struct file_opener *opener, uint32_t pid)
{
	AUTO_FREE char *path = xasprintf(JIT_MAP_FORMAT, innermost_pid(pid));
	int fd = open_in_root_of(pid, path);

	/* The process may be gone, or an agent outside its container may have written the map. */
	return fd >= 0 ? fd : open_jit_map_under("", pid);
}

static void describe(struct file_opener *opener, uint32_t pid)
{
	struct live_files *files = container_of(opener, struct live_files, opener);
	struct proc_maps maps;
	struct error ignored;

	if (proc_maps_read(pid, &maps, &ignored))
		return;
	for (size_t i = 0; i < maps.count; i++) {
		struct mapping through_live_thread = maps.mappings[i];

		through_live_thread.pid = maps.task;
		symbolizer_expect(files->symbolizer, &through_live_thread);
		symbolizer_map(files->symbolizer, &maps.mappings[i]);
	}
	proc_maps_free(&maps);
}

void live_files_open(struct live_files *files, const struct naming *naming)
{
	files->opener =
		(struct file_opener){ open_mapped, path_opener.open_path, open_jit_map, describe };
	files->symbolizer = symbolizer_new(naming, &files->opener);
}

void live_files_close(struct live_files *files)
{
	symbolizer_free(files->symbolizer);
}
