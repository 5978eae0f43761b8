// SPDX-License-Identifier: MIT
#include "host/probes/placement.h"

#include "base/mem.h"
#include "code/go_calls.h"
#include "code/rounds.h"

static void placement_free(void *item)
{
	struct placement *placement = item;

	free(placement->sites.items);
	free(placement->obstacle);
	free(placement);
}

void placer_free(struct placer *placer)
{
	return_placer_free(&placer->returns);
	strmap_free(&placer->by_name, placement_free);
}

struct placement *placer_entry(struct placer *placer, const char *name)
{
	struct strmap_entry *entry = strmap_add(&placer->by_name, name, strlen(name));

	entry->value = entry->value ?: xcalloc(1, sizeof(struct placement));
	return entry->value;
}

static char *place_in_go(struct placer *placer, const struct go_function *function,
			 struct site_list *sites)
{
	const struct elf_file *file = placer->returns.binary->elf;
	const char *obstacle = NULL;

	if (placer->kind == PROBE_RETURN)
		obstacle = go_find_returns(file, function, sites);
	else
		ARRAY_PUSH(sites->items, sites->count)->address =
			go_site_for(file, function, function->start);
	for (size_t i = 0; i < sites->count; i++)
		if (!elf_file_offset_of(file, sites->items[i].address, PF_X,
					&sites->items[i].offset))
			obstacle = "is not all in the file, which is damaged";
	return xstrdup(obstacle);
}

/* Returns NULL; or, for the caller to free, why it cannot be probed. */
static char *place_function(struct placer *placer, const struct function *function,
			    struct site_list *sites)
{
	const struct elf_file *file = placer->returns.binary->elf;
	uint64_t address = function->symbol->address;
	struct go_function in_table;
	char *obstacle = NULL;

	if (function->obstacle)
		return xstrdup(function->obstacle);
	if (file->go && go_table_find(file->go, address, &in_table) && in_table.start == address)
		return place_in_go(placer, &in_table, sites);
	if (placer->kind == PROBE_RETURN)
		obstacle = place_return_probe(&placer->returns, function, sites);
	else
		ARRAY_PUSH(sites->items, sites->count)->offset = function->offset;
	for (size_t i = 0; i < sites->count; i++)
		sites->items[i].address = address - sites->items[i].to_function;
	return obstacle;
}

static void add_site(struct placer *placer, const char *name, const struct function *function,
		     struct probe_site site)
{
	const struct elf_file *file = placer->returns.binary->elf;
	struct site_list *sites = &placer_entry(placer, name)->sites;
	struct go_function in_table;

	site.is_go = file->go && is_compiled_go(file, site.address, &in_table);
	function_set_args(file, function, placer->kind, &site);
	*ARRAY_PUSH(sites->items, sites->count) = site;
}

/* Where a loop at its very start would lead back to. */
static uint64_t head_of(const struct elf_file *file, const struct function *function)
{
	struct go_function in_table;

	return file->go && go_table_find(file->go, function->symbol->address, &in_table)
		       ? go_entry(file, &in_table)
		       : function->symbol->address;
}

void placer_add_function(struct placer *placer, const struct function *function)
{
	struct placement *placement = placer_entry(placer, function->name);
	struct site_list sites = { 0 };
	char *obstacle = place_function(placer, function, &sites);

	if (function->may_loop && !obstacle)
		skip_rounds(placer->returns.binary->elf, function->symbol,
			    head_of(placer->returns.binary->elf, function), &sites);
	for (size_t i = 0; i < sites.count && !obstacle; i++) {
		sites.items[i].place = function->kind == SYMBOL_WHOLE ? PLACE_ENTRY : PLACE_CLONE;
		add_site(placer, function->name, function, sites.items[i]);
	}
	free(sites.items);
	if (obstacle) {
		free(placement->obstacle);
		placement->obstacle = obstacle;
	}
}

void placer_add_inner(struct placer *placer, const char *name, enum site_place place,
		      struct site_list *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		sites->items[i].place = place;
		add_site(placer, name, NULL, sites->items[i]);
	}
	free(sites->items);
	*sites = (struct site_list){ 0 };
}

static void avoid_go_restarts(const struct elf_file *file, struct probe_site *site)
{
	struct go_function function;
	uint64_t distance;

	if (!file->go || !go_table_find(file->go, site->address, &function))
		return;
	distance = go_site_for(file, &function, site->address) - site->address;
	site->address += distance;
	site->offset += distance;
}

size_t placer_add_passages(struct placer *placer, const char *name, enum site_place place,
			   const struct passages *passages)
{
	const struct binary *binary = placer->returns.binary;
	struct flow_graph graph AUTO(flow_graph_free) = { binary->elf, binary->code };
	struct site_list sites = { 0 };
	size_t nr_doubts = 0;

	for (size_t i = 0; i < passages->count; i++)
		nr_doubts += !passage_find_sites(&passages->items[i], &graph, &sites);
	for (size_t i = 0; i < sites.count; i++)
		avoid_go_restarts(binary->elf, &sites.items[i]);
	placer_add_inner(placer, name, place, &sites);
	return nr_doubts;
}

int placer_load_code(struct placer *placer, bool needs_map, struct error *err)
{
	struct binary *binary = placer->returns.binary;

	if (needs_map)
		return binary_load_code(binary, err);
	return binary->elf->machine == EM_X86_64 ? x86_decoder_load(err) : 0;
}

int fail_malformed_dwarf(const struct binary *binary, struct error *err)
{
	return fail(err,
		    "cannot use the debug information of %s: it is malformed, or nested too deeply",
		    binary->file.path);
}
