// SPDX-License-Identifier: MIT
#include "types/dwarf_location.h"

#include "model/fetch.h"
#include "parse/elf/elf_loading.h"
#include "symbols/machine.h"
#include "types/convention.h"
#include "types/dwarf_entry.h"

#define MAX_LIST_ENTRIES 65536

/* Where one piece of an expression has got to. The stack is never deeper than one. */
struct evaluation {
	const struct frame_view *view;
	Dwarf_Attribute *attribute;
	struct noted_location *noted;
	struct operand top;
	uint8_t nr_loads;
	bool is_value; /* and not the address of one */
	bool has_begun;
};

struct operand operand_of_dwarf_register(uint64_t number, int64_t offset)
{
	const struct machine *machine = machine_find(HOST_MACHINE);

	return number < machine->pc ? operand_at(machine->from_dwarf[number], offset)
				    : (struct operand){ 0 };
}

static struct operand plus(struct operand operand, uint64_t amount)
{
	operand.offset = (int64_t)((uint64_t)operand.offset + amount);
	return operand;
}

static struct operand in_file(const struct frame_view *view, uint64_t address)
{
	/* A variable that the linker dropped is left at 0, or at -1. */
	if (!view->has_instruction || (int64_t)address <= 0)
		return (struct operand){ 0 };
	return operand_at(convention.instruction_pointer, (int64_t)(address - view->address));
}

/* Only a program's own thread-locals are at a distance from the thread pointer that is known. */
static struct operand in_thread(const struct elf_file *elf, uint64_t offset)
{
	if (!elf_file_is_program(elf) || !elf_file_thread_offset(elf, &offset))
		return (struct operand){ 0 };
	return operand_at(REGISTER_THREAD_POINTER, (int64_t)offset);
}

static uint64_t indexed_number(const struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute entry;
	Dwarf_Word number;

	if (DW(dwarf_getlocation_attr)(state->attribute, op, &entry) ||
	    (DW(dwarf_formaddr)(&entry, &number) && DW(dwarf_formudata)(&entry, &number)))
		return UINT64_MAX;
	return number;
}

static bool is_register(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31;
}

/* At the first instruction, a register still has the value that it had on entry. */
static struct operand entry_value(const struct evaluation *state, const Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!state->view->is_entry || DW(dwarf_getlocation_attr)(state->attribute, op, &inner) ||
	    DW(dwarf_getlocation)(&inner, &ops, &count) || count != 1 || !is_register(ops))
		return (struct operand){ 0 };
	return operand_of_dwarf_register(ops->atom - DW_OP_reg0, 0);
}

static struct operand first_operand(struct evaluation *state, const Dwarf_Op *op)
{
	struct noted_location *noted = state->noted;

	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
		state->is_value = true;
		return operand_of_dwarf_register(op->atom - DW_OP_reg0, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		noted->is_in_frame = true;
		return operand_of_dwarf_register(op->atom - DW_OP_breg0, (int64_t)op->number);
	case DW_OP_fbreg:
		noted->is_in_frame = true;
		return plus(state->view->base, op->number);
	case DW_OP_call_frame_cfa:
		return state->view->frame;
	case DW_OP_lit0 ... DW_OP_lit31:
		return fetch_constant(op->atom - DW_OP_lit0).start;
	case DW_OP_const1u ... DW_OP_consts:
		return fetch_constant((int64_t)op->number).start;
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return fetch_constant((int64_t)indexed_number(state, op)).start;
	case DW_OP_addr:
		noted->is_static = true;
		return in_file(state->view, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		noted->is_static = true;
		return in_file(state->view, indexed_number(state, op));
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(state, op);
	default:
		return (struct operand){ 0 };
	}
}

/* Returns false for an operation that a probe cannot do. */
static bool go_on(struct evaluation *state, const Dwarf_Op *op)
{
	if (state->is_value)
		return false;
	switch (op->atom) {
	case DW_OP_plus_uconst:
		state->top = plus(state->top, op->number);
		return !state->nr_loads;
	case DW_OP_deref:
		return !state->nr_loads++;
	case DW_OP_stack_value:
		return state->is_value = true;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		if (state->top.kind != OPERAND_CONSTANT || state->nr_loads)
			return false;
		state->top = in_thread(state->view->elf, state->top.offset);
		return state->noted->is_static = true;
	default:
		return false;
	}
}

static void end_piece(struct evaluation *state, uint64_t offset, uint64_t size)
{
	struct location *location = &state->noted->location;

	if (state->top.kind != OPERAND_UNAVAILABLE && location->count < MAX_PIECES)
		location->pieces[location->count++] =
			(struct piece){ offset, size, state->top,
					state->nr_loads + !state->is_value };
	*state = (struct evaluation){ state->view, state->attribute, state->noted };
}

static void evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	uint64_t offset = 0;

	for (const Dwarf_Op *op = ops; count--; op++) {
		if (op->atom == DW_OP_bit_piece)
			return;
		if (op->atom == DW_OP_piece) {
			end_piece(state, offset, op->number);
			offset += op->number;
		} else if (!state->has_begun) {
			state->has_begun = true;
			state->top = first_operand(state, op);
			if (op == ops)
				state->noted->source = state->top;
		} else if (!go_on(state, op)) {
			state->top.kind = OPERAND_UNAVAILABLE;
		}
	}
	if (!offset)
		end_piece(state, 0, WHOLE_OBJECT);
}

static void read_attribute(const struct frame_view *view, Dwarf_Attribute *attribute,
			   struct noted_location *noted)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;
	Dwarf_Op *ops;
	size_t count;

	for (int i = 0; i < MAX_LIST_ENTRIES; i++) {
		at = DW(dwarf_getlocations)(attribute, at, &base, &start, &end, &ops, &count);
		if (at <= 0)
			return;
		/* A parameter that is changed at once has its first value for no instructions. */
		if (start <= view->address &&
		    (view->address < end || (view->is_entry && start == view->address))) {
			noted->is_for_all = !start && end == (Dwarf_Addr)-1;
			evaluate(&(struct evaluation){ view, attribute, noted }, ops, count);
			return;
		}
	}
}

struct noted_location location_noted(const struct frame_view *view, Dwarf_Die *variable)
{
	struct noted_location noted = { 0 };
	Dwarf_Attribute attribute;
	int64_t constant;

	if (DW(dwarf_attr)(variable, DW_AT_location, &attribute))
		read_attribute(view, &attribute, &noted);
	else if (die_constant(variable, &constant))
		noted.location = location_of(fetch_constant(constant).start, 0);
	return noted;
}

struct operand frame_base_of(const struct frame_view *view, Dwarf_Die *function)
{
	struct noted_location noted = { 0 };
	Dwarf_Attribute attribute;

	if (DW(dwarf_attr)(function, DW_AT_frame_base, &attribute))
		read_attribute(view, &attribute, &noted);
	if (noted.location.count != 1 || noted.location.pieces->nr_loads > 1)
		return (struct operand){ 0 };
	return noted.location.pieces->start;
}
