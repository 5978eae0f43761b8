/* SPDX-License-Identifier: MIT */
/* The functions of the kernel and its modules, from the text of /proc/kallsyms. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

struct kernel_symbol {
	const char *name;
	const char *module; /* such as "[ext4]"; NULL for the kernel itself */
	uint64_t offset;
};

/* A zeroed one is empty. */
struct kallsyms {
	struct kallsyms_entry *entries;
	size_t count;
	struct buf text;
	uint64_t shift; /* added to an address before it is looked up */
	/* The addresses of _etext and _edata, at one of which perf ends its mapping; or 0. */
	uint64_t text_end;
	uint64_t data_end;
};

/*
 * Reads and closes `fd`. If the addresses to come are from another boot, the symbol `anchor` was
 * then at `anchor_address`; else that is 0. A kernel that hides its addresses leaves `count` 0.
 */
void kallsyms_load(struct kallsyms *kallsyms, int fd, const char *anchor, uint64_t anchor_address);
void kallsyms_free(struct kallsyms *kallsyms);

bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct kernel_symbol *symbol);

struct kallsyms_line {
	uint64_t address; /* 0 if the kernel hides it */
	char *name;
	char *module; /* as in struct kernel_symbol */
	bool is_function;
};

/* Takes one line apart, in place. */
bool kallsyms_split(char *text, struct kallsyms_line *line);
