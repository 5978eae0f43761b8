// SPDX-License-Identifier: MIT
#include "code/dwarf_calls.h"

#include <fnmatch.h>

#include "base/hashmap.h"
#include "base/mem.h"

/* One inlined copy in the unit at hand. */
struct copy {
	struct passage passage;
	Dwarf_Die die;
	uint64_t function;
	uint64_t entry;	      /* the one mark that the DIE has room for; or 0 */
	bool is_continuation; /* of a call that another copy or a symbol has begun */
	bool has_found_entry; /* among the rows */
	bool is_from_macro;   /* so that all its rows look like that of an entry */
};

struct search {
	const struct name_pattern *pattern;
	struct passages *calls;
	struct idmap functions; /* by address */
	struct idmap verdicts;	/* by the `addr` of an origin */
	struct idmap units;	/* by the start of a function: the first to have described it */

	Dwarf_Die *unit;
	bool has_marks;
	struct copy *copies;
	size_t nr_copies;
};

/* Moves to the child that is, or holds, the DIE at an offset. */
static bool descend(Dwarf_Die *die, Dwarf_Off offset)
{
	Dwarf_Die next;

	if (DW(dwarf_child)(die, die))
		return false;
	while (!DW(dwarf_siblingof)(die, &next) && DW(dwarf_dieoffset)(&next) <= offset)
		*die = next;
	return DW(dwarf_dieoffset)(die) < offset;
}

/* With the namespaces and classes around its declaration. */
static char *qualified_name(Dwarf_Die die)
{
	struct buf name = { 0 };
	Dwarf_Die scope;

	for (int i = 0; i < MAX_DIE_LINKS && die_go_to_origin(&die); i++)
		;
	DW(dwarf_diecu)(&die, &scope, NULL, NULL);
	for (int i = 0; i < MAX_DIE_NESTING && descend(&scope, DW(dwarf_dieoffset)(&die)); i++)
		if (DW(dwarf_tag)(&scope) != DW_TAG_subprogram && die_name(&scope))
			buf_printf(&name, "%s::", die_name(&scope));
	buf_str(&name, die_name(&die) ?: "");
	return buf_string(&name);
}

static const char *linkage_name(Dwarf_Die die)
{
	return die_string(&die, DW_AT_linkage_name) ?: die_string(&die, DW_AT_MIPS_linkage_name) ?: "";
}

/* gcc gives no linkage name to what is local to its file. */
static bool has_name(const struct name_pattern *pattern, Dwarf_Die die)
{
	const char *symbol = linkage_name(die);
	char *name AUTO_FREE = NULL;

	if (*symbol && name_pattern_matches(pattern, symbol))
		return true;
	if (!fnmatch("_[RZ]*", symbol, 0) || !strstr(die_name(&die) ?: "", pattern->word))
		return false;
	name = qualified_name(die);
	return name_pattern_matches(pattern, name);
}

static bool is_sought(struct search *search, Dwarf_Die die)
{
	static char yes, no;
	void *verdict;

	die_go_to_origin(&die);
	verdict = idmap_get(&search->verdicts, (uintptr_t)die.addr);
	if (!verdict) {
		verdict = has_name(search->pattern, die) ? &yes : &no;
		idmap_put(&search->verdicts, (uintptr_t)die.addr, verdict);
	}
	return verdict == &yes;
}

/*
 * gcc splits a function, and may inline the .part again. That call is at the function's own
 * name.
 */
static bool is_continuation(struct search *search, const struct code_scope *scope)
{
	Dwarf_Die die = scope->die, outer = scope->outer->die;
	uint64_t line = die_number(&die, DW_AT_call_line, 0);

	if (!is_sought(search, outer))
		return false;
	if (is_outer_variant(linkage_name(outer), linkage_name(die)))
		return !scope->outer->outer || !is_deleting_destructor(linkage_name(outer));
	return !line ||
	       (line == die_number(&die, DW_AT_decl_line, 0) &&
		die_number(&die, DW_AT_call_column, 0) == die_number(&die, DW_AT_decl_column, 0) &&
		is_made_by_gcc(search->unit));
}

/*
 * LLVM takes the parameters that are unused or constant out of a static function, and keeps its
 * name. Only newer releases say so; in all, such a parameter is left with no location.
 */
static void check_parameters(struct function *function, Dwarf_Die die)
{
	enum symbol_kind kind = SYMBOL_WHOLE;
	Dwarf_Die child;

	if (die_number(&die, DW_AT_calling_convention, 0) == DW_CC_nocall)
		kind = SYMBOL_RESHAPED;
	FOR_EACH_CHILD(child, &die)
	if (DW(dwarf_tag)(&child) == DW_TAG_formal_parameter && !die_has(&child, DW_AT_location))
		kind = MAX(kind, SYMBOL_SPECIALIZED);
	function->kind = MAX(function->kind, kind);
	function->is_literal &= !kind;
}

static void see_function(struct search *search, const struct code_scope *scope)
{
	struct function *function = idmap_get(&search->functions, scope->function);

	if (function && function->symbol->binding == STB_LOCAL &&
	    strstr(die_text(search->unit, DW_AT_producer) ?: "", "clang"))
		check_parameters(function, scope->die);
}

static void see_scope(void *context, const struct code_scope *scope)
{
	struct search *search = context;
	Dwarf_Die die = scope->die;
	struct copy *copy;

	if (!scope->outer) {
		see_function(search, scope);
		return;
	}
	search->has_marks |= die_has(&die, DW_AT_GNU_entry_view);
	if (!is_sought(search, die) || is_deleting_destructor(linkage_name(die)) ||
	    !is_first_to_describe(&search->units, search->unit, scope))
		return;
	copy = ARRAY_PUSH(search->copies, search->nr_copies);
	*copy = (struct copy){ .die = die,
			       .function = scope->function,
			       .is_continuation = is_continuation(search, scope) };
	passage_of_scope(&copy->passage, search->unit, scope);
	if (die_has(&die, DW_AT_entry_pc) && !DW(dwarf_entrypc)(&die, &copy->entry))
		*ARRAY_PUSH(copy->passage.marks, copy->passage.nr_marks) = copy->entry;
}

static bool is_row_of_entry(const struct copy *copy, const struct line_row *row)
{
	Dwarf_Die die = copy->die;

	return (uint64_t)row->line == die_number(&die, DW_AT_decl_line, 0) &&
	       (uint64_t)row->column == die_number(&die, DW_AT_decl_column, 0);
}

/* The copy that has been duplicated to this row, unless the row is accounted for; or NULL. */
static struct copy *take_row(struct search *search, const struct line_row *row, bool is_first,
			     bool is_repeated)
{
	struct copy *owner = NULL;
	bool is_excluded = false;

	for (size_t n = 0; n < search->nr_copies; n++) {
		struct copy *copy = &search->copies[n];

		if ((copy->entry != row->address &&
		     !passage_touches(&copy->passage, row->address)) ||
		    !is_row_of_entry(copy, row))
			continue;
		copy->is_from_macro |= is_repeated;
		/* This row is that of the function which holds the copy. */
		if (is_first && row->address == copy->function)
			return NULL;
		if (copy->entry == row->address && !copy->has_found_entry) {
			copy->has_found_entry = true;
			return NULL;
		}
		is_excluded |= copy->is_continuation;
		owner = copy;
	}
	return is_excluded ? NULL : owner;
}

/*
 * Where gcc has duplicated a copy, by unrolling or to save a jump, the DIE gives only the first
 * entry. But the table of lines has a row for each, at the function's name.
 */
static void add_duplicate_marks(struct search *search)
{
	struct line_rows rows = line_rows_of(search->unit);
	struct idmap lines = { 0 };
	uint64_t last_address = 0;

	for (size_t i = 0; i < search->nr_copies; i++)
		idmap_put(&lines, die_number(&search->copies[i].die, DW_AT_decl_line, 0), search);
	for (size_t i = 0; i < rows.count; i++) {
		struct line_row row = line_row_at(&rows, i);
		struct copy *copy = NULL;

		if (row.is_statement && idmap_get(&lines, row.line))
			copy = take_row(search, &row, row.address != last_address,
					line_row_is_repeated(&rows, i));
		if (copy)
			*ARRAY_PUSH(copy->passage.marks, copy->passage.nr_marks) = row.address;
		last_address = *row.file ? row.address : 0;
	}
	idmap_free(&lines, NULL);
}

/* Some optimisations lose a mark. Before gcc 8, the entry of a DIE was only its lowest address. */
static void hand_over_copies(struct search *search)
{
	struct passages *calls = search->calls;

	for (size_t n = 0; n < search->nr_copies; n++) {
		struct copy *copy = &search->copies[n];

		if (!search->has_marks)
			copy->passage.nr_marks = 0;
		else if (copy->is_from_macro)
			copy->passage.nr_marks = !!copy->entry;
		if (copy->is_continuation) {
			free(copy->passage.stretches);
			free(copy->passage.marks);
		} else {
			*ARRAY_PUSH(calls->items, calls->count) = copy->passage;
		}
	}
	search->nr_copies = 0;
}

bool dwarf_find_calls(struct debug_info *info, const struct name_pattern *pattern,
		      struct functions *functions, struct passages *calls)
{
	struct search search = { pattern, calls };
	bool is_sound = true;

	for (size_t i = 0; i < functions->count; i++)
		idmap_put(&search.functions, functions->items[i].symbol->address,
			  &functions->items[i]);
	for (size_t i = 0; i < debug_info_nr_units(info) && is_sound; i++) {
		search.unit = debug_info_unit(info, i);
		search.has_marks = false;
		is_sound = scopes_visit(search.unit, see_scope, &search);
		if (search.has_marks && search.nr_copies)
			add_duplicate_marks(&search);
		hand_over_copies(&search);
	}
	free(search.copies);
	idmap_free(&search.functions, NULL);
	idmap_free(&search.verdicts, NULL);
	idmap_free(&search.units, NULL);
	return is_sound;
}
