/* SPDX-License-Identifier: MIT */
/*
 * A binary's DWARF, ready to read: from the binary or its debug file, decompressed, with what dwz
 * has moved out and with its split units. Take units only from here. Asked for them, libdw would
 * open any path that the file names.
 */
#pragma once

#include "symbols/debug_file.h"
#include "symbols/dwarf_copy.h"
#include "symbols/libdw.h"

struct debug_info;

/*
 * `sections` is DEBUG_ALL, DEBUG_LINES or DEBUG_FRAMES. NULL if there is no such DWARF; if there
 * is some that cannot be used, the search is given the reason. The search must outlive the result.
 */
struct debug_info *debug_info_open(const struct debug_search *search, const struct elf_file *binary,
				   unsigned int sections);
void debug_info_close(struct debug_info *info); /* accepts NULL */

Dwarf *debug_info_dwarf(const struct debug_info *info);

/*
 * The root of a unit, which lasts as long as `info`. A split unit is loaded by this; if its file is
 * missing, the root has lines but no children.
 */
size_t debug_info_nr_units(const struct debug_info *info);
Dwarf_Die *debug_info_unit(struct debug_info *info, size_t index);
Dwarf_Die *debug_info_unit_at(struct debug_info *info, uint64_t linked_address); /* or NULL */

/* The compiled function that has this address, not one that was inlined there; or NULL. */
const Dwarf_Die *debug_info_function_at(struct debug_info *info, uint64_t linked_address);
