// SPDX-License-Identifier: MIT
#include <dwarf.h>

#include "base/mem.h"
#include "code/sweep.h"
#include "model/probe.h"

bool sweep_follows_epilogue(const struct sweep *sweep, const struct instruction *instruction)
{
	const size_t max_epilogue = 64;

	for (size_t i = instruction - sweep->code.items, n = 0; i-- && n < max_epilogue; n++) {
		const struct instruction *before = &sweep->code.items[i];

		if (!goes_on(before) || before->flow == FLOW_CALL || before->sp_change < 0)
			break;
		if (before->sp_change > 0 || before->loads_sp)
			return true;
	}
	return false;
}

static bool is_outlet(const struct sweep *sweep, const struct instruction *instruction)
{
	const struct region *callee;

	switch (instruction->flow) {
	case FLOW_RETURN:
		return true;
	case FLOW_JUMP:
		return instruction->target == sweep->region->start ||
		       !region_holds(sweep->region, instruction->target);
	case FLOW_CALL:
		callee = code_map_find(sweep->map, instruction->target);
		return callee && !callee->is_plt && instruction->target != callee->start;
	default:
		return false;
	}
}

static void add_outlets(struct sweep *sweep)
{
	for (const struct instruction *at = sweep->code.items;
	     at < sweep->code.items + sweep->code.count; at++)
		if (is_outlet(sweep, at))
			*ARRAY_PUSH(sweep->outlets, sweep->nr_outlets) = (struct outlet){
				.kind = at->flow == FLOW_RETURN ? OUTLET_RETURN
					: at->flow == FLOW_JUMP ? OUTLET_JUMP
								: OUTLET_CALL,
				.taken_if = at->taken_if,
				.address = at->address,
				.target = at->target,
				.follows_epilogue = sweep_follows_epilogue(sweep, at),
			};
}

static enum doubt doubt_instruction(const struct sweep *sweep, const struct instruction *at)
{
	bool stays = region_holds(sweep->region, at->target) && at->target != sweep->region->start;

	switch (at->flow) {
	case FLOW_UNKNOWN:
		return DOUBT_UNDECODED;
	case FLOW_JUMP:
		return stays && !routine_find(&sweep->code, at->target) ? DOUBT_UNDECODED
									: NO_DOUBT;
	case FLOW_CALL:
		/* As in a retpoline: some return in here is not the function's. */
		return stays ? DOUBT_ODD_EXIT : NO_DOUBT;
	case FLOW_RETURN:
		return at > sweep->code.items && at[-1].sets_stack_top ? DOUBT_ODD_EXIT : NO_DOUBT;
	case FLOW_ODD:
		return DOUBT_ODD_EXIT;
	default:
		return NO_DOUBT;
	}
}

/* A compiler ends a function with a call only if that does not return. */
static bool falls_through(const struct sweep *sweep)
{
	const struct instruction *last = &sweep->code.items[sweep->code.count - 1];

	while (last > sweep->code.items && last->flow == FLOW_PADDING)
		last--;
	return goes_on(last) && last->flow != FLOW_CALL;
}

/* Landing pads lie in the region that they serve, unless its table starts by saying otherwise. */
static bool has_distant_handlers(const struct sweep *sweep)
{
	uint8_t base = 0;

	if (!sweep->region->handlers)
		return false;
	elf_file_read_at(sweep->map->file, sweep->region->handlers, &base, sizeof(base));
	return base != DW_EH_PE_omit;
}

static enum doubt find_doubt(struct sweep *sweep)
{
	enum doubt doubt = NO_DOUBT;

	for (size_t i = 0; i < sweep->code.count && !doubt; i++)
		doubt = doubt_instruction(sweep, &sweep->code.items[i]);
	if (doubt)
		return doubt;
	if (!sweep_resolve_switches(sweep))
		return DOUBT_POINTER;
	if (has_distant_handlers(sweep))
		return DOUBT_EXTENT;
	return falls_through(sweep) ? DOUBT_FALLS_THROUGH : NO_DOUBT;
}

/* As the tail that an outliner has taken out of several functions is. */
static bool is_epilogue(const struct sweep *sweep)
{
	int64_t change = 0;

	for (size_t i = 0;
	     i < sweep->code.count && sweep->code.items[i].flow == FLOW_NEXT && change >= 0; i++)
		change += sweep->code.items[i].sp_change;
	return change > 0;
}

/*
 * Data among hand-written code may decode as a return, and a breakpoint would corrupt it. Compilers
 * put none there, and only they make switches and landing pads, which no direct jump leads to.
 */
static bool has_unreached(const struct sweep *sweep)
{
	bool *reached AUTO_FREE = xcalloc(sweep->code.count, sizeof(*reached));
	size_t *pending AUTO_FREE = NULL, nr_pending = 0;

	if ((sweep->has_switch || sweep->region->handlers) && !sweep->has_data)
		return false;
	for (*ARRAY_PUSH(pending, nr_pending) = 0; nr_pending;) {
		for (size_t i = pending[--nr_pending]; i < sweep->code.count && !reached[i]; i++) {
			const struct instruction *at = &sweep->code.items[i];

			reached[i] = true;
			if (at->flow == FLOW_JUMP && region_holds(sweep->region, at->target))
				*ARRAY_PUSH(pending, nr_pending) =
					routine_find(&sweep->code, at->target) - sweep->code.items;
			if (!goes_on(at))
				break;
		}
	}
	for (size_t i = 0; i < sweep->code.count; i++)
		if (!reached[i] && is_outlet(sweep, &sweep->code.items[i]))
			return true;
	return false;
}

static struct listing *summarize(struct sweep *sweep)
{
	uint64_t start = sweep->region->start, size = sweep->region->end - start;
	struct listing *listing;
	enum doubt doubt;
	uint8_t *starts;

	add_outlets(sweep);
	doubt = find_doubt(sweep);
	listing = xcalloc(1, sizeof(*listing) + sweep->nr_outlets * sizeof(struct outlet) +
				     howmany(size, 8));
	listing->doubt = doubt;
	listing->is_epilogue = is_epilogue(sweep);
	listing->has_unreached = !doubt && has_unreached(sweep);
	for (size_t i = 0; i < sweep->nr_outlets; i++)
		listing->outlets[listing->nr_outlets++] = sweep->outlets[i];
	listing->starts = starts = (uint8_t *)(listing->outlets + listing->nr_outlets);
	for (size_t i = 0; i < sweep->code.count; i++)
		setbit(starts, sweep->code.items[i].address - start);
	return listing;
}

const struct listing *listing_of(struct code_map *map, struct region *region)
{
	struct sweep sweep = { map, region };

	if (region->listing)
		return region->listing;
	if (routine_decode(&sweep.code, map->file, region->start, region->end)) {
		region->listing = summarize(&sweep);
	} else {
		region->listing = xcalloc(1, sizeof(*region->listing));
		region->listing->doubt = DOUBT_TOO_LARGE;
	}
	routine_free(&sweep.code);
	free(sweep.outlets);
	return region->listing;
}

bool starts_instruction(struct code_map *map, struct region *region, uint64_t address)
{
	const struct listing *listing = listing_of(map, region);

	return listing->starts && isset(listing->starts, address - region->start);
}
