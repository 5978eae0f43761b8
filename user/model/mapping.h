/* SPDX-License-Identifier: MIT */
/* A range of a process's addresses, and the file behind it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MAX_BUILD_ID 20
#define KERNEL_PID UINT32_MAX

struct mapping {
	uint32_t pid; /* or KERNEL_PID */
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	const char *path; /* as the kernel gives it: "[vdso]", "//anon", "/lib/x.so (deleted)" */
	uint32_t major, minor;
	uint64_t inode; /* 0 if unknown */
	bool is_data;	/* not executable */
	uint8_t build_id[MAX_BUILD_ID];
	uint8_t build_id_size; /* 0 if unknown */
};

/* The length of a path from the kernel, without the mark that it adds once the file is deleted. */
static inline size_t undeleted_length(const char *path)
{
	const char *mark = " (deleted)";
	size_t len = strlen(path), mark_len = strlen(mark);

	return len > mark_len && !strcmp(path + len - mark_len, mark) ? len - mark_len : len;
}
