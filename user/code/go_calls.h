/* SPDX-License-Identifier: MIT */
/* Where the calls of a Go function begin and end. The file must have its table. */
#pragma once

#include "code/function_name.h"
#include "code/passage.h"
#include "parse/elf/go_table.h"

/* Compiled from Go, so that it has Go's registers. `function` is filled in if the table has it. */
bool is_compiled_go(const struct elf_file *file, uint64_t address, struct go_function *function);

/*
 * A function starts by checking that its stack is large enough, and starts again once that has
 * grown or the goroutine has been preempted. This is the address past the check.
 */
uint64_t go_entry(const struct elf_file *file, const struct go_function *function);

/*
 * Where to probe for an address, so that nothing runs twice. On arm64, a goroutine that is
 * preempted within some sequences of instructions starts them again; only the last is sure to run
 * once.
 */
uint64_t go_site_for(const struct elf_file *file, const struct go_function *function,
		     uint64_t address);

/* Adds its return instructions. Returns NULL, or why not, as words that follow its name. */
const char *go_find_returns(const struct elf_file *file, const struct go_function *function,
			    struct site_list *sites);

/* Adds a passage for each inlined call of a function that is a wrapper, or of one that is none. */
void go_find_calls(const struct go_table *table, const struct name_pattern *pattern,
		   bool of_wrappers, struct passages *calls);
