// SPDX-License-Identifier: MIT
#include "types/dwarf_entry.h"

bool die_advance(Dwarf_Die *die)
{
	const char *before = die->addr;

	return !DW(dwarf_siblingof)(die, die) && (const char *)die->addr > before;
}

static Dwarf_Attribute *find_attribute(Dwarf_Die *die, unsigned int name,
				       Dwarf_Attribute *attribute)
{
	Dwarf_Die holder = *die;

	for (int i = 0; i < MAX_DIE_LINKS; i++) {
		if (DW(dwarf_attr)(&holder, name, attribute))
			return attribute;
		if (!die_go_to_origin(&holder))
			break;
	}
	return NULL;
}

const char *die_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_name);
}

const char *die_string(Dwarf_Die *die, unsigned int attribute_name)
{
	Dwarf_Attribute attribute, *present = find_attribute(die, attribute_name, &attribute);

	return DW(dwarf_formstring)(present);
}

uint64_t die_number(Dwarf_Die *die, unsigned int attribute_name, uint64_t otherwise)
{
	Dwarf_Attribute attribute, *present = find_attribute(die, attribute_name, &attribute);
	Dwarf_Word number;

	return DW(dwarf_formudata)(present, &number) ? otherwise : number;
}

bool die_is_set(Dwarf_Die *die, unsigned int attribute_name)
{
	Dwarf_Attribute attribute, *present = find_attribute(die, attribute_name, &attribute);
	bool flag;

	return !DW(dwarf_formflag)(present, &flag) && flag;
}

struct type_id die_type(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (!find_attribute(die, DW_AT_type, &attribute))
		return (struct type_id){ 0 };
	return die_follow(&attribute, &type) ? die_as_type(&type) : DAMAGED_TYPE;
}

bool die_constant(Dwarf_Die *die, int64_t *value)
{
	Dwarf_Attribute attribute, *present = DW(dwarf_attr)(die, DW_AT_const_value, &attribute);

	/* A negative number has a signed form, whose bits this leaves as they are. */
	return !DW(dwarf_formudata)(present, (Dwarf_Word *)value);
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;
	Dwarf_Attribute attribute;

	for (int i = 0;
	     i < MAX_DIE_LINKS && DW(dwarf_attr)(&origin, DW_AT_abstract_origin, &attribute) &&
	     die_follow(&attribute, &next);
	     i++)
		origin = next;
	return origin;
}
