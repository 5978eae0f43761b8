/* SPDX-License-Identifier: MIT */
/* libdw is loaded at its first use: most runs read no DWARF. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/lazy.h"

#define DW(function) LAZY("libdw.so.1", function)

/* The string in an attribute of this very DIE, or NULL. */
static inline const char *die_text(Dwarf_Die *die, unsigned int attribute_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Attribute *present = DW(dwarf_attr)(die, attribute_name, &attribute);

	return DW(dwarf_formstring)(present);
}
