// SPDX-License-Identifier: MIT
#include "code/go_calls.h"

#include "base/hashmap.h"
#include "base/mem.h"

/* Room for the check of a huge frame; and for saving and restoring every register of arguments. */
#define CHECK_SIZE 64
#define GROWTH_SIZE 512
#define MAX_INLINED_DEPTH 256

#define IN_ASSEMBLY \
	"is in a Go program, but not written in Go, so its returns cannot be followed; use uprobe:"
#define LEAVES_BY_JUMP \
	"ends by jumping to another Go function, which returns for it; probe that one, or use uprobe:"
#define UNDECODED "has code that cannot be decoded, so its returns cannot be found; use uprobe:"

bool is_compiled_go(const struct elf_file *file, uint64_t address, struct go_function *function)
{
	/* The table has any C that Go's own linker was given. Go's names are PACKAGE.NAME. */
	return go_table_find(file->go, address, function) && !function->is_assembly &&
	       strchr(function->name, '.');
}

/* Whether straight code leads from an address through one call to the function's start. */
static bool grows_stack(const struct elf_file *file, const struct go_function *function,
			uint64_t address)
{
	struct routine growth AUTO(routine_free) = { 0 };
	size_t nr_calls = 0;

	if (address < function->start || address >= function->end)
		return false;
	routine_decode(&growth, file, address, MIN(address + GROWTH_SIZE, function->end));
	for (size_t i = 0; i < growth.count && !growth.items[i].sp_change; i++) {
		const struct instruction *at = &growth.items[i];

		if (at->flow == FLOW_JUMP || !goes_on(at))
			return nr_calls == 1 && at->target == function->start;
		nr_calls += at->flow == FLOW_CALL;
	}
	return false;
}

uint64_t go_entry(const struct elf_file *file, const struct go_function *function)
{
	struct routine check AUTO(routine_free) = { 0 };
	uint64_t entry = function->start;

	routine_decode(&check, file, entry, MIN(entry + CHECK_SIZE, function->end));
	for (size_t i = 0; i < check.count; i++) {
		const struct instruction *at = &check.items[i];

		if (!goes_on(at) || at->flow == FLOW_CALL || at->sp_change || at->loads_sp)
			break;
		if (at->flow == FLOW_JUMP && grows_stack(file, function, at->target))
			entry = at->address + at->size;
	}
	return entry;
}

uint64_t go_site_for(const struct elf_file *file, const struct go_function *function,
		     uint64_t address)
{
	struct go_run run = go_runs(file->go, function, GO_PREEMPTION);

	if (address == function->start)
		address = go_entry(file, function);
	while (go_run_next(&run))
		if (address < run.end)
			return run.value == GO_RESTARTS || run.value == GO_RESTARTS_TOO
				       ? run.end - run.quantum
				       : address;
	return address;
}

/* With a frame, an indirect jump is a switch. Without one it is too, unless in a wrapper. */
static bool leaves_by_jump(const struct go_function *function, const struct instruction *at)
{
	if (at->flow == FLOW_INDIRECT_JUMP)
		return function->is_wrapper;
	return at->flow == FLOW_JUMP &&
	       (at->target < function->start || at->target >= function->end);
}

/* The table of frame sizes ends before any padding, and on arm64 takes in some constants. */
static uint64_t end_of_code(const struct go_table *table, const struct go_function *function)
{
	struct go_run run = go_runs(table, function, GO_FRAME_SIZE);

	while (go_run_next(&run))
		;
	return run.end;
}

const char *go_find_returns(const struct elf_file *file, const struct go_function *function,
			    struct site_list *sites)
{
	struct routine routine AUTO(routine_free) = { 0 };
	uint64_t entry = go_site_for(file, function, function->start), constants = UINT64_MAX;

	if (function->is_assembly || !strchr(function->name, '.'))
		return IN_ASSEMBLY;
	if (!routine_decode(&routine, file, function->start, end_of_code(file->go, function)))
		return UNDECODED;
	for (size_t i = 0; i < routine.count && routine.items[i].address < constants; i++) {
		const struct instruction *at = &routine.items[i];

		if (at->flow == FLOW_UNKNOWN || at->flow == FLOW_ODD)
			return UNDECODED;
		if (leaves_by_jump(function, at))
			return LEAVES_BY_JUMP;
		if (at->loads_constant && at->mentions > at->address)
			constants = MIN(constants, at->mentions);
		if (at->flow == FLOW_RETURN)
			*ARRAY_PUSH(sites->items, sites->count) =
				(struct probe_site){ .role = SITE_RETURN,
						     .address = at->address,
						     .to_function = (int64_t)(entry - at->address),
						     .is_own = true };
	}
	/* If it never returns, a site that reports nothing keeps it a probe like any other. */
	if (!sites->count)
		*ARRAY_PUSH(sites->items, sites->count) =
			(struct probe_site){ .role = SITE_ARRIVAL, .address = entry };
	return NULL;
}

struct inlined_call {
	bool is_sought;
	uint64_t site;
	int32_t parent;
	size_t passage; /* one more than its index, or 0 */
};

struct search {
	const struct go_table *table;
	const struct name_pattern *pattern;
	bool of_wrappers;
	struct passages *calls;
};

/* Fills the map, by index. Returns whether any is sought. */
static bool list_calls(const struct search *search, const struct go_function *function,
		       struct idmap *calls)
{
	bool has_sought = false;
	struct go_call call;

	for (struct go_run run = go_runs(search->table, function, GO_INLINED_CALL);
	     go_run_next(&run);) {
		struct inlined_call listed = { 0 };

		if (idmap_get(calls, run.value) ||
		    !go_inlined_call(search->table, function, run.value, &call))
			continue;
		listed.is_sought = call.is_wrapper == search->of_wrappers &&
				   name_pattern_matches(search->pattern, call.callee);
		listed.site = call.site;
		idmap_put(calls, run.value, xmemdup(&listed, sizeof(listed)));
		has_sought |= listed.is_sought;
	}
	return has_sought;
}

/* An instruction belongs to its own inlined call, and to all that this one is inlined in. */
static void add_run(const struct search *search, const struct idmap *calls,
		    const struct go_run *run)
{
	struct passages *found = search->calls;
	struct inlined_call *call = idmap_get(calls, run->value);

	for (int depth = 0; call && depth < MAX_INLINED_DEPTH; depth++) {
		if (call->is_sought && !call->passage) {
			ARRAY_PUSH(found->items, found->count);
			call->passage = found->count;
		}
		if (call->is_sought)
			passage_add_stretch(&found->items[call->passage - 1], run->start, run->end);
		call = idmap_get(calls, call->parent);
	}
}

static void search_function(const struct search *search, const struct go_function *function)
{
	struct go_run run = go_runs(search->table, function, GO_INLINED_CALL);
	struct idmap calls = { 0 };
	struct idmap_entry *entry;

	if (list_calls(search, function, &calls)) {
		for (size_t position = 0; (entry = idmap_next(&calls, &position));) {
			struct inlined_call *call = entry->value;

			call->parent =
				go_value_at(search->table, function, GO_INLINED_CALL, call->site);
		}
		while (go_run_next(&run))
			add_run(search, &calls, &run);
	}
	idmap_free(&calls, free);
}

void go_find_calls(const struct go_table *table, const struct name_pattern *pattern,
		   bool of_wrappers, struct passages *calls)
{
	const struct search search = { table, pattern, of_wrappers, calls };
	struct go_function function;

	for (size_t position = 0; go_table_next(table, &position, &function);)
		search_function(&search, &function);
}
