/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#include "host/process/proc_maps.h"

/*
 * Whether a process has put other memory in the place of the code at this offset of a file, as
 * programs do to get huge pages. No probe reaches such a copy. `maps` has all of its mappings.
 */
bool code_is_copied(const struct proc_maps *maps, uint64_t inode, uint64_t offset);
