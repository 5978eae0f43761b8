/* SPDX-License-Identifier: MIT */
/* The stubs through which a file calls other files. No symbol table names them. */
#pragma once

#include "parse/elf/elf_file.h"

#define PLT_SUFFIX "@plt"

struct plt_entry {
	uint64_t address;
	uint64_t size;
	const char *name;  /* of what it calls; NULL for an indirect function of the same file, */
	uint64_t resolver; /* which is known by this address */
};

/* The caller frees the array. The names last as long as the file. */
struct plt_entry *plt_read(const struct elf_file *file, size_t *count);

/* How many words a stub has pushed when it reaches this linked address; -1 if that is in none. */
int plt_words_pushed(const struct elf_file *file, uint64_t address);
