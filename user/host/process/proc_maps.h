/* SPDX-License-Identifier: MIT */
/*
 * The code that a process has mapped, and safe ways to open files that belong to someone else.
 * Each opener returns a read-only descriptor of a regular file, or -1 and errno. None of them
 * opens a FIFO or a device, which could block or have effects.
 */
#pragma once

#include "base/error.h"
#include "model/mapping.h"

struct proc_maps {
	struct mapping *mappings; /* the executable ones, by address; "//anon" if nameless */
	size_t count;
	uint32_t task; /* whose directory in /proc showed them: a live thread of the process */
	char *text;    /* holds the paths */
};

/*
 * `pid` may be a thread's id, and is what each mapping carries. A kernel thread and a zombie have
 * no mappings. After a failure there is nothing to free, and err->code is ENOENT if `pid` is gone.
 */
int proc_maps_read(uint32_t pid, struct proc_maps *maps, struct error *err);
/* The same, with the mappings that are not executable too. */
int proc_maps_read_all(uint32_t pid, struct proc_maps *maps, struct error *err);
void proc_maps_free(struct proc_maps *maps);

/*
 * The very file behind a mapping, even if it has been deleted or replaced, is a memfd, or is in
 * another mount namespace. Once the process is gone, the file is found only if its path still
 * leads to its inode.
 */
int open_mapped_file(const struct mapping *mapping);

/* `path` as the process sees it. No symbolic link and no ".." leads out of its root. */
int open_in_root_of(uint32_t pid, const char *path);
/* The same with O_PATH, for a file of any type. */
int locate_in_root_of(uint32_t pid, const char *path);

/* `path` as we see it. Anything but a regular file is EISDIR or ENODEV. */
int open_regular(const char *path);
