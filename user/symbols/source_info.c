// SPDX-License-Identifier: MIT
#include "symbols/source_info.h"

#include "base/mem.h"
#include "symbols/debug_info.h"

struct source_info {
	struct debug_info *debug;
};

struct source_info *source_info_open(const struct debug_search *search,
				     const struct elf_file *binary)
{
	struct source_info info = { debug_info_open(search, binary, DEBUG_LINES) };

	return info.debug ? xmemdup(&info, sizeof(info)) : NULL;
}

void source_info_close(struct source_info *info)
{
	if (!info)
		return;
	debug_info_close(info->debug);
	free(info);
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

/* Outermost first. */
static size_t find_inlined_calls(struct debug_info *debug, uint64_t address, Dwarf_Die *calls)
{
	const Dwarf_Die *function = debug_info_function_at(debug, address);
	size_t count = 0;
	Dwarf_Die scope;

	if (!function)
		return 0;
	scope = *function;
	for (int depth = 0; depth < MAX_DIE_NESTING && enter_scope(&scope, address); depth++)
		if (DW(dwarf_tag)(&scope) == DW_TAG_inlined_subroutine && count < MAX_INLINE_DEPTH)
			calls[count++] = scope;
	return count;
}

static const char *function_name(Dwarf_Die die)
{
	const char *linked, *plain = NULL;
	int nr_links = 0;

	do {
		linked = die_text(&die, DW_AT_linkage_name)
				 ?: die_text(&die, DW_AT_MIPS_linkage_name);
		plain = plain ?: die_text(&die, DW_AT_name);
	} while (!linked && ++nr_links < MAX_DIE_LINKS && die_go_to_origin(&die));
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
	nr_calls = find_inlined_calls(info->debug, address, calls);
	places[0] = place_of_code(unit, address);
	for (size_t i = 0; i < nr_calls; i++) {
		Dwarf_Die *call = &calls[nr_calls - 1 - i];

		places[i].function = function_name(*call);
		places[i + 1] = place_of_call(unit, call);
	}
	return nr_calls + 1;
}
