// SPDX-License-Identifier: MIT
#include "types/dwarf_types.h"

#include "base/mem.h"
#include "types/dwarf_entry.h"

#define UNKNOWN UINT64_MAX

static const struct tag {
	int tag;
	enum type_kind kind;
	const char *qualifier;
} tags[] = {
	{ DW_TAG_base_type, TYPE_INTEGER },
	{ DW_TAG_typedef, TYPE_TYPEDEF },
	{ DW_TAG_pointer_type, TYPE_POINTER },
	{ DW_TAG_structure_type, TYPE_STRUCT },
	{ DW_TAG_class_type, TYPE_STRUCT },
	{ DW_TAG_union_type, TYPE_UNION },
	{ DW_TAG_enumeration_type, TYPE_ENUM },
	{ DW_TAG_array_type, TYPE_ARRAY },
	{ DW_TAG_subroutine_type, TYPE_FUNCTION },
	{ DW_TAG_reference_type, TYPE_REFERENCE },
	{ DW_TAG_rvalue_reference_type, TYPE_REFERENCE },
	{ DW_TAG_const_type, TYPE_QUALIFIER, "const" },
	{ DW_TAG_volatile_type, TYPE_QUALIFIER },
	{ DW_TAG_restrict_type, TYPE_QUALIFIER },
	{ DW_TAG_atomic_type, TYPE_QUALIFIER },
	{ 0, TYPE_OTHER },
};

static const struct tag *find_tag(int tag)
{
	const struct tag *row = tags;

	while (row->tag && row->tag != tag)
		row++;
	return row;
}

enum type_kind dwarf_kind_of_tag(int tag)
{
	return find_tag(tag)->kind;
}

static Dwarf_Die die_of(struct type_id id)
{
	return (Dwarf_Die){ .addr = id.entry, .cu = id.unit };
}

static void describe_base(Dwarf_Die *die, struct type *type)
{
	switch (die_number(die, DW_AT_encoding, 0)) {
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		type->is_signed = true;
		break;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_boolean:
	case DW_ATE_UTF:
		break;
	case DW_ATE_float:
		type->kind = TYPE_FLOAT;
		break;
	default:
		type->kind = TYPE_OTHER;
	}
	/* As with gcc's scalar_storage_order. */
	if (die_number(die, DW_AT_endianity, 0) == DW_END_big)
		type->kind = TYPE_OTHER;
}

static bool is_signed_enum(struct type_id underlying)
{
	for (int depth = 0; underlying.entry && depth < MAX_TYPE_DEPTH; depth++) {
		Dwarf_Die die = die_of(underlying);
		uint64_t encoding = die_number(&die, DW_AT_encoding, 0);

		if (encoding)
			return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
		underlying = die_type(&die);
	}
	return true;
}

/* One entry has all the dimensions of an array; the id's number says how many are behind it. */
static void describe_array(Dwarf_Die *die, struct type *type)
{
	uint32_t dimension = 0;
	Dwarf_Die range;

	FOR_EACH_CHILD(range, die)
	{
		if (dimension == type->id.number)
			type->count =
				die_number(&range, DW_AT_count,
					   die_number(&range, DW_AT_upper_bound, UNKNOWN) + 1);
		if (dimension++ > type->id.number) {
			type->target = type->id;
			type->target.number++;
			break;
		}
	}
	if (die_has(die, DW_AT_GNU_vector))
		type->kind = TYPE_OTHER;
}

/* clang says how a class is passed. With gcc, any that has code or a base is in doubt. */
static void describe_class(Dwarf_Die *die, struct type *type)
{
	uint64_t passing = die_number(die, DW_AT_calling_convention, 0);
	Dwarf_Die child;

	type->may_copy_itself = passing == DW_CC_pass_by_reference;
	FOR_EACH_CHILD(child, die)
	{
		int tag = DW(dwarf_tag)(&child);

		type->may_copy_itself |=
			!passing && (tag == DW_TAG_subprogram || tag == DW_TAG_inheritance);
		type->is_overaligned |= die_number(&child, DW_AT_alignment, 0) > sizeof(uint64_t);
	}
}

struct type dwarf_describe_type(UNUSED struct types *types, struct type_id id)
{
	struct type type = { .id = id, .kind = id.number ? TYPE_OTHER : TYPE_VOID };
	Dwarf_Die die = die_of(id), defined;
	Dwarf_Attribute signature;
	const struct tag *tag;

	if (!id.entry)
		return type;
	/* With -fdebug-types-section, the definition has a unit of its own. */
	if (DW(dwarf_attr)(&die, DW_AT_signature, &signature) && die_follow(&signature, &defined)) {
		die = defined;
		type.id = die_as_type(&die);
	}
	tag = find_tag(DW(dwarf_tag)(&die));
	type.kind = tag->kind;
	type.name = tag->qualifier ?: die_name(&die);
	type.target = die_type(&die);
	type.size = die_number(&die, DW_AT_byte_size, 0);
	type.is_declaration = die_has(&die, DW_AT_declaration);
	type.is_overaligned = die_number(&die, DW_AT_alignment, 0) > sizeof(uint64_t);
	if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE)
		type.size = sizeof(void *);
	else if (type.kind == TYPE_INTEGER)
		describe_base(&die, &type);
	else if (type.kind == TYPE_ENUM)
		type.is_signed = is_signed_enum(type.id);
	else if (type.kind == TYPE_ARRAY)
		describe_array(&die, &type);
	else if (type_has_members(&type))
		describe_class(&die, &type);
	return type;
}

/* UNKNOWN for a virtual base, whose place is looked up at run time. */
static uint64_t byte_offset_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (!DW(dwarf_attr)(die, DW_AT_data_member_location, &attribute))
		return 0;
	if (DW(dwarf_getlocation)(&attribute, &operations, &count) || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return UNKNOWN;
	return operations->number;
}

static bool describe_member(struct types *types, Dwarf_Die *die, struct member *member)
{
	uint64_t offset = byte_offset_of(die), unit;
	Dwarf_Attribute attribute;
	Dwarf_Word from_top;

	member->type = die_type(die);
	member->bits = MIN(die_number(die, DW_AT_bit_size, 0), UINT32_MAX);
	member->bit_offset = die_number(die, DW_AT_data_bit_offset, 8 * offset);
	/* The older way counts from the top bit of a unit of storage. */
	if (DW(dwarf_attr)(die, DW_AT_bit_offset, &attribute)) {
		if (DW(dwarf_formudata)(&attribute, &from_top))
			return false;
		unit = die_number(die, DW_AT_byte_size, type_resolve(types, member->type).size);
		member->bit_offset += 8 * unit - from_top - member->bits;
	}
	return offset != UNKNOWN && !die_has(die, DW_AT_declaration);
}

void dwarf_list_members(struct types *types, const struct type *type, struct members *members)
{
	Dwarf_Die die = die_of(type->id), child;

	FOR_EACH_CHILD(child, &die)
	{
		struct member member = { .name = die_name(&child) };
		int tag = DW(dwarf_tag)(&child);

		if (tag == DW_TAG_enumerator
			    ? die_constant(&child, &member.value)
			    : (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
				      describe_member(types, &child, &member))
			*ARRAY_PUSH(members->items, members->count) = member;
	}
}
