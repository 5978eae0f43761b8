/* SPDX-License-Identifier: MIT */
/* A range of a process's addresses, and the file behind it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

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
