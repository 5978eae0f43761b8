// SPDX-License-Identifier: MIT
#include "code/merging.h"

#include "base/mem.h"
#include "code/code_scopes.h"

static bool is_mangled(const struct elf_symbol *symbol)
{
	return !strncmp(symbol->name, "_Z", 2) || !strncmp(symbol->name, "_R", 2);
}

/* A second name that a programmer gives is weak, reserved, or made from the first. */
static bool looks_like_alias(const struct elf_symbol *symbol, const char *name,
			     const char *other_name)
{
	return !is_mangled(symbol) && (symbol->binding == STB_WEAK || *name == '_' ||
				       strchr(symbol->name, '@') || strstr(name, other_name));
}

static char *name_if_twin(const struct elf_symbol *own, const struct elf_symbol *other)
{
	char *own_name AUTO_FREE = source_name_of(own->name, false);
	char *name AUTO_FREE = source_name_of(other->name, false);

	if (!strcmp(own_name, name) || looks_like_alias(own, own_name, name) ||
	    looks_like_alias(other, name, own_name))
		return NULL;
	return xstrdup(name);
}

/* A linker leaves both symbols, at one address. */
static char *twin_among_symbols(const struct elf_file *file, const struct name_pattern *pattern,
				const struct functions *functions)
{
	struct idmap by_address = { 0 };
	char *twin = NULL;

	for (size_t i = 0; i < functions->count; i++)
		idmap_put(&by_address, functions->items[i].symbol->address, &functions->items[i]);
	for (size_t i = 0; i < file->nr_symbols && !twin; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];
		const struct function *function = idmap_get(&by_address, symbol->address);

		if (function && symbol->type == STT_FUNC &&
		    symbol->size == function->symbol->size &&
		    !name_pattern_matches(pattern, symbol->name))
			twin = name_if_twin(function->symbol, symbol);
	}
	idmap_free(&by_address, NULL);
	return twin;
}

/* gcc describes a function that it has merged away as defined, but neither inlined nor anywhere. */
static bool has_lost_its_code(Dwarf_Die *die)
{
	static const unsigned int signs_of_others[] = { DW_AT_declaration, DW_AT_low_pc,
							DW_AT_ranges, DW_AT_inline,
							DW_AT_abstract_origin };

	for (size_t i = 0; i < ARRAY_SIZE(signs_of_others); i++)
		if (die_has(die, signs_of_others[i]))
			return false;
	return die_name(die);
}

struct entries {
	Dwarf_Die *items;
	size_t count;
};

static void entries_free(void *entries)
{
	free(((struct entries *)entries)->items);
	free(entries);
}

static void find_codeless(Dwarf_Die *parent, unsigned int depth, struct entries *codeless)
{
	Dwarf_Die child;

	FOR_EACH_CHILD(child, parent)
	{
		int tag = DW(dwarf_tag)(&child);

		if (tag == DW_TAG_subprogram && has_lost_its_code(&child))
			*ARRAY_PUSH(codeless->items, codeless->count) = child;
		else if (tag == DW_TAG_namespace && !depth)
			find_codeless(&child, depth + 1, codeless);
	}
}

/* Those of the unit that has a function. `units` keeps them. */
static const struct entries *codeless_beside(struct debug_info *info, struct idmap *units,
					     const struct function *function)
{
	static const struct entries none;
	Dwarf_Die *unit = debug_info_unit_at(info, function->symbol->address);
	struct entries *entries;

	if (!unit || !is_made_by_gcc(unit))
		return &none;
	entries = idmap_get(units, (uintptr_t)unit->addr);
	if (!entries) {
		entries = xcalloc(1, sizeof(*entries));
		find_codeless(unit, 0, entries);
		idmap_put(units, (uintptr_t)unit->addr, entries);
	}
	return entries;
}

/* To gcc, all pointers are alike. */
static uint64_t mix_type(uint64_t shape, Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Die type;
	uint64_t size = 0;

	if (DW(dwarf_attr_integrate)(die, DW_AT_type, &link) && die_follow(&link, &type) &&
	    !DW(dwarf_peel_type)(&type, &type))
		size = (uint64_t)DW(dwarf_tag)(&type) << 8 | die_number(&type, DW_AT_byte_size, 0);
	return shape * 1000003 + size + 1;
}

/* A hash of the types of a function's result, parameters and outermost variables. */
static uint64_t shape_of(Dwarf_Die function)
{
	uint64_t shape = mix_type(0, &function);
	Dwarf_Die child;

	FOR_EACH_CHILD(child, &function)
	if (DW(dwarf_tag)(&child) == DW_TAG_formal_parameter ||
	    DW(dwarf_tag)(&child) == DW_TAG_variable)
		shape = mix_type(shape, &child);
	return shape;
}

static char *twin_in_dwarf(struct debug_info *info, const struct functions *functions)
{
	struct idmap units = { 0 };
	char *twin = NULL;

	for (size_t i = 0; i < functions->count && !twin; i++) {
		const struct function *function = &functions->items[i];
		const struct entries *codeless = codeless_beside(info, &units, function);
		const Dwarf_Die *described =
			codeless->count ? debug_info_function_at(info, function->symbol->address)
					: NULL;
		Dwarf_Die own;
		uint64_t shape;

		if (!described)
			continue;
		own = *described;
		shape = shape_of(die_origin(&own));
		for (size_t j = 0; j < codeless->count && !twin; j++)
			if (shape_of(codeless->items[j]) == shape &&
			    strcmp(die_name(&codeless->items[j]), die_name(&own) ?: "") != 0)
				twin = xstrdup(die_name(&codeless->items[j]));
	}
	idmap_free(&units, entries_free);
	return twin;
}

char *find_merged_twin(const struct elf_file *file, struct debug_info *info,
		       const struct name_pattern *pattern, const struct functions *functions)
{
	return twin_among_symbols(file, pattern, functions)
		       ?: (info ? twin_in_dwarf(info, functions) : NULL);
}

static bool is_entry_of(Dwarf_Die *die, const struct function *function)
{
	return !strcmp(die_string(die, DW_AT_linkage_name) ?: die_name(die),
		       function->symbol->name);
}

bool has_merged_stub(struct debug_info *info, const struct functions *functions)
{
	struct idmap units = { 0 };
	bool is_stub = false;

	for (size_t i = 0; i < functions->count && !is_stub; i++) {
		const struct function *function = &functions->items[i];
		const struct entries *codeless = codeless_beside(info, &units, function);

		for (size_t j = 0; j < codeless->count && !is_stub; j++)
			is_stub = is_entry_of(&codeless->items[j], function) &&
				  !debug_info_function_at(info, function->symbol->address);
	}
	idmap_free(&units, entries_free);
	return is_stub;
}
