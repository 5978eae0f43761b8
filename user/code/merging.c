// SPDX-License-Identifier: MIT
#include "code/merging.h"

#include "base/mem.h"
#include "code/code_scopes.h"
#include "code/decoder.h"

#define MAX_STUB_SIZE 16

struct merging {
	const struct elf_file *file;
	struct debug_info *info;   /* or NULL */
	struct idmap sought;	   /* the symbols that were asked about, by address */
	struct idmap sought_sizes; /* the same, by size */
	struct idmap units;	   /* of struct entries, by the `addr` of a unit */
};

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

/* Those of the unit that has a function. */
static const struct entries *codeless_beside(struct merging *merging,
					     const struct elf_symbol *symbol)
{
	static const struct entries none;
	Dwarf_Die *unit = merging->info ? debug_info_unit_at(merging->info, symbol->address) : NULL;
	struct entries *entries;

	if (!unit || !is_made_by_gcc(unit))
		return &none;
	entries = idmap_get(&merging->units, (uintptr_t)unit->addr);
	if (!entries) {
		entries = xcalloc(1, sizeof(*entries));
		find_codeless(unit, 0, entries);
		idmap_put(&merging->units, (uintptr_t)unit->addr, entries);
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
	{
		int tag = DW(dwarf_tag)(&child);

		if (tag != DW_TAG_formal_parameter && tag != DW_TAG_variable)
			continue;
		shape = mix_type(shape, &child);
		/* Else every method without parameters would look like every other. */
		if (die_is_set(&child, DW_AT_artificial))
			shape += (uintptr_t)die_type(&child).entry;
	}
	return shape;
}

/* A static function leaves no symbol, so only its shape hints at where its calls went. */
static char *static_twin_of(struct merging *merging, const struct elf_symbol *symbol)
{
	const struct entries *codeless = codeless_beside(merging, symbol);
	const Dwarf_Die *described =
		codeless->count ? debug_info_function_at(merging->info, symbol->address) : NULL;
	Dwarf_Die own;
	uint64_t shape;

	if (!described)
		return NULL;
	own = *described;
	shape = shape_of(die_origin(&own));
	for (Dwarf_Die *die = codeless->items; die < codeless->items + codeless->count; die++)
		if (!die_is_set(die, DW_AT_external) && shape_of(*die) == shape &&
		    strcmp(die_name(die), die_name(&own) ?: "") != 0)
			return xstrdup(die_name(die));
	return NULL;
}

/* A function that other files may call keeps its symbol, on a jump to its twin or a copy. */
static bool is_stub(struct merging *merging, const struct elf_symbol *symbol)
{
	const struct entries *codeless = codeless_beside(merging, symbol);

	for (size_t i = 0; i < codeless->count; i++) {
		Dwarf_Die *die = &codeless->items[i];

		if (!strcmp(die_string(die, DW_AT_linkage_name) ?: die_name(die), symbol->name))
			return !debug_info_function_at(merging->info, symbol->address);
	}
	return false;
}

static bool jumps_to_sought(const struct merging *merging, const struct elf_symbol *symbol)
{
	uint8_t code[MAX_STUB_SIZE + GUESS_SIZE] = { 0 };
	bool is_x86 = merging->file->machine == EM_X86_64;
	uint64_t target;

	if (symbol->size > MAX_STUB_SIZE)
		return false;
	elf_file_read_at(merging->file, symbol->address, code, symbol->size);
	for (size_t at = 0; at < symbol->size; at += is_x86 ? 1 : sizeof(uint32_t))
		if ((is_x86 ? guess_x86 : guess_arm64)(code + at, symbol->address + at, &target) ==
			    FLOW_JUMP &&
		    idmap_get(&merging->sought, target))
			return true;
	return false;
}

static bool may_be_copy_of_sought(const struct merging *merging, const struct elf_symbol *symbol)
{
	const struct elf_symbol *own = idmap_get(&merging->sought_sizes, symbol->size);

	return own && debug_info_unit_at(merging->info, own->address) ==
			      debug_info_unit_at(merging->info, symbol->address);
}

/* A linker leaves both symbols, at one address. */
static char *twin_among_symbols(struct merging *merging, const struct name_pattern *pattern,
				bool seeks_stubs)
{
	char *twin = NULL;

	for (size_t i = 0; i < merging->file->nr_symbols && !twin; i++) {
		const struct elf_symbol *symbol = &merging->file->symbols[i];
		const struct elf_symbol *own = idmap_get(&merging->sought, symbol->address);

		if (symbol->type != STT_FUNC)
			continue;
		if (own && symbol->size == own->size &&
		    !name_pattern_matches(pattern, symbol->name))
			twin = name_if_twin(own, symbol);
		else if (!own && seeks_stubs &&
			 (jumps_to_sought(merging, symbol) ||
			  may_be_copy_of_sought(merging, symbol)) &&
			 is_stub(merging, symbol))
			twin = source_name_of(symbol->name, false);
	}
	return twin;
}

struct merge_signs find_merge_signs(const struct elf_file *file, struct debug_info *info,
				    const struct name_pattern *pattern,
				    const struct functions *functions)
{
	struct merging merging = { file, info };
	struct merge_signs signs = { 0 };
	bool has_codeless = false;

	for (size_t i = 0; i < functions->count; i++) {
		const struct elf_symbol *symbol = functions->items[i].symbol;

		idmap_put(&merging.sought, symbol->address, (void *)symbol);
		idmap_put(&merging.sought_sizes, symbol->size, (void *)symbol);
		has_codeless |= codeless_beside(&merging, symbol)->count > 0;
		signs.has_stub |= is_stub(&merging, symbol);
	}
	signs.twin = twin_among_symbols(&merging, pattern, has_codeless);
	for (size_t i = 0; i < functions->count && !signs.twin; i++)
		signs.twin = static_twin_of(&merging, functions->items[i].symbol);
	idmap_free(&merging.sought, NULL);
	idmap_free(&merging.sought_sizes, NULL);
	idmap_free(&merging.units, entries_free);
	return signs;
}
