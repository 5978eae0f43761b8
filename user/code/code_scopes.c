// SPDX-License-Identifier: MIT
#include "code/code_scopes.h"

/* Templates and inlining take real programs to some 150. */
#define MAX_NESTING 1024

struct walk {
	scope_visitor *visit;
	void *context;
	bool has_methods;
	Dwarf_Off last; /* forged links to siblings could lead to the same DIEs over and over */
};

static bool may_hold_code(const struct walk *walk, int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return walk->has_methods;
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_namespace:
	case DW_TAG_module:
		return true;
	default:
		return false;
	}
}

/* 0 for a declaration, and for code that the linker has dropped. */
static uint64_t start_of(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	return DW(dwarf_ranges)(die, 0, &base, &start, &end) > 0 && start <= INT64_MAX ? start : 0;
}

/* clang lists a function's calls only if it has optimised it. */
static bool is_optimized(Dwarf_Die *function)
{
	return DW(dwarf_hasattr)(function, DW_AT_call_all_calls) ||
	       DW(dwarf_hasattr)(function, DW_AT_GNU_all_call_sites);
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, const struct code_scope *outer,
			  unsigned int depth);

static bool walk_die(struct walk *walk, Dwarf_Die *die, const struct code_scope *outer,
		     unsigned int depth)
{
	int tag = DW(dwarf_tag)(die);
	struct code_scope scope;

	if (!may_hold_code(walk, tag))
		return tag;
	if (tag == DW_TAG_subprogram)
		scope = (struct code_scope){ *die, NULL, start_of(die), is_optimized(die) };
	else if (tag == DW_TAG_inlined_subroutine && outer)
		scope = (struct code_scope){ *die, outer, outer->function, outer->is_optimized };
	else
		return walk_children(walk, die, outer, depth + 1);
	if (scope.function)
		walk->visit(walk->context, &scope);
	return walk_children(walk, die, scope.function ? &scope : NULL, depth + 1);
}

static bool walk_children(struct walk *walk, Dwarf_Die *parent, const struct code_scope *outer,
			  unsigned int depth)
{
	Dwarf_Die die;
	int result = depth < MAX_NESTING ? DW(dwarf_child)(parent, &die) : -1;

	for (; !result; result = DW(dwarf_siblingof)(&die, &die)) {
		if (DW(dwarf_dieoffset)(&die) <= walk->last)
			return false;
		walk->last = DW(dwarf_dieoffset)(&die);
		if (!walk_die(walk, &die, outer, depth))
			return false;
	}
	return result > 0;
}

bool scopes_visit(Dwarf_Die *unit, scope_visitor *visit, void *context)
{
	int language = DW(dwarf_srclang)(unit);
	bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
		    language == DW_LANG_C11;

	return walk_children(&(struct walk){ visit, context, !is_c }, unit, NULL, 0);
}

bool is_first_to_describe(struct idmap *units, Dwarf_Die *unit, const struct code_scope *scope)
{
	if (!idmap_get(units, scope->function))
		idmap_put(units, scope->function, unit);
	return idmap_get(units, scope->function) == unit;
}

bool is_made_by_gcc(Dwarf_Die *unit)
{
	return !strncmp(die_text(unit, DW_AT_producer) ?: "", "GNU ", strlen("GNU "));
}

uint64_t position_in_unit(void *unit, uint64_t address)
{
	Dwarf_Line *row = DW(dwarf_getsrc_die)(unit, address);
	int line = 0, column = 0;

	DW(dwarf_lineno)(row, &line);
	DW(dwarf_linecol)(row, &column);
	return (uint64_t)line << 32 | (uint32_t)column;
}

void passage_of_scope(struct passage *passage, Dwarf_Die *unit, const struct code_scope *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die = scope->die;

	*passage = (struct passage){ .die = die.addr,
				     .position_of = scope->is_optimized ? position_in_unit : NULL,
				     .unit = unit };
	for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(&die, at, &base, &start, &end)) > 0;)
		passage_add_stretch(passage, start, end);
}

struct line_rows line_rows_of(Dwarf_Die *unit)
{
	struct line_rows rows;

	return DW(dwarf_getsrclines)(unit, &rows.lines, &rows.count) ? (struct line_rows){ 0 }
								     : rows;
}

struct line_row line_row_at(const struct line_rows *rows, size_t index)
{
	Dwarf_Line *line = DW(dwarf_onesrcline)(rows->lines, index);
	struct line_row row = { .file = "" };
	bool is_end = true;

	DW(dwarf_lineaddr)(line, &row.address);
	DW(dwarf_lineendsequence)(line, &is_end);
	if (is_end)
		return row;
	row.file = DW(dwarf_linesrc)(line, NULL, NULL) ?: "";
	DW(dwarf_lineno)(line, &row.line);
	DW(dwarf_linecol)(line, &row.column);
	DW(dwarf_linebeginstatement)(line, &row.is_statement);
	return row;
}

static bool has_twin(const struct line_rows *rows, size_t index, int step)
{
	struct line_row row = line_row_at(rows, index);

	while ((index += step) < rows->count) {
		struct line_row other = line_row_at(rows, index);

		if (other.line != row.line || other.column != row.column ||
		    strcmp(other.file, row.file) != 0)
			return false;
		if (other.is_statement)
			return true;
	}
	return false;
}

bool line_row_is_repeated(const struct line_rows *rows, size_t index)
{
	return has_twin(rows, index, 1) || has_twin(rows, index, -1);
}
