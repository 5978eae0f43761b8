/* SPDX-License-Identifier: MIT */
/* libdw is loaded at its first use: most runs read no DWARF. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/lazy.h"

#define DW(function) LAZY("libdw.so.1", function)

/* Forged entries could nest, or refer to each other, without end. */
#define MAX_DIE_NESTING 128
#define MAX_DIE_LINKS 16

/* The string in an attribute of this very DIE, or NULL. */
static inline const char *die_text(Dwarf_Die *die, unsigned int attribute_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Attribute *present = DW(dwarf_attr)(die, attribute_name, &attribute);

	return DW(dwarf_formstring)(present);
}

/* Not just dwarf_formref_die(): libdw 0.188 follows DW_FORM_ref_sup4 into the wrong file. */
static inline bool die_follow(Dwarf_Attribute *link, Dwarf_Die *die)
{
	uint32_t offset;

	if (link->form != DW_FORM_ref_sup4)
		return DW(dwarf_formref_die)(link, die);
	memcpy(&offset, link->valp, sizeof(offset));
	return DW(dwarf_offdie)(DW(dwarf_getalt)(DW(dwarf_cu_getdwarf)(link->cu)), offset, die);
}

/* Moves to the entry that this one is an instance or the definition of, if there is one. */
static inline bool die_go_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;

	return (DW(dwarf_attr)(die, DW_AT_abstract_origin, &link) ||
		DW(dwarf_attr)(die, DW_AT_specification, &link)) &&
	       die_follow(&link, die);
}
