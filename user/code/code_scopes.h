/* SPDX-License-Identifier: MIT */
/* The code that DWARF describes: functions, the calls inlined in them, and their lines. */
#pragma once

#include "base/hashmap.h"
#include "code/passage.h"
#include "symbols/debug_info.h"
#include "types/dwarf_entry.h"

/* A function that the linker has kept, or an inlined call. */
struct code_scope {
	Dwarf_Die die;
	const struct code_scope *outer; /* NULL for a function */
	uint64_t function;		/* where that starts */
	bool is_optimized;
};

typedef void scope_visitor(void *context, const struct code_scope *scope);

/* Outer scopes come first. Returns false if the unit is malformed. */
bool scopes_visit(Dwarf_Die *unit, scope_visitor *visit, void *context);

/*
 * Each unit that has an inline function of C++ may describe the one copy that the linker has kept.
 * `units` remembers the first for each function.
 */
bool is_first_to_describe(struct idmap *units, Dwarf_Die *unit, const struct code_scope *scope);

bool is_made_by_gcc(Dwarf_Die *unit);

/* Gives it the stretches of a scope, and what else comes from its unit. */
void passage_of_scope(struct passage *passage, Dwarf_Die *unit, const struct code_scope *scope);
uint64_t position_in_unit(void *unit, uint64_t address);

struct line_row {
	uint64_t address;
	const char *file; /* "" if it has none, and at the end of a sequence */
	int line;
	int column;
	bool is_statement;
};

/* A unit's table of lines, by address. */
struct line_rows {
	Dwarf_Lines *lines;
	size_t count;
};

struct line_rows line_rows_of(Dwarf_Die *unit);
struct line_row line_row_at(const struct line_rows *rows, size_t index);
/*
 * Whether the same line and column go on to another statement. In a macro they do, and then a row
 * does not tell where a function or a line begins.
 */
bool line_row_is_repeated(const struct line_rows *rows, size_t index);
