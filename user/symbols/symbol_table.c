// SPDX-License-Identifier: MIT
#include "symbols/symbol_table.h"

#include <gelf.h>

#include "base/mem.h"
#include "symbols/plt.h"
#include "symbols/range_map.h"

static bool names_code(const struct elf_symbol *symbol)
{
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return true;
	/* Assembly often leaves out the type. $x and $d only mark arm64's code and data. */
	return symbol->type == STT_NOTYPE && symbol->name[0] != '$' && symbol->name[0] != '.';
}

static void add_functions(struct symbol_table *table, struct elf_file *file)
{
	struct error ignored;

	if (!file || elf_file_load_symbols(file, &ignored))
		return;
	for (size_t i = 0; i < file->nr_symbols; i++)
		if (names_code(&file->symbols[i]))
			*ARRAY_PUSH(table->symbols, table->count) = file->symbols[i];
}

/* Lower is better. This is perf's choice among aliases, so that both tools show the same names. */
static unsigned int alias_rank(const struct elf_symbol *symbol)
{
	const size_t max_counted = 255;
	size_t len = strnlen(symbol->name, max_counted), underscores = 0;

	while (underscores < len && symbol->name[underscores] == '_')
		underscores++;
	return !symbol->size << 19 | symbol->is_dynamic << 18 |
	       (symbol->binding == STB_WEAK) << 17 | (symbol->binding != STB_GLOBAL) << 16 |
	       underscores << 8 | (max_counted - len);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return COMPARE(alias_rank(a), alias_rank(b));
}

/* Keeps the best name for each address, and drops the labels inside a function. */
static void sort_and_thin(struct symbol_table *table)
{
	size_t kept = 1;

	if (!table->count)
		return;
	qsort(table->symbols, table->count, sizeof(*table->symbols), compare_symbols);
	for (size_t i = 1; i < table->count; i++) {
		const struct elf_symbol *last = &table->symbols[kept - 1];
		const struct elf_symbol *symbol = &table->symbols[i];
		uint64_t distance = symbol->address - last->address;

		if (distance && distance + MAX(symbol->size, 1) > last->size)
			table->symbols[kept++] = *symbol;
	}
	table->count = kept;
}

/*
 * A symbol without a size reaches to the next one in its section. That holds only for a full
 * table: between two dynamic symbols lie the functions whose names were stripped.
 */
static void fill_in_sizes(struct symbol_table *table, const struct elf_file *file)
{
	AUTO(range_map_free) struct range_map sections = {};
	GElf_Shdr header;

	for (size_t i = 1; gelf_getshdr(elf_getscn(file->elf, i), &header); i++)
		if (header.sh_flags & SHF_EXECINSTR)
			range_map_put(&sections,
				      (struct range){ .start = header.sh_addr,
						      .end = header.sh_addr + header.sh_size });
	for (size_t i = 0; i < table->count; i++) {
		struct elf_symbol *symbol = &table->symbols[i];
		uint64_t next = i + 1 < table->count ? symbol[1].address : UINT64_MAX;
		const struct range *section;

		if (symbol->size)
			continue;
		section = range_map_find(&sections, symbol->address);
		if (section)
			symbol->size =
				symbol->is_dynamic ? 1 : MIN(next, section->end) - symbol->address;
	}
}

static void add_plt_entries(struct symbol_table *table, const struct elf_file *file)
{
	size_t count;
	AUTO_FREE struct plt_entry *entries = plt_read(file, &count);

	/* All look-ups come first, while the table is still sorted. */
	for (size_t i = 0; i < count; i++) {
		const struct elf_symbol *resolver;

		if (!entries[i].name && (resolver = symbol_table_find(table, entries[i].resolver)))
			entries[i].name = resolver->name;
	}
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *name = NULL;

		if (!entries[i].name)
			continue;
		name = xasprintf("%.4096s" PLT_SUFFIX, entries[i].name);
		*ARRAY_PUSH(table->symbols, table->count) = (struct elf_symbol){
			.name = strmap_add(&table->plt_names, name, strlen(name))->key,
			.address = entries[i].address,
			.size = entries[i].size,
			.binding = STB_GLOBAL, /* to outrank the NAME$plt of mold */
		};
	}
}

void symbol_table_load(struct symbol_table *table, struct elf_file *file, struct elf_file *debug)
{
	add_functions(table, debug);
	add_functions(table, file);
	sort_and_thin(table);
	fill_in_sizes(table, file);
	add_plt_entries(table, file);
	sort_and_thin(table);
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->symbols);
	strmap_free(&table->plt_names, NULL);
	*table = (struct symbol_table){};
}

const struct elf_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;
	const struct elf_symbol *symbol;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	symbol = &table->symbols[low - 1];
	return address - symbol->address < symbol->size ? symbol : NULL;
}
