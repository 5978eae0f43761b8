// SPDX-License-Identifier: MIT
#include "host/probes/inner_places.h"

#include <inttypes.h>
#include <limits.h>

#include "base/mem.h"
#include "base/number.h"
#include "code/source_line.h"
#include "parse/elf/go_table.h"
#include "parse/elf/instruction.h"
#include "parse/scanner.h"

#define NOT_AN_INSTRUCTION "is not where decoding finds the start of an instruction; see objdump -d"
#define NOT_IN_FUNCTION \
	"is in no function that has a symbol or unwind rules; give an address as nm or objdump shows it"
#define UNPROBEABLE "is an instruction that the kernel cannot safely probe; take one beside it"
#define NO_RETURN "is not the start of a function, so it has no return; use uprobe:"

/* Where the last `separator` is, if something precedes it and only a number follows; or NULL. */
static const char *before_number(const char *typed, char separator, uint64_t *number)
{
	const char *at = strrchr(typed, separator);

	return at && at > typed && at[-1] != '\\' && parse_u64(at + 1, number) ? at : NULL;
}

static bool is_address(const char *typed, uint64_t *address)
{
	return !strncmp(typed, "0x", 2) && parse_u64(typed, address);
}

bool is_inner_place(const char *typed)
{
	uint64_t number;

	return is_address(typed, &number) || before_number(typed, '+', &number) ||
	       before_number(typed, ':', &number);
}

char *function_of_place(const char *typed)
{
	uint64_t offset;
	const char *plus = before_number(typed, '+', &offset);

	return plus ? xstrndup(typed, plus - typed) : xstrdup(typed);
}

static void refuse(struct placer *placer, const char *name, const char *obstacle)
{
	placer_entry(placer, name)->obstacle = xstrdup(obstacle);
}

static void add_start(struct placer *placer, const char *name, uint64_t address)
{
	struct functions found AUTO(functions_free) = { 0 };
	const struct elf_symbol unnamed = { "", address, .type = STT_FUNC };

	function_at(placer->returns.binary->elf, &unnamed, name, placer->kind, &found);
	if (found.count)
		placer_add_function(placer, found.items);
	else
		refuse(placer, name, NOT_IN_FUNCTION);
}

static void add_instruction(struct placer *placer, const char *name, struct flow_graph *graph,
			    uint64_t address)
{
	struct probe_site site = { .address = address };

	if (placer->kind == PROBE_RETURN)
		refuse(placer, name, NO_RETURN);
	else if (!flow_graph_has_instruction(graph, address))
		refuse(placer, name, NOT_AN_INSTRUCTION);
	else if (!elf_file_offset_of(graph->file, address, PF_X, &site.offset) ||
		 !can_be_probed_within(graph->file, site.offset))
		refuse(placer, name, UNPROBEABLE);
	else
		placer_add_inner(placer, name, PLACE_INNER,
				 &(struct site_list){ xmemdup(&site, sizeof(site)), 1 });
}

/* Without a symbol, a part that was moved out of a function is told by having a frame already. */
static bool starts_function(struct code_map *map, const struct routine *routine, uint64_t address)
{
	const struct region *region = code_map_find(map, address);

	return address == routine->start && region && !region->is_named_cold &&
	       code_map_frame_at(map, address) != FRAME_SET_UP;
}

static int place_at(struct placer *placer, const char *name, uint64_t address, struct error *err)
{
	struct binary *binary = placer->returns.binary;
	struct flow_graph graph AUTO(flow_graph_free) = { binary->elf };

	if (placer_load_code(placer, true, err))
		return -1;
	graph.map = binary->code;
	if (!flow_graph_move(&graph, address))
		refuse(placer, name, NOT_IN_FUNCTION);
	else if (starts_function(binary->code, &graph.routine, address))
		add_start(placer, name, address);
	else
		add_instruction(placer, name, &graph, address);
	return 0;
}

/* The symbol of that very name if there is one, or else what the compiler has made of it. */
static int choose_function(const struct placer *placer, const struct functions *functions,
			   const struct function **chosen, struct error *err)
{
	bool has_literal = false;

	for (size_t i = 0; i < functions->count; i++)
		has_literal |= functions->items[i].is_literal;
	for (size_t n = 0; n < functions->count; n++) {
		const struct function *at = &functions->items[n];

		if (has_literal ? !at->is_literal : at->kind >= SYMBOL_PART)
			continue;
		if (*chosen)
			return fail_usage(
				err,
				"%s has %s at 0x%" PRIx64 " and %s at 0x%" PRIx64
				"; an offset needs one function, so name its symbol or give an address",
				placer->path, (*chosen)->symbol->name, (*chosen)->symbol->address,
				at->symbol->name, at->symbol->address);
		*chosen = at;
	}
	return 0;
}

static int place_at_offset(struct placer *placer, const char *typed, const char *name,
			   uint64_t offset, struct error *err)
{
	const struct elf_file *file = placer->returns.binary->elf;
	char *function_name AUTO_FREE = function_of_place(typed);
	struct name_pattern pattern AUTO(name_pattern_free) = name_pattern_for(file, function_name);
	struct functions functions AUTO(functions_free) = { 0 };
	const struct function *function = NULL;

	functions_find(file, &pattern, placer->kind, &functions);
	if (choose_function(placer, &functions, &function, err))
		return -1;
	if (!function)
		return 0;
	if (offset && offset >= function->symbol->size)
		return fail_usage(err, "%s in %s has only %" PRIu64 " bytes; give a smaller offset",
				  function->name, placer->path, function->symbol->size);
	return place_at(placer, name, function->symbol->address + offset, err);
}

static int fail_no_line(const struct placer *placer, const struct source_line *line,
			struct error *err)
{
	const struct binary *binary = placer->returns.binary;

	if (line->next_line)
		return fail_usage(err, "line %d of %s has no code in %s; the next that has is %d",
				  line->line, line->file, placer->path, line->next_line);
	if (line->has_file)
		return fail_usage(err, "%s has no code in %s from line %d on; give an earlier line",
				  line->file, placer->path, line->line);
	if (binary->debug_info || binary->elf->go)
		return fail_usage(
			err,
			"no code in %s comes from %s; give the end of its path, as it was compiled",
			placer->path, line->file);
	return fail_usage(
		err,
		"%s has no debug information, which a line needs; build it with -g, or install its debug symbols",
		placer->path);
}

static int find_line(struct placer *placer, struct source_line *line, struct passages *copies,
		     struct error *err)
{
	struct binary *binary = placer->returns.binary;

	if (binary->elf->go)
		go_find_line(binary->elf->go, line, copies);
	if (line->has_file)
		return placer_load_code(placer, false, err);
	if (binary_load_debug_info(binary, err))
		return -1;
	if (binary->debug_info && !dwarf_find_line(binary->debug_info, line, copies))
		return fail_malformed_dwarf(binary, err);
	return placer_load_code(placer, true, err);
}

static int place_at_line(struct placer *placer, const char *name, uint64_t number,
			 struct error *err)
{
	char *file AUTO_FREE = xstrndup(name, (strrchr(name, ':') ?: name) - name);
	struct source_line line = { file, (int)MIN(number, INT_MAX) };
	struct passages copies AUTO(passages_free) = { 0 };
	size_t nr_doubts;

	if (placer->kind == PROBE_RETURN)
		return fail_usage(err, "a line has no return; use uprobe:, or name the function");
	if (!number)
		return fail_usage(err, "lines are counted from 1");
	if (find_line(placer, &line, &copies, err))
		return -1;
	if (!copies.count)
		return fail_no_line(placer, &line, err);
	nr_doubts = placer_add_passages(placer, name, PLACE_INNER, &copies);
	if (!placer_entry(placer, name)->sites.count)
		refuse(placer, name,
		       "starts in no place that can be probed; take a line beside it");
	else if (nr_doubts)
		target_files_warn(
			placer->returns.files,
			"the optimiser has blurred where %s starts in %s, as in an unrolled loop, so hits may be missing",
			name, placer->path);
	return 0;
}

int place_inner(struct placer *placer, const char *typed, struct error *err)
{
	char *name AUTO_FREE = xstrdup(typed);
	uint64_t number = 0;

	unquote(name);
	if (is_address(typed, &number))
		return place_at(placer, name, number, err);
	if (before_number(typed, '+', &number))
		return place_at_offset(placer, typed, name, number, err);
	before_number(typed, ':', &number);
	return place_at_line(placer, name, number, err);
}
