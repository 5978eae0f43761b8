/* SPDX-License-Identifier: MIT */
/*
 * Compilers and linkers keep one copy of functions whose code is the same, and send the callers of
 * all to it. Nothing is left to tell their calls apart by, but there are signs that it has
 * happened.
 */
#pragma once

#include "code/function.h"
#include "symbols/debug_info.h"

struct merge_signs {
	char *twin;    /* to free, or NULL: a function whose calls go to one of them */
	bool has_stub; /* one is there only for other files to call, while its own calls a twin */
};

/* For the functions that match a pattern. `info` may be NULL. */
struct merge_signs find_merge_signs(const struct elf_file *file, struct debug_info *info,
				    const struct name_pattern *pattern,
				    const struct functions *functions);
