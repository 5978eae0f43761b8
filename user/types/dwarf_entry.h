/* SPDX-License-Identifier: MIT */
/* Small questions about one entry of DWARF. A damaged entry has no attributes and no children. */
#pragma once

#include "symbols/libdw.h"
#include "types/types.h"

/* With no entry but a number, it is TYPE_OTHER and not void. */
#define DAMAGED_TYPE ((struct type_id){ .number = 1 })

/* Each DIE is visited once, even if forged links to siblings lead backwards. */
#define FOR_EACH_CHILD(child, parent)                                              \
	for (bool more_##child = !DW(dwarf_child)(parent, &(child)); more_##child; \
	     more_##child = die_advance(&(child)))

bool die_advance(Dwarf_Die *die);

/* These also look where the entry says that it was declared. */
const char *die_name(Dwarf_Die *die);
const char *die_string(Dwarf_Die *die, unsigned int attribute_name);
uint64_t die_number(Dwarf_Die *die, unsigned int attribute_name, uint64_t otherwise);
bool die_is_set(Dwarf_Die *die, unsigned int attribute_name);
struct type_id die_type(Dwarf_Die *die);

/* Of a DW_AT_const_value that is a number. */
bool die_constant(Dwarf_Die *die, int64_t *value);

/* The entry that this one is an instance of, through any number of copies; or itself. */
Dwarf_Die die_origin(Dwarf_Die *die);

static inline bool die_has(Dwarf_Die *die, unsigned int attribute_name)
{
	return DW(dwarf_hasattr)(die, attribute_name);
}

static inline struct type_id die_as_type(const Dwarf_Die *die)
{
	return (struct type_id){ die->addr, die->cu };
}
