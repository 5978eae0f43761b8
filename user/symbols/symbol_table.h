/* SPDX-License-Identifier: MIT */
/* The functions of an ELF file, by address. A zeroed table is empty. */
#pragma once

#include "base/hashmap.h"
#include "parse/elf/elf_file.h"

struct symbol_table {
	struct elf_symbol *symbols; /* ascending, and one for each address */
	size_t count;
	struct strmap plt_names;
};

/* `debug` is a separate debug file, or NULL. Both files must outlive the table. */
void symbol_table_load(struct symbol_table *table, struct elf_file *file, struct elf_file *debug);
void symbol_table_free(struct symbol_table *table);

/* NULL if no function has this linked address. */
const struct elf_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
