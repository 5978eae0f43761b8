// SPDX-License-Identifier: MIT
#include "code/source_line.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "code/code_scopes.h"
#include "parse/elf/go_table.h"

static bool is_file(const struct source_line *sought, const char *path)
{
	const char *end = sought->file + (strncmp(sought->file, "./", 2) ? 0 : 2);
	size_t len = strlen(path), end_len = strlen(end);

	return len >= end_len && !strcmp(path + len - end_len, end) &&
	       (len == end_len || (*end != '/' && path[len - end_len - 1] == '/'));
}

/* For a line of the right file. */
static bool is_line(struct source_line *sought, int line)
{
	sought->has_file = true;
	if (line > sought->line && (!sought->next_line || line < sought->next_line))
		sought->next_line = line;
	return line == sought->line;
}

/* `by_scope` has one more than the index of each passage. */
static struct passage *passage_for(struct passages *copies, struct idmap *by_scope, uint64_t scope)
{
	if (!idmap_get(by_scope, scope)) {
		ARRAY_PUSH(copies->items, copies->count);
		idmap_put(by_scope, scope, (void *)copies->count);
	}
	return &copies->items[(size_t)idmap_get(by_scope, scope) - 1];
}

/* Leaves `run` at the one that holds an address, and lowers *end to where that ends. */
static int32_t go_value_until(struct go_run *run, uint64_t address, uint64_t *end)
{
	while (run->end <= address)
		if (!go_run_next(run))
			return -1;
	*end = MIN(*end, run->end);
	return run->value;
}

static void find_in_go_function(const struct go_table *table, const struct go_function *function,
				struct source_line *sought, struct passages *copies)
{
	struct go_run lines = go_runs(table, function, GO_LINE);
	struct go_run calls = go_runs(table, function, GO_INLINED_CALL);
	struct idmap by_call = { 0 };

	for (struct go_run files = go_runs(table, function, GO_FILE); go_run_next(&files);) {
		if (!is_file(sought, go_file_name(table, function, files.value) ?: ""))
			continue;
		for (uint64_t at = files.start, end; at < files.end; at = end) {
			int32_t line, call;

			end = files.end;
			line = go_value_until(&lines, at, &end);
			call = go_value_until(&calls, at, &end);
			if (is_line(sought, line))
				passage_add_stretch(passage_for(copies, &by_call, call), at, end);
		}
	}
	idmap_free(&by_call, NULL);
}

void go_find_line(const struct go_table *table, struct source_line *line, struct passages *copies)
{
	struct go_function function;

	/* A wrapper has the lines of the function that it leads to. */
	for (size_t position = 0; go_table_next(table, &position, &function);)
		if (!function.is_wrapper)
			find_in_go_function(table, &function, line, copies);
}

/* Some code of the line. */
struct piece {
	struct stretch stretch;
	int column;
	bool is_statement;
	bool is_repeated;
	uint64_t function; /* 0 if the linker has dropped it */
	const void *scope; /* the innermost */
	bool is_optimized;
};

struct search {
	struct source_line *sought;
	struct passages *copies;
	struct idmap units; /* by the start of a function: the first to have described it */

	Dwarf_Die *unit;
	bool has_file;
	bool has_inner_rows; /* that start no statement */
	struct piece
		*pieces; /* the rows, by address; and then the calls that are inlined on the line */
	size_t nr_pieces;
	size_t nr_rows;
};

static void find_pieces(struct search *search)
{
	struct line_rows rows = line_rows_of(search->unit);

	search->nr_pieces = 0;
	search->has_file = search->has_inner_rows = false;
	for (size_t i = 0; i + 1 < rows.count; i++) {
		struct line_row row = line_row_at(&rows, i);

		search->has_inner_rows |= *row.file && !row.is_statement;
		if (!is_file(search->sought, row.file))
			continue;
		search->has_file = true;
		if (is_line(search->sought, row.line))
			*ARRAY_PUSH(search->pieces, search->nr_pieces) = (struct piece){
				{ row.address, line_row_at(&rows, i + 1).address },
				row.column,
				row.is_statement,
				row.is_statement && line_row_is_repeated(&rows, i),
			};
	}
	search->nr_rows = search->nr_pieces;
}

static size_t first_piece_from(const struct search *search, uint64_t address)
{
	size_t low = 0, high = search->nr_rows;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (search->pieces[middle].stretch.start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_called_on_line(struct search *search, Dwarf_Die *call)
{
	uint64_t file = die_number(call, DW_AT_call_file, UINT64_MAX);
	Dwarf_Files *files;

	return die_number(call, DW_AT_call_line, 0) == (uint64_t)search->sought->line &&
	       !DW(dwarf_getsrcfiles)(search->unit, &files, NULL) &&
	       is_file(search->sought, DW(dwarf_filesrc)(files, file, NULL, NULL) ?: "");
}

static void give_to_scope(struct piece *piece, const struct code_scope *scope)
{
	piece->function = scope->function;
	piece->scope = scope->die.addr;
	piece->is_optimized = scope->is_optimized;
}

static void see_scope(void *context, const struct code_scope *scope)
{
	struct search *search = context;
	Dwarf_Addr base, start, end;
	Dwarf_Die die = scope->die;
	bool is_on_line = scope->outer && is_called_on_line(search, &die);

	if (!is_first_to_describe(&search->units, search->unit, scope))
		return;
	for (ptrdiff_t at = 0; (at = DW(dwarf_ranges)(&die, at, &base, &start, &end)) > 0;) {
		for (size_t i = first_piece_from(search, start);
		     i < search->nr_rows && search->pieces[i].stretch.start < end; i++)
			give_to_scope(&search->pieces[i], scope);
		if (is_on_line) {
			struct piece *call = ARRAY_PUSH(search->pieces, search->nr_pieces);

			call->stretch = (struct stretch){ start, end };
			give_to_scope(call, scope->outer);
		}
	}
}

/* When it optimises, gcc keeps a row for the start of each statement, in each copy of it. */
static bool has_marks(const struct search *search)
{
	bool has_statement = false;

	for (size_t i = 0; i < search->nr_pieces; i++) {
		if (search->pieces[i].is_repeated)
			return false;
		has_statement |= search->pieces[i].is_statement;
	}
	return has_statement && search->has_inner_rows && is_made_by_gcc(search->unit);
}

/* Those of the leftmost statement. */
static void add_marks(struct search *search, struct idmap *by_function)
{
	struct idmap columns = { 0 }; /* by function: the piece with the lowest */

	for (size_t n = 0; n < search->nr_pieces; n++) {
		struct piece *at = &search->pieces[n];
		const struct piece *lowest = idmap_get(&columns, at->function);

		if (at->is_statement && (!lowest || at->column < lowest->column))
			idmap_put(&columns, at->function, at);
	}
	for (size_t n = 0; n < search->nr_pieces; n++) {
		struct piece *at = &search->pieces[n];
		const struct piece *lowest = idmap_get(&columns, at->function);
		struct passage *copy;

		if (!at->function || !lowest)
			continue;
		copy = passage_for(search->copies, by_function, at->function);
		passage_add_stretch(copy, at->stretch.start, at->stretch.end);
		if (at->is_statement && at->column == lowest->column)
			*ARRAY_PUSH(copy->marks, copy->nr_marks) = at->stretch.start;
	}
	idmap_free(&columns, NULL);
}

/* Code that was moved out of a function, to lie before it, is seldom where a line begins. */
static void add_stretches(struct search *search, struct idmap *by_scope, bool is_before)
{
	for (size_t n = 0; n < search->nr_pieces; n++) {
		struct piece *at = &search->pieces[n];
		struct passage *copy;

		if (!at->function || (at->stretch.start < at->function) != is_before ||
		    at->stretch.start >= at->stretch.end)
			continue;
		copy = passage_for(search->copies, by_scope, (uintptr_t)at->scope);
		passage_add_stretch(copy, at->stretch.start, at->stretch.end);
		copy->position_of =
			at->is_optimized && search->has_inner_rows ? position_in_unit : NULL;
		copy->unit = search->unit;
	}
}

static bool search_unit(struct search *search)
{
	struct idmap by_scope = { 0 };

	find_pieces(search);
	if (search->has_file && !scopes_visit(search->unit, see_scope, search))
		return false;
	if (has_marks(search)) {
		add_marks(search, &by_scope);
	} else {
		add_stretches(search, &by_scope, false);
		add_stretches(search, &by_scope, true);
	}
	idmap_free(&by_scope, NULL);
	return true;
}

bool dwarf_find_line(struct debug_info *info, struct source_line *line, struct passages *copies)
{
	struct search search = { line, copies };
	bool is_sound = true;

	for (size_t i = 0; i < debug_info_nr_units(info) && is_sound; i++) {
		search.unit = debug_info_unit(info, i);
		is_sound = search_unit(&search);
	}
	free(search.pieces);
	idmap_free(&search.units, NULL);
	return is_sound;
}
