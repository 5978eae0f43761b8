/* SPDX-License-Identifier: MIT */
/* Files of this machine that serve both live runs and recordings. Each is a descriptor, or -1. */
#pragma once

#include "symbols/opener.h"

/* It can only open_path, which is enough for a debug_search. */
extern struct file_opener path_opener;

/* A copy of our vdso, which is that of every 64-bit process; none for a 32-bit one's mapping. */
int open_own_vdso(const struct mapping *mapping);

int open_own_kallsyms(void);

/*
 * A perf-PID.map in `directory`, as for openat(). Anyone may write there, so no link is
 * followed.
 */
int open_jit_map_at(int at, const char *directory, uint32_t pid);
