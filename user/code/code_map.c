// SPDX-License-Identifier: MIT
#include "code/code_map.h"

#include <dwarf.h>

#include "base/mem.h"
#include "code/decoder.h"
#include "code/eh_frame.h"

/* A sparse file can claim any amount. A large browser has some 200 MiB. */
#define MAX_CODE_SIZE (UINT64_C(1) << 31)
#define BLOCK_SIZE 65536

/* Regions that may overlap, as the file gives them. */
struct claims {
	struct region *items;
	size_t count;
	size_t taken;
};

static bool is_cold_name(const char *name)
{
	const char *suffix = strstr(name, ".cold");

	return suffix && (!suffix[5] || suffix[5] == '.');
}

/* Of those with the same start, the unwind rules come first, and then the longest symbol. */
static int compare_claims(const void *left, const void *right)
{
	const struct region *a = left, *b = right;

	return COMPARE(a->start, b->start)
		       ?: COMPARE(a->is_named, b->is_named)
		       ?: COMPARE(b->end, a->end);
}

static struct claims read_claims(const struct elf_file *file)
{
	struct claims claims = { 0 };
	size_t nr_ranges;
	struct unwind_range *ranges AUTO_FREE = eh_frame_ranges(file, &nr_ranges);

	for (size_t i = 0; i < nr_ranges; i++)
		*ARRAY_PUSH(claims.items, claims.count) = (struct region){
			.start = ranges[i].start,
			.end = ranges[i].start + ranges[i].size,
			.handlers = ranges[i].handlers,
		};
	for (size_t i = 0; i < file->nr_symbols; i++) {
		const struct elf_symbol *symbol = &file->symbols[i];

		if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
			*ARRAY_PUSH(claims.items, claims.count) = (struct region){
				.start = symbol->address,
				.end = symbol->address + symbol->size,
				.is_named = true,
				.is_named_cold = is_cold_name(symbol->name),
				.is_named_part = strstr(symbol->name, ".part."),
			};
	}
	if (claims.count)
		qsort(claims.items, claims.count, sizeof(*claims.items), compare_claims);
	return claims;
}

/* Where the next claim starts, but no later than `limit`. */
static uint64_t next_claim(const struct claims *claims, uint64_t limit)
{
	return claims->taken < claims->count ? MIN(claims->items[claims->taken].start, limit)
					     : limit;
}

/* The region that starts at `start`, from the claims on it; or else the gap up to the next. */
static struct region take_region(struct claims *claims, uint64_t start, uint64_t limit)
{
	struct region region = { .start = start, .end = start };

	while (next_claim(claims, limit) == start) {
		const struct region *claim = &claims->items[claims->taken++];

		if (!region.is_delimited && claim->end > start && claim->end <= limit) {
			region.is_delimited = true;
			region.end = claim->end;
			region.handlers = claim->handlers;
		}
		region.is_named |= claim->is_named;
		region.is_named_cold |= claim->is_named_cold;
		region.is_named_part |= claim->is_named_part;
	}
	if (!region.is_delimited)
		region.end = next_claim(claims, limit);
	for (; next_claim(claims, limit) < region.end; claims->taken++)
		region.has_inner_entry = true;
	return region;
}

static void cut_section(struct code_map *map, const struct elf_code_section *section,
			struct claims *claims)
{
	uint64_t end = section->address + section->size;

	while (next_claim(claims, section->address) < section->address)
		claims->taken++;
	for (uint64_t start = section->address; start < end;) {
		struct region *region = ARRAY_PUSH(map->regions, map->nr_regions);

		*region = take_region(claims, start, end);
		region->is_plt =
			!strncmp(section->name, ".plt", 4) || !strcmp(section->name, ".iplt");
		start = region->end;
	}
}

static void add_inlet(struct code_map *map, struct region *from, enum flow flow, uint64_t target)
{
	struct region *to = code_map_find(map, target);
	struct inlet *last;

	if (!to || to->is_plt)
		return;
	if (flow == FLOW_CALL && target == to->start) {
		to->is_called = true;
		if (!to->is_named_part)
			return;
	}
	last = to->nr_inlets ? &to->inlets[to->nr_inlets - 1] : NULL;
	if (!last || last->from != from)
		last = ARRAY_PUSH(to->inlets, to->nr_inlets);
	last->from = from;
	last->to_middle |= target != to->start;
}

/* A block of the file's code. A guess at its last byte still reads within `bytes`. */
struct window {
	uint64_t start;
	uint64_t end; /* of the addresses that it serves */
	uint8_t bytes[BLOCK_SIZE + GUESS_SIZE];
};

static bool move_window(struct window *window, const struct elf_file *file, uint64_t address)
{
	size_t size = elf_file_read_at(file, address, window->bytes, sizeof(window->bytes));

	window->start = address;
	window->end = address + MIN(size, BLOCK_SIZE);
	return size;
}

/*
 * Only the whole file can tell whether anything else leads into a function. To decode it all would
 * take seconds, so this takes every byte for the start of an instruction; the few regions that
 * then seem to lead to a probed function are decoded later.
 */
static int find_inlets(struct code_map *map, struct error *err)
{
	bool is_x86 = map->file->machine == EM_X86_64;
	__typeof__(&guess_x86) guess = is_x86 ? guess_x86 : guess_arm64;
	struct window *window AUTO_FREE = xcalloc(1, sizeof(*window));
	uint64_t target;

	for (size_t i = 0; i < map->nr_regions; i++) {
		struct region *from = &map->regions[i];

		for (uint64_t at = from->start; at < from->end; at += is_x86 ? 1 : 4) {
			enum flow flow;

			if (at >= window->end && !move_window(window, map->file, at))
				return fail(err, "the ELF file is damaged: cannot read its code");
			flow = guess(window->bytes + (at - window->start), at, &target);
			if (flow != FLOW_NEXT && !region_holds(from, target))
				add_inlet(map, from, flow, target);
		}
	}
	return 0;
}

static int cut_sections(struct code_map *map, struct error *err)
{
	size_t count;
	struct elf_code_section *sections AUTO_FREE = elf_file_code_sections(map->file, &count);
	struct claims claims = read_claims(map->file);
	uint64_t end = 0, total = 0;
	size_t i;

	for (i = 0; i < count; i++) {
		if (sections[i].address < end || sections[i].size > MAX_CODE_SIZE - total ||
		    sections[i].address > INT64_MAX)
			break;
		cut_section(map, &sections[i], &claims);
		end = sections[i].address + sections[i].size;
		total += sections[i].size;
	}
	free(claims.items);
	if (i < count)
		return fail(err, "the ELF file is damaged: its code overlaps or exceeds 2 GiB");
	return 0;
}

struct code_map *code_map_new(const struct elf_file *file, struct error *err)
{
	struct code_map *map;

	if (file->machine == EM_X86_64 && x86_decoder_load(err))
		return NULL;
	map = xcalloc(1, sizeof(*map));
	map->file = file;
	if (!cut_sections(map, err) && !find_inlets(map, err))
		return map;
	code_map_free(map);
	return NULL;
}

void code_map_free(struct code_map *map)
{
	if (!map)
		return;
	for (size_t i = 0; i < map->nr_regions; i++) {
		free(map->regions[i].inlets);
		free(map->regions[i].listing);
		free(map->regions[i].body);
	}
	free(map->regions);
	cfi_free(&map->cfi);
	free(map);
}

static int compare_with_region(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct region *region = item;

	return address < region->start ? -1 : address >= region->end;
}

struct region *code_map_find(const struct code_map *map, uint64_t address)
{
	if (!map->nr_regions)
		return NULL;
	return bsearch(&address, map->regions, map->nr_regions, sizeof(*map->regions),
		       compare_with_region);
}

enum frame_state code_map_frame_at(struct code_map *map, uint64_t address)
{
	const struct cfi_rule *rule = cfi_from_eh_frame(&map->cfi, map->file, address);
	bool is_x86 = map->file->machine == EM_X86_64;
	int64_t depth;

	if (!rule)
		return FRAME_UNKNOWN;
	if (rule->ops[0].code != DW_OP_bregx ||
	    rule->ops[0].reg != (is_x86 ? DWARF_X86_SP : DWARF_ARM64_SP) ||
	    rule->ops[1].code != CFI_IS_CFA)
		return FRAME_SET_UP;
	/* On x86-64 the call itself has pushed a word. */
	depth = (int64_t)(rule->ops[0].number - (is_x86 ? 8 : 0));
	return depth > 0 ? FRAME_SET_UP : depth == 0 ? FRAME_NONE : FRAME_UNKNOWN;
}
