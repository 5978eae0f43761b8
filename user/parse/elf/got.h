/* SPDX-License-Identifier: MIT */
/* A library's global offset table, which says where its variables have ended up in a process. */
#pragma once

#include "base/hashmap.h"
#include "parse/elf/elf_file.h"

/* Start with the first member. */
struct got {
	const struct elf_file *file;
	bool is_read;
	struct idmap slots;
};

void got_free(struct got *got);

/* The entry that holds the run-time address of a variable, or 0. Both are as linked. */
uint64_t got_slot_of(struct got *got, uint64_t variable);
