// SPDX-License-Identifier: MIT
#include "symbols/debug_info.h"

#include "base/mem.h"
#include "symbols/range_map.h"
#include "symbols/split_units.h"

struct own_dwarf {
	struct buf copy;
	Elf *elf;
	Dwarf *dwarf;
};

struct unit {
	Dwarf_Die root;
	bool is_skeleton; /* and its split unit has not been sought */
	/* Its functions, once one has been asked for. */
	struct range_map by_address; /* each value is one of `functions` */
	Dwarf_Die **functions;
	size_t nr_functions;
	Dwarf_Off indexed_to; /* the offset of the last DIE visited */
};

struct debug_info {
	struct own_dwarf main;
	struct own_dwarf shared;
	struct split_units split;
	struct unit *units;
	size_t nr_units;
	struct range_map by_address; /* each value is one of `units` */
};

static int own_dwarf_open(struct own_dwarf *own, const struct debug_search *search,
			  const struct elf_file *file, unsigned int sections)
{
	struct error err;

	if (dwarf_copy(&own->copy, file, sections, false, &err)) {
		debug_search_complain(search, "%s", err.text);
		return -1;
	}
	own->elf = elf_memory(own->copy.data, own->copy.len);
	own->dwarf = DW(dwarf_begin_elf)(own->elf, DWARF_C_READ, NULL);
	if (!own->dwarf)
		debug_search_complain(search, "%s", DW(dwarf_errmsg)(-1));
	return own->dwarf ? 0 : -1;
}

static void own_dwarf_close(struct own_dwarf *own)
{
	if (own->dwarf)
		DW(dwarf_end)(own->dwarf);
	elf_end(own->elf);
	buf_free(&own->copy);
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(&unit->root, at, &base, &start, &end)) > 0;)
		if (start)
			range_map_put(&info->by_address, (struct range){ start, end, 0, unit });
}

/* Not from .debug_aranges, which clang omits. */
static void list_units(struct debug_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;
	uint8_t type;

	while (!DW(dwarf_get_units)(info->main.dwarf, unit, &unit, NULL, &type, &root, NULL))
		if (root.addr)
			*ARRAY_PUSH(info->units, info->nr_units) =
				(struct unit){ root, type == DW_UT_skeleton };
	for (size_t i = 0; i < info->nr_units; i++)
		index_unit(info, &info->units[i]);
}

/* Without the shared file there are still lines, and the names that are not in it. */
static void attach_shared(struct debug_info *info, const struct elf_file *file, const char *path)
{
	const struct debug_search *search = info->split.search;
	AUTO(held_elf_close) struct held_elf shared = debug_file_find_shared(search, file, path);

	if (shared.file &&
	    !own_dwarf_open(&info->shared, search, shared.file, info->split.sections))
		DW(dwarf_setalt)(info->main.dwarf, info->shared.dwarf);
}

static bool has_section(const struct elf_file *file, void *section)
{
	return dwarf_section_exists(file, *(enum dwarf_section *)section, false);
}

struct debug_info *debug_info_open(const struct debug_search *search, const struct elf_file *binary,
				   unsigned int sections)
{
	enum dwarf_section needed = sections == DEBUG_FRAMES ? DWARF_FRAME : DWARF_INFO;
	AUTO(held_elf_close) struct held_elf separate = {};
	const struct elf_file *file = binary;
	struct debug_info *info;

	if (!has_section(binary, &needed)) {
		separate = debug_file_find(search, binary,
					   &(struct file_test){ has_section, &needed });
		file = separate.file;
	}
	if (!file)
		return NULL;
	info = xcalloc(1, sizeof(*info));
	split_units_init(&info->split, search, separate.path ?: search->path, sections);
	if (own_dwarf_open(&info->main, search, file, sections)) {
		debug_info_close(info);
		return NULL;
	}
	if (needed == DWARF_INFO) {
		attach_shared(info, file, info->split.debug_path);
		list_units(info);
	}
	return info;
}

static void unit_free(struct unit *unit)
{
	for (size_t i = 0; i < unit->nr_functions; i++)
		free(unit->functions[i]);
	free(unit->functions);
	range_map_free(&unit->by_address);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	range_map_free(&info->by_address);
	for (size_t i = 0; i < info->nr_units; i++)
		unit_free(&info->units[i]);
	free(info->units);
	own_dwarf_close(&info->main);
	own_dwarf_close(&info->shared);
	split_units_free(&info->split);
	free(info);
}

Dwarf *debug_info_dwarf(const struct debug_info *info)
{
	return info->main.dwarf;
}

size_t debug_info_nr_units(const struct debug_info *info)
{
	return info->nr_units;
}

static Dwarf_Die *root_of(struct debug_info *info, struct unit *unit)
{
	if (unit->is_skeleton)
		split_units_load(&info->split, &info->main.copy, &unit->root);
	unit->is_skeleton = false;
	return &unit->root;
}

Dwarf_Die *debug_info_unit(struct debug_info *info, size_t index)
{
	return root_of(info, &info->units[index]);
}

Dwarf_Die *debug_info_unit_at(struct debug_info *info, uint64_t linked_address)
{
	const struct range *range = range_map_find(&info->by_address, linked_address);

	return range ? root_of(info, range->value) : NULL;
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

	if (depth > MAX_DIE_NESTING || DW(dwarf_child)(parent, &die))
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

const Dwarf_Die *debug_info_function_at(struct debug_info *info, uint64_t linked_address)
{
	Dwarf_Die *root = debug_info_unit_at(info, linked_address);
	const struct range *function;
	struct unit *unit;

	if (!root)
		return NULL;
	unit = container_of(root, struct unit, root);
	if (!unit->indexed_to)
		index_functions(unit, root, 0);
	function = range_map_find(&unit->by_address, linked_address);
	return function ? function->value : NULL;
}
