/* SPDX-License-Identifier: MIT */
/* The ranges of code that have unwind rules. They delimit functions even in a stripped file. */
#pragma once

#include "parse/elf/elf_file.h"

struct unwind_range {
	uint64_t start;
	uint64_t size;
	uint64_t handlers; /* the address of its table of exception handlers, or 0 */
};

/* In no order, and without those that are damaged. The caller frees the array. */
struct unwind_range *eh_frame_ranges(const struct elf_file *file, size_t *count);
