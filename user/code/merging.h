/* SPDX-License-Identifier: MIT */
/*
 * Compilers and linkers keep one copy of functions whose code is the same, and send the callers of
 * all to it. Nothing is left to tell their calls apart by, but there are signs that it has
 * happened.
 */
#pragma once

#include "code/function.h"
#include "symbols/debug_info.h"

/*
 * The name of another function whose calls may go to one of these, for the caller to free; or NULL.
 * `info` may be NULL.
 */
char *find_merged_twin(const struct elf_file *file, struct debug_info *info,
		       const struct name_pattern *pattern, const struct functions *functions);

/* Whether one is a mere stub for other files to call, while its own file calls a twin. */
bool has_merged_stub(struct debug_info *info, const struct functions *functions);
