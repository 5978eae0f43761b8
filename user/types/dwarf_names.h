/* SPDX-License-Identifier: MIT */
/* Finds types and globals by name: in the unit that uses the name, or else in all of a file's. */
#pragma once

#include "base/hashmap.h"
#include "symbols/debug_info.h"
#include "types/types.h"

/* Start with the first member. */
struct dwarf_names {
	struct debug_info *info;
	struct strmap namesakes; /* what searches of all units have found */
};

void dwarf_names_free(struct dwarf_names *names);

/* `home` is the unit in whose source the name is used, or NULL. */
int dwarf_find_type(struct dwarf_names *names, Dwarf_Die *home, enum type_kind kind,
		    const char *name, struct type *type, struct error *err);

/* Returns as scope.find_global does. */
int dwarf_find_global(struct dwarf_names *names, Dwarf_Die *home, struct suggestions *near,
		      Dwarf_Die *global, struct error *err);
