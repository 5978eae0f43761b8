// SPDX-License-Identifier: MIT
#include "code/forwarding.h"

#include "base/mem.h"
#include "code/routine.h"
#include "parse/elf/instruction.h"

static bool goes_to(const struct instruction *at, const struct function *function)
{
	return (at->flow == FLOW_CALL || at->flow == FLOW_JUMP) &&
	       at->target == function->symbol->address;
}

bool forwards_to_variant(const struct elf_file *file, const struct function *function,
			 const struct functions *all)
{
	const struct elf_symbol *symbol = function->symbol;
	struct routine routine AUTO(routine_free) = { 0 };

	for (size_t n = 0; n < all->count; n++) {
		const struct function *other = &all->items[n];

		if (!is_outer_variant(symbol->name, other->symbol->name))
			continue;
		if (!routine.count)
			routine_decode(&routine, file, symbol->address,
				       symbol->address + symbol->size);
		for (size_t i = 0; i < routine.count; i++)
			if (goes_to(&routine.items[i], other))
				return true;
	}
	return false;
}

static bool is_among(const struct functions *all, uint64_t address)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].symbol->address == address)
			return true;
	return false;
}

static void add_head(const struct elf_file *file, const struct instruction *call,
		     struct site_list *sites)
{
	bool is_branch = call->flow == FLOW_JUMP && call->taken_if != ALWAYS_TAKEN;
	struct probe_site site = { .role = is_branch ? SITE_BRANCH : SITE_HIT,
				   .address = call->address,
				   .taken_if = call->taken_if };

	if (elf_file_offset_of(file, site.address, PF_X, &site.offset) &&
	    can_be_probed(file, site.offset) && !(is_branch && call->taken_if == NOT_BY_FLAGS))
		*ARRAY_PUSH(sites->items, sites->count) = site;
}

size_t find_hidden_heads(struct code_map *map, struct debug_info *info, const struct function *part,
			 const struct functions *all, struct site_list *sites)
{
	const struct region *region = code_map_find(map, part->symbol->address);
	struct routine caller AUTO(routine_free) = { 0 };
	size_t count = 0;

	for (size_t i = 0; region && i < region->nr_inlets; i++) {
		const struct region *from = region->inlets[i].from;

		if (!from->is_delimited || is_among(all, from->start) ||
		    (info && debug_info_unit_at(info, from->start)))
			continue;
		routine_decode(&caller, map->file, from->start, from->end);
		for (size_t j = 0; j < caller.count; j++) {
			if (goes_to(&caller.items[j], part)) {
				add_head(map->file, &caller.items[j], sites);
				count++;
			}
		}
	}
	return count;
}
