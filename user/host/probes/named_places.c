// SPDX-License-Identifier: MIT
#include "host/probes/named_places.h"

#include "base/mem.h"
#include "code/dwarf_calls.h"
#include "code/forwarding.h"
#include "code/go_calls.h"
#include "code/merging.h"
#include "code/rounds.h"

#define ONLY_INLINED \
	"is inlined wherever it is called, and inlined copies have no return; use uprobe:"
#define NO_SITES \
	"is inlined wherever it is called, and in no place that can be probed; probe its callers"

#define KEEP_APART "build it with -fno-ipa-icf and without --icf"

struct search {
	struct placer *placer;
	struct binary *binary;
	struct name_pattern pattern;
	struct functions functions;
	struct passages copies;
	struct debug_info *info; /* if it has been searched */
	struct strmap unwrapped; /* the names of the Go functions that are no wrappers */
	bool has_hidden_heads;
};

static void search_free(struct search *search)
{
	name_pattern_free(&search->pattern);
	functions_free(&search->functions);
	passages_free(&search->copies);
	strmap_free(&search->unwrapped, NULL);
}

#define WARN(search, format, ...)                                              \
	target_files_warn((search)->placer->returns.files, "%s in %s " format, \
			  (search)->pattern.text, (search)->placer->path, ##__VA_ARGS__)

static bool is_go_wrapper(const struct search *search, const struct function *function)
{
	const struct go_table *table = search->binary->elf->go;
	struct go_function in_table;

	return table && go_table_find(table, function->symbol->address, &in_table) &&
	       in_table.is_wrapper;
}

/* A wrapper that has the name of the function it leads to would count a call twice. */
static void find_go_copies(struct search *search)
{
	const struct go_table *table = search->binary->elf->go;
	const struct name_pattern *pattern = &search->pattern;

	for (size_t i = 0; i < search->functions.count; i++) {
		const struct function *function = &search->functions.items[i];

		if (!is_go_wrapper(search, function))
			strmap_add(&search->unwrapped, function->name, strlen(function->name));
	}
	if (pattern->is_glob)
		return;
	go_find_calls(table, pattern, false, &search->copies);
	if (search->copies.count)
		strmap_add(&search->unwrapped, pattern->text, strlen(pattern->text));
	else if (!search->unwrapped.count)
		go_find_calls(table, pattern, true, &search->copies);
}

static int find_dwarf_copies(struct search *search, struct error *err)
{
	struct binary *binary = search->binary;
	int failed = binary_load_debug_info(binary, err);

	search->info = binary->debug_info;
	if (search->info &&
	    !dwarf_find_calls(search->info, &search->pattern, &search->functions, &search->copies))
		failed = fail_malformed_dwarf(binary, err);
	if (failed)
		return error_append(err, "; to probe only the symbol, write %s+0",
				    search->pattern.text);
	if (binary->problem.len)
		WARN(search, "may have inlined calls that are missing: %s",
		     buf_string(&binary->problem));
	return 0;
}

static int find_copies(struct search *search, struct error *err)
{
	if (search->pattern.is_go && search->binary->elf->go) {
		find_go_copies(search);
		return 0;
	}
	if (search->pattern.is_go && search->functions.count)
		WARN(search,
		     "may count a call more than once: its table is damaged, or from a Go before " OLDEST_GO);
	if (search->pattern.is_go || !name_pattern_is_of_source(&search->pattern))
		return 0;
	return find_dwarf_copies(search, err);
}

static bool is_part(const struct function *function)
{
	return function->kind == SYMBOL_PART && !function->is_literal;
}

/* Most probes of a function's entry are placed without decoding anything. */
static int load_code(struct search *search, struct error *err)
{
	bool is_go = search->pattern.is_go && search->binary->elf->go;
	bool needs_map = !is_go && search->copies.count, decodes = search->copies.count;

	for (size_t i = 0; i < search->functions.count; i++) {
		struct function *function = &search->functions.items[i];
		const struct go_table *table = search->binary->elf->go;
		struct go_function ignored;
		bool is_in_table =
			table && go_table_find(table, function->symbol->address, &ignored);

		function->may_loop = search->placer->kind == PROBE_FUNCTION &&
				     !search->pattern.is_glob &&
				     may_loop_to_start(search->binary->elf, function->symbol);
		needs_map |=
			is_part(function) || (search->placer->kind == PROBE_RETURN && !is_in_table);
		decodes |= is_in_table || function->may_loop ||
			   (!function->is_literal && search->functions.count > 1);
	}
	return needs_map || decodes ? placer_load_code(search->placer, needs_map, err) : 0;
}

static bool begins_calls(const struct search *search, const struct function *function)
{
	if (is_go_wrapper(search, function))
		return !strmap_find(&search->unwrapped, function->name, strlen(function->name));
	if (function->is_literal)
		return true;
	/* With DWARF, the variant that it runs is seen even where it is inlined. */
	if (is_deleting_destructor(function->symbol->name) && search->info &&
	    debug_info_unit_at(search->info, function->symbol->address))
		return false;
	return function->kind < SYMBOL_PART &&
	       !forwards_to_variant(search->binary->elf, function, &search->functions);
}

static void add_heads_of(struct search *search, const struct function *part)
{
	struct site_list sites = { 0 };

	if (find_hidden_heads(search->binary->code, search->info, part, &search->functions,
			      &sites) ||
	    !search->info)
		search->has_hidden_heads = true;
	if (search->placer->kind == PROBE_RETURN)
		sites.count = 0;
	placer_add_inner(search->placer, part->name, PLACE_INLINED, &sites);
}

static void add_functions(struct search *search)
{
	for (size_t i = 0; i < search->functions.count; i++) {
		const struct function *function = &search->functions.items[i];

		if (is_part(function))
			add_heads_of(search, function);
		else if (begins_calls(search, function))
			placer_add_function(search->placer, function);
	}
	if (search->has_hidden_heads)
		WARN(search,
		     "was split by the compiler, and its start may be inlined in its callers, so calls may be missing; %s",
		     search->pattern.is_glob ? "name it without a glob"
					     : "debug information would tell");
}

static void add_copies(struct search *search)
{
	struct placer *placer = search->placer;
	const char *name = search->pattern.text;
	size_t count = search->copies.count, nr_doubts = 0;
	struct placement *placement;

	if (!count && (!search->has_hidden_heads || search->pattern.is_glob))
		return;
	if (placer->kind != PROBE_RETURN)
		nr_doubts = placer_add_passages(placer, name, PLACE_INLINED, &search->copies);
	placement = placer_entry(placer, name);
	if (!placement->sites.count && !placement->obstacle)
		placement->obstacle =
			xstrdup(placer->kind == PROBE_RETURN ? ONLY_INLINED : NO_SITES);
	else if (placer->kind == PROBE_RETURN && count)
		WARN(search,
		     "is also inlined in %zu place%s; inlined copies have no return, so those calls are left out",
		     count, count == 1 ? "" : "s");
	else if (nr_doubts)
		WARN(search,
		     "is inlined where the optimiser has blurred the start of each call, as in an unrolled loop, so calls may be missing");
}

static void warn_of_merging(struct search *search)
{
	struct merge_signs signs;

	if (search->pattern.is_go || !name_pattern_is_of_source(&search->pattern))
		return;
	signs = find_merge_signs(search->binary->elf, search->info, &search->pattern,
				 &search->functions);
	if (signs.twin)
		WARN(search,
		     "seems to share its code with %s, whose calls would count too; " KEEP_APART,
		     signs.twin);
	if (signs.has_stub)
		WARN(search,
		     "was merged with a function of the same code, so calls may be missing; " KEEP_APART);
	free(signs.twin);
}

int place_by_name(struct placer *placer, const char *typed, struct error *err)
{
	struct binary *binary = placer->returns.binary;
	struct search search AUTO(search_free) = { placer, binary,
						   name_pattern_for(binary->elf, typed) };

	functions_find(binary->elf, &search.pattern, placer->kind, &search.functions);
	if (find_copies(&search, err) || load_code(&search, err))
		return -1;
	add_functions(&search);
	add_copies(&search);
	warn_of_merging(&search);
	return 0;
}
