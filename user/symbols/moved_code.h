/* SPDX-License-Identifier: MIT */
/* Code that a process has copied to anonymous memory at the same address, to get huge pages. */
#pragma once

#include "model/mapping.h"
#include "parse/elf/elf_file.h"

/* Whether a mapping with this path may be memory that the process has filled itself. */
bool is_anonymous(const char *path);
bool may_hold_copied_code(const char *path);

/*
 * Iterates, from *position = 0 until false, over the parts of `copy` at which the file was loaded
 * with code. Each is given as a mapping of the file. `anchor` is the file's lowest mapping, or the
 * lowest of its code.
 */
bool moved_code_next(const struct elf_file *file, const struct mapping *anchor,
		     const struct mapping *copy, size_t *position, struct mapping *part);
