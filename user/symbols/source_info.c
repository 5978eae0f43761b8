// SPDX-License-Identifier: MIT
#include "symbols/source_info.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "symbols/debug_info.h"
#include "symbols/range_map.h"

#define MAX_NESTING 128
#define MAX_LINKS 16

/* The functions of a unit. */
struct unit {
	struct range_map by_address; /* each value is one of `functions` */
	Dwarf_Die **functions;
	size_t nr_functions;
	Dwarf_Off indexed_to; /* the offset of the last DIE visited */
};

struct source_info {
	struct debug_info *debug;
	struct idmap units; /* by the address of the root */
};

struct source_info *source_info_open(const struct debug_search *search,
				     const struct elf_file *binary)
{
	struct source_info info = { debug_info_open(search, binary, DEBUG_LINES) };

	return info.debug ? xmemdup(&info, sizeof(info)) : NULL;
}

static void free_unit(void *pointer)
{
	struct unit *unit = pointer;

	for (size_t i = 0; i < unit->nr_functions; i++)
		free(unit->functions[i]);
	free(unit->functions);
	range_map_free(&unit->by_address);
	free(unit);
}

void source_info_close(struct source_info *info)
{
	if (!info)
		return;
	idmap_free(&info->units, free_unit);
	debug_info_close(info->debug);
	free(info);
}

static void add_function(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die *kept = NULL;

	for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(die, at, &base, &start, &end)) > 0;) {
		/* Code that the linker dropped is left at address 0. */
		if (!start)
			continue;
		if (!kept) {
			kept = xmemdup(die, sizeof(*die));
			*ARRAY_PUSH(unit->functions, unit->nr_functions) = kept;
		}
		range_map_put(&unit->by_address, (struct range){ start, end, 0, kept });
	}
}

/* Functions lie in namespaces and types, and lambdas and nested functions in other functions. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || DW(dwarf_child)(parent, &die))
		return;
	do {
		/* Forged links to siblings could lead to the same DIEs over and over. */
		if (DW(dwarf_dieoffset)(&die) <= unit->indexed_to)
			return;
		unit->indexed_to = DW(dwarf_dieoffset)(&die);
		if (DW(dwarf_tag)(&die) == DW_TAG_subprogram)
			add_function(unit, &die);
		index_functions(unit, &die, depth + 1);
	} while (!DW(dwarf_siblingof)(&die, &die));
}

/* Moves `scope` to the block or inlined call in it that has the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	if (DW(dwarf_child)(scope, scope))
		return false;
	do {
		if (DW(dwarf_haspc)(scope, address) > 0)
			return true;
	} while (!DW(dwarf_siblingof)(scope, scope));
	return false;
}

static const struct unit *indexed_unit(struct source_info *info, Dwarf_Die *root)
{
	struct unit *unit = idmap_get(&info->units, (uintptr_t)root);

	if (!unit) {
		unit = xcalloc(1, sizeof(*unit));
		idmap_put(&info->units, (uintptr_t)root, unit);
		index_functions(unit, root, 0);
	}
	return unit;
}

/* Outermost first. */
static size_t find_inlined_calls(const struct unit *unit, uint64_t address, Dwarf_Die *calls)
{
	const struct range *function = range_map_find(&unit->by_address, address);
	size_t count = 0;
	Dwarf_Die scope;

	if (!function)
		return 0;
	scope = *(Dwarf_Die *)function->value;
	for (int depth = 0; depth < MAX_NESTING && enter_scope(&scope, address); depth++)
		if (DW(dwarf_tag)(&scope) == DW_TAG_inlined_subroutine && count < MAX_INLINE_DEPTH)
			calls[count++] = scope;
	return count;
}

/* Not dwarf_attr_integrate(): libdw 0.188 follows DW_FORM_ref_sup4 into the wrong file. */
static bool go_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;
	uint32_t offset;

	if (!DW(dwarf_attr)(die, DW_AT_abstract_origin, &link) &&
	    !DW(dwarf_attr)(die, DW_AT_specification, &link))
		return false;
	if (link.form != DW_FORM_ref_sup4)
		return DW(dwarf_formref_die)(&link, die);
	memcpy(&offset, link.valp, sizeof(offset));
	return DW(dwarf_offdie)(DW(dwarf_getalt)(DW(dwarf_cu_getdwarf)(link.cu)), offset, die);
}

static const char *function_name(Dwarf_Die die)
{
	const char *linked, *plain = NULL;
	int nr_links = 0;

	do {
		linked = die_text(&die, DW_AT_linkage_name)
				 ?: die_text(&die, DW_AT_MIPS_linkage_name);
		plain = plain ?: die_text(&die, DW_AT_name);
	} while (!linked && ++nr_links < MAX_LINKS && go_to_origin(&die));
	return linked ?: plain;
}

static struct source_place place_of_code(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = DW(dwarf_getsrc_die)(unit, address);
	int number;

	if (!line || DW(dwarf_lineno)(line, &number))
		return (struct source_place){};
	return (struct source_place){ .file = DW(dwarf_linesrc)(line, NULL, NULL), .line = number };
}

static struct source_place place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (DW(dwarf_formudata)(DW(dwarf_attr)(call, DW_AT_call_file, &attribute), &file) ||
	    DW(dwarf_formudata)(DW(dwarf_attr)(call, DW_AT_call_line, &attribute), &line) ||
	    DW(dwarf_getsrcfiles)(unit, &files, NULL))
		return (struct source_place){};
	return (struct source_place){ .file = DW(dwarf_filesrc)(files, file, NULL, NULL),
				      .line = line };
}

size_t source_info_find(struct source_info *info, uint64_t address,
			struct source_place places[MAX_INLINE_DEPTH + 1])
{
	Dwarf_Die *unit = debug_info_unit_at(info->debug, address);
	Dwarf_Die calls[MAX_INLINE_DEPTH];
	size_t nr_calls;

	if (!unit) {
		places[0] = (struct source_place){};
		return 1;
	}
	nr_calls = find_inlined_calls(indexed_unit(info, unit), address, calls);
	places[0] = place_of_code(unit, address);
	for (size_t i = 0; i < nr_calls; i++) {
		Dwarf_Die *call = &calls[nr_calls - 1 - i];

		places[i].function = function_name(*call);
		places[i + 1] = place_of_call(unit, call);
	}
	return nr_calls + 1;
}
