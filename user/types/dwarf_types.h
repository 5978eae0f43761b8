/* SPDX-License-Identifier: MIT */
/* The entries of DWARF as types: two of the functions of a struct types. */
#pragma once

#include "types/types.h"

struct type dwarf_describe_type(struct types *types, struct type_id id);
void dwarf_list_members(struct types *types, const struct type *type, struct members *members);

/* TYPE_OTHER for a DW_TAG_* that is no type's. */
enum type_kind dwarf_kind_of_tag(int tag);
