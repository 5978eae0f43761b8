/* SPDX-License-Identifier: MIT */
/* The functions of an ELF file, as places to probe. */
#pragma once

#include "code/function_name.h"
#include "model/probe.h"
#include "parse/elf/elf_file.h"

#define NOT_CALLED "is not entered by a call, so it has no return of its own; use uprobe:"

struct function {
	char *name; /* without a version */
	const struct elf_symbol *symbol;
	uint64_t offset;
	enum symbol_kind kind; /* these two as in a name_match */
	bool is_literal;
	bool may_loop; /* for the caller to set; see code/rounds.h */
	/* Or NULL: why a probe here would mislead or do harm, as words that follow the name. */
	const char *obstacle;
	const char *kernel_obstacle; /* the same, but only for the kernel's return probe */
};

struct functions {
	struct function *items;
	size_t count;
};

struct name_pattern name_pattern_for(const struct elf_file *file, const char *typed);

/*
 * The functions that match, each address once and under its plainest matching name. Versions
 * and statics may share a name. The file's symbols must be loaded.
 */
void functions_find(const struct elf_file *file, const struct name_pattern *pattern,
		    enum probe_kind kind, struct functions *found);
/* The one, if any, at the address of `unnamed`, which must outlast it. */
void function_at(const struct elf_file *file, const struct elf_symbol *unnamed, const char *name,
		 enum probe_kind kind, struct functions *found);
void functions_free(struct functions *functions);

/*
 * Gives a site the function's register arguments or, for a return probe, its result. They are
 * unavailable where they may have moved, as at a site inside, whose `function` is NULL.
 */
void function_set_args(const struct elf_file *file, const struct function *function,
		       enum probe_kind kind, struct probe_site *site);
