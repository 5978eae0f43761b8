/* SPDX-License-Identifier: MIT */
/* How a symbolizer reaches files: those of live processes, or those that a perf.data names. */
#pragma once

#include "model/mapping.h"

#define KERNEL_DSO "[kernel.kallsyms]"
#define VDSO_DSO "[vdso]"
#define JIT_MAP_FORMAT "/tmp/perf-%u.map"
#define OWN_ROOT 0

/* Where addresses were taken. It matters for a file with no build id, which proves nothing. */
enum provenance {
	FROM_THIS_HOST,
	FROM_SOME_HOST, /* whose kernel may be of the same build as ours */
	FROM_OTHER_KERNEL,
};

/* Where a process writes its perf-PID.map. */
struct perf_map_home {
	uint32_t pid;
	/* An opener may fill these in, to get at a container's map after the process has exited. */
	uint32_t own_pid;
	int directory; /* or -1; whoever has the struct closes it */
};

/* Each `open_` returns a descriptor of a regular file, for the caller to close; or -1. */
struct file_opener {
	/* The ELF file behind a mapping, or the vdso. For KERNEL_PID, the text of kallsyms. */
	int (*open_mapped)(struct file_opener *opener, const struct mapping *mapping);
	/* A path as the process sees it or, for the pid OWN_ROOT, as we do. */
	int (*open_path)(struct file_opener *opener, uint32_t pid, const char *path);
	int (*open_jit_map)(struct file_opener *opener, struct perf_map_home *home);
	/* Or NULL. Calls symbolizer_map() for all that a process has mapped now. */
	void (*describe)(struct file_opener *opener, uint32_t pid);
	/* Or NULL. Calls it for the code of loaded files that now lies in anonymous memory. */
	void (*find_moved_code)(struct file_opener *opener, uint32_t pid);
};
