// SPDX-License-Identifier: MIT
#include "types/dwarf_function.h"

#include "base/mem.h"
#include "types/convention.h"
#include "types/dwarf_entry.h"
#include "types/dwarf_types.h"

/* Before version 15, clang's frame information for arm64 leaves out the epilogue. */
#define UNTOLD_EPILOGUE (HOST_MACHINE == EM_AARCH64 ? 8 : 0)

static bool is_c_family(uint64_t language)
{
	static const uint16_t languages[] = {
		DW_LANG_C89,
		DW_LANG_C,
		DW_LANG_C99,
		DW_LANG_C11,
		DW_LANG_C_plus_plus,
		DW_LANG_C_plus_plus_03,
		DW_LANG_C_plus_plus_11,
		DW_LANG_C_plus_plus_14,
		0x2a,
		0x2b,
		0x2c, /* C++17, C++20 and C17, which older headers lack */
	};

	for (size_t i = 0; i < ARRAY_SIZE(languages); i++)
		if (language == languages[i])
			return true;
	return false;
}

/* On arm64 its address is passed, and may move about even without optimisation. */
static bool is_large_struct(Dwarf_Die *parameter)
{
	struct types types = { dwarf_describe_type, dwarf_list_members };
	struct type type = type_resolve(&types, die_type(parameter));

	return type_has_members(&type) && type.size > 2 * sizeof(uint64_t) &&
	       die_has(parameter, DW_AT_location);
}

static bool has_only_fixed_places(Dwarf_Die *function)
{
	const struct frame_view view = { .address = 1 };
	Dwarf_Die child;

	FOR_EACH_CHILD(child, function)
	{
		struct noted_location noted;

		if (DW(dwarf_tag)(&child) != DW_TAG_formal_parameter)
			continue;
		noted = location_noted(&view, &child);
		if ((!noted.is_for_all || !noted.is_in_frame) && !is_large_struct(&child))
			return false;
	}
	return true;
}

/* gcc lists its options. clang describes all of a function's calls only when it optimises. */
static bool is_unoptimised(struct dwarf_function *function, const char *producer)
{
	const char *level = NULL;

	if (!function->is_by_gcc)
		return function->clang_version &&
		       !die_is_set(&function->die, DW_AT_call_all_calls) &&
		       !die_is_set(&function->die, DW_AT_GNU_all_call_sites) &&
		       has_only_fixed_places(&function->die);
	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return level ? *level == '0' : !!strstr(producer, " -");
}

/* gcc does from version 8 on, by its "views"; but not for what it has propagated at link time. */
static bool tells_first_values(const char *producer)
{
	const char *version = strchr(producer + strlen("GNU "), ' ');

	return version && strtoul(version, NULL, 10) >= 8 && !strstr(producer, "GIMPLE") &&
	       !strstr(producer, "-gno-variable-location-views");
}

void dwarf_function_study(struct dwarf_function *function)
{
	const char *producer = die_text(function->unit, DW_AT_producer) ?: "";
	const char *version = strstr(producer, "clang version ");
	Dwarf_Die origin = die_origin(&function->die), home = *function->unit;
	Dwarf_Addr base, end;

	/* The start is that of its first part, which is not always the lowest. */
	if (DW(dwarf_ranges)(&function->die, 0, &base, &function->start, &end) <= 0)
		function->start = 0;
	DW(dwarf_diecu)(&origin, &home, NULL, NULL);
	function->is_by_gcc = !strncmp(producer, "GNU ", strlen("GNU "));
	function->clang_version =
		version ? strtoul(version + strlen("clang version "), NULL, 10) : 0;
	function->is_c =
		is_c_family(die_number(&home, DW_AT_language,
				       die_number(function->unit, DW_AT_language, 0))) &&
		die_number(&function->die, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
	function->tells_first_values = function->is_by_gcc && tells_first_values(producer);
	function->is_unoptimised = is_unoptimised(function, producer);
}

static uint64_t address_of_row(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address;

	return DW(dwarf_lineaddr)(DW(dwarf_onesrcline)(lines, index), &address) ? 0 : address;
}

/* clang marks the row. For gcc it is the function's second. */
uint64_t dwarf_function_body(struct dwarf_function *function)
{
	size_t count, low = 0, high;
	Dwarf_Lines *lines;

	if (DW(dwarf_getsrclines)(function->unit, &lines, &count))
		return 0;
	for (high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (address_of_row(lines, middle) < function->start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && DW(dwarf_haspc)(&function->die, address_of_row(lines, low)) > 0;
	     low++) {
		bool is_body = address_of_row(lines, low) > function->start;

		if (!function->is_by_gcc &&
		    DW(dwarf_lineprologueend)(DW(dwarf_onesrcline)(lines, low), &is_body))
			break;
		if (is_body)
			return address_of_row(lines, low);
	}
	return 0;
}

static struct operand frame_address(struct dwarf_function *function, uint64_t address)
{
	if (address == function->start)
		return operand_at(convention.stack_pointer, convention.return_address_size);
	for (size_t i = 0; i < ARRAY_SIZE(function->frames); i++) {
		Dwarf_Frame *frame AUTO_FREE = NULL;
		Dwarf_Op *ops;
		size_t count;

		if (!DW(dwarf_cfi_addrframe)(function->frames[i], address, &frame) &&
		    !DW(dwarf_frame_cfa)(frame, &ops, &count) && count == 1 &&
		    ops->atom == DW_OP_bregx)
			return operand_of_dwarf_register(ops->number, (int64_t)ops->number2);
	}
	return (struct operand){ 0 };
}

void dwarf_function_view(struct dwarf_function *function, struct frame_view *view)
{
	view->frame = frame_address(function, view->address);
	view->base = frame_base_of(view, &function->die);
}

bool dwarf_function_has_frame(struct dwarf_function *function, uint64_t address)
{
	uint64_t body = dwarf_function_body(function);
	struct operand here, usual;

	if (!body || (address >= function->start && address < body))
		return false;
	if (function->is_by_gcc)
		return true;
	/* clang counts from a register, which the epilogue restores. */
	here = frame_address(function, address);
	usual = frame_address(function, body);
	return here.kind && here.base == usual.base && here.offset == usual.offset &&
	       DW(dwarf_haspc)(&function->die, address + UNTOLD_EPILOGUE) > 0;
}
