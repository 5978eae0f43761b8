/* SPDX-License-Identifier: MIT */
/* Source lines and inlined calls, from a file's DWARF. */
#pragma once

#include "symbols/debug_file.h"

#define MAX_INLINE_DEPTH 64

struct source_place {
	const char *function; /* if it was inlined into the next place; perhaps mangled */
	const char *file;     /* or NULL */
	unsigned int line;
};

struct source_info;

/* NULL if the binary has no DWARF that can be used. The search must outlive the result. */
struct source_info *source_info_open(const struct debug_search *search,
				     const struct elf_file *binary);
void source_info_close(struct source_info *info); /* accepts NULL */

/*
 * Fills in the places of a linked address, innermost first, and returns how many: at least 1. The
 * last is in the function that the symbol table names.
 */
size_t source_info_find(struct source_info *info, uint64_t address,
			struct source_place places[MAX_INLINE_DEPTH + 1]);
