/* SPDX-License-Identifier: MIT */
/* A perf-PID.map, in which a process names the code that it generates, and which keeps growing. */
#pragma once

#include <sys/types.h>

#include "symbols/jit_functions.h"
#include "symbols/opener.h"

/* Start with { .fd = -1, .home = { PID, .directory = -1 } }. */
struct perf_map {
	struct jit_functions functions;
	struct perf_map_home home;
	int fd;
	off_t consumed;
	char tail[128]; /* the last bytes consumed, to notice that the file was written anew */
	size_t tail_size;
};

/* Reads what is new in the file, if there is one by now. */
void perf_map_update(struct perf_map *map, struct file_opener *opener);
void perf_map_free(struct perf_map *map);
