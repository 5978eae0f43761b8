// SPDX-License-Identifier: MIT
#include "types/dwarf_call.h"

#include "base/mem.h"
#include "types/arm64_prologue.h"
#include "types/convention.h"
#include "types/dwarf_entry.h"

/* From this version on, clang marks a function whose parameters or result it has removed. */
#define CLANG_TELLS 15

static bool is_argument_register(const struct piece *piece)
{
	return piece->start.kind == OPERAND_VALUE && convention_number_of(piece->start.base) &&
	       !piece->start.offset;
}

static bool is_in_callers_frame(const struct piece *piece)
{
	return piece->start.kind == OPERAND_VALUE && piece->nr_loads &&
	       piece->start.base == convention.stack_pointer &&
	       piece->start.offset >= convention.return_address_size;
}

/* The pieces that a caller can have filled in. */
static struct location as_passed(const struct dwarf_function *function, struct frame_view view,
				 bool is_clone, Dwarf_Die *entry)
{
	struct location passed = { 0 };
	struct noted_location noted;
	bool counts_from_call;

	if (!entry->addr)
		return passed;
	noted = location_noted(&view, entry);
	/*
	 * A place that counts from a register, and not from the call, assumes the prologue has
	 * run.
	 */
	view.base.offset++;
	counts_from_call = function->is_by_gcc && noted.location.count &&
			   location_noted(&view, entry).location.pieces->start.offset !=
				   noted.location.pieces->start.offset;
	for (size_t i = 0; i < noted.location.count; i++) {
		const struct piece *piece = &noted.location.pieces[i];

		if (is_argument_register(piece) ||
		    (counts_from_call && is_in_callers_frame(piece)) ||
		    (function->tells_first_values && is_clone &&
		     piece->start.kind == OPERAND_CONSTANT))
			passed.pieces[passed.count++] = *piece;
	}
	return passed;
}

static bool is_same_piece(const struct piece *a, const struct piece *b)
{
	return a->start.kind == b->start.kind && a->start.base == b->start.base &&
	       a->start.offset == b->start.offset && a->nr_loads == b->nr_loads;
}

static bool contradicts(const struct location *noted, const struct location *usual)
{
	for (size_t i = 0; i < noted->count; i++)
		for (size_t j = 0; j < usual->count; j++)
			if (noted->pieces[i].offset == usual->pieces[j].offset &&
			    !is_same_piece(&noted->pieces[i], &usual->pieces[j]))
				return true;
	return false;
}

/* Removing parameters keeps the order of the rest. Assigning one to another does not. */
static bool are_in_order(const struct location *noted, size_t count)
{
	unsigned int last = 0;

	for (size_t parameter = 0; parameter < count; parameter++) {
		const struct location *location = &noted[parameter];
		unsigned int before = last;

		for (size_t i = 0; i < location->count; i++) {
			unsigned int number = convention_number_of(location->pieces[i].start.base);

			if (number && number <= before)
				return false;
			last = MAX(last, number);
		}
	}
	return true;
}

/*
 * Whether DWARF has it, once the frame is set up, just where the convention puts it on the
 * stack.
 */
static bool stays_on_stack(struct dwarf_function *function, struct frame_view view,
			   Dwarf_Die *entry, const struct location *usual)
{
	struct location noted;
	struct piece *piece = noted.pieces;

	if (!entry->addr || usual->count != 1 || !is_in_callers_frame(usual->pieces))
		return false;
	view.address = dwarf_function_body(function);
	dwarf_function_view(function, &view);
	noted = location_noted(&view, entry).location;
	if (noted.count != 1 || !view.frame.kind || piece->start.base != view.frame.base)
		return false;
	piece->start.base = convention.stack_pointer;
	piece->start.offset += convention.return_address_size - (uint64_t)view.frame.offset;
	return is_same_piece(piece, usual->pieces);
}

/* Whether DWARF starts from its register, as it does for a bool, or one that is at once changed. */
static bool is_made_from(const struct frame_view *view, Dwarf_Die *entry,
			 const struct location *usual)
{
	struct operand source;

	if (!entry->addr || usual->count != 1 || !is_argument_register(usual->pieces))
		return false;
	source = location_noted(view, entry).source;
	return source.kind == OPERAND_VALUE && source.base == usual->pieces->start.base;
}

/*
 * Whether the register that DWARF names may be that of a parameter which was assigned to this
 * one.
 */
static bool may_be_anothers(const struct frame_view *view, Dwarf_Die *entries,
			    const struct variables *parameters, size_t index)
{
	for (size_t i = 0; i < parameters->count; i++) {
		struct noted_location other;

		if (i == index || !entries[i].addr ||
		    parameters->items[i].type.entry != parameters->items[index].type.entry)
			continue;
		other = location_noted(view, &entries[i]);
		if (die_has(&entries[i], DW_AT_location) &&
		    !(other.source.kind == OPERAND_VALUE &&
		      convention_number_of(other.source.base)))
			return true;
	}
	return false;
}

/* gcc renames what it changes. */
bool keeps_signature(struct dwarf_function *function, bool is_clone)
{
	return function->is_c && !is_clone &&
	       (function->is_by_gcc || function->is_unoptimised ||
		function->clang_version >= CLANG_TELLS || function->is_exported);
}

/* A caller that clang has optimised passes nothing for a parameter whose value is not used. */
static struct location if_it_is_used(struct dwarf_function *function, const struct frame_view *view,
				     Dwarf_Die *entry, const struct location *noted,
				     const struct location *usual)
{
	if (contradicts(noted, usual))
		return (struct location){ 0 };
	return is_made_from(view, entry, usual) || stays_on_stack(function, *view, entry, usual)
		       ? *usual
		       : *noted;
}

/*
 * Unoptimised for arm64, clang 14 leaves a large struct that is not used out of the DWARF, and the
 * parameters after it then seem to come earlier. Its register is one that the prologue passes over.
 */
static void doubt_after_gap(struct dwarf_function *function, const struct frame_view *view,
			    Dwarf_Die *entries, struct variables *parameters)
{
	unsigned int saved =
		arm64_saved_arguments(view->elf, function->start, dwarf_function_body(function));

	for (size_t i = 0; i < parameters->count; i++) {
		struct variable *parameter = &parameters->items[i];
		struct location *location = &parameter->location;

		if (parameter->number ? parameter->number + location->count - 1 > saved
				      : !stays_on_stack(function, *view, &entries[i], location))
			location->count = 0;
	}
}

void settle_parameters(struct dwarf_function *function, const struct frame_view *view,
		       bool is_clone, Dwarf_Die *entries, struct variables *parameters)
{
	struct location *noted AUTO_FREE = xcalloc(parameters->count, sizeof(*noted));
	bool is_kept = keeps_signature(function, is_clone), agrees = true, in_order;
	bool passes_all = function->is_by_gcc || function->is_unoptimised;

	if (HOST_MACHINE == EM_AARCH64 && function->is_unoptimised && !function->is_by_gcc)
		doubt_after_gap(function, view, entries, parameters);
	for (size_t i = 0; i < parameters->count; i++) {
		noted[i] = as_passed(function, *view, is_clone, &entries[i]);
		agrees &= !contradicts(&noted[i], &parameters->items[i].location);
	}
	in_order = are_in_order(noted, parameters->count);
	for (size_t i = 0; i < parameters->count; i++) {
		struct location *location = &parameters->items[i].location;

		if (is_kept && location->count && !passes_all)
			*location = if_it_is_used(function, view, &entries[i], &noted[i], location);
		else if (is_kept && location->count && agrees)
			continue;
		/*
		 * With another convention, as in ms_abi, the caller's frame may be a place to
		 * spill.
		 */
		else if (!in_order ||
			 (!agrees && !is_clone && is_in_callers_frame(noted[i].pieces)) ||
			 (!function->tells_first_values &&
			  may_be_anothers(view, entries, parameters, i)))
			location->count = 0;
		else
			*location = noted[i];
	}
}
