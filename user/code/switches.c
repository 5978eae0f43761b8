// SPDX-License-Identifier: MIT
/*
 * An indirect jump is a tail call, unless it is shown to stay in its function: by the table that
 * it goes through, or by a frame that is still on the stack.
 */
#include "base/mem.h"
#include "code/sweep.h"

#define MAX_CASES 65536
#define MAX_LOOK_BACK 32

/* What the addresses that an x86-64 region mentions have turned out to be. */
struct tables {
	bool has_offsets;      /* some table has 32-bit distances from itself to the cases */
	struct idmap pointers; /* the tables that have their addresses */
};

/* The last instruction to write one of these registers on the straight way to `at`, or NULL. */
static const struct instruction *writer_of(const struct sweep *sweep, const struct instruction *at,
					   uint32_t registers)
{
	for (size_t n = 0; at > sweep->code.items && n < MAX_LOOK_BACK; n++) {
		at--;
		if (at->flow != FLOW_NEXT && at->flow != FLOW_PADDING)
			break;
		if (at->written & registers)
			return at;
	}
	return NULL;
}

/*
 * A case at the function's first instruction is a loop, at which no probe can tell it from
 * others.
 */
static void add_loop(struct sweep *sweep)
{
	*ARRAY_PUSH(sweep->outlets, sweep->nr_outlets) = (struct outlet){
		.kind = OUTLET_JUMP,
		.taken_if = NOT_BY_FLAGS,
		.address = sweep->region->start,
		.target = sweep->region->start,
	};
}

/*
 * Whether a table of this region's cases starts at `table`. Nothing tells its length, so it is read
 * for as long as it makes sense, which may be too long.
 */
static bool read_table(struct sweep *sweep, uint64_t table, uint64_t limit, size_t width)
{
	size_t nr_outlets = sweep->nr_outlets;
	struct cursor entries = { 0 };
	bool has_own_case = false;
	uint8_t block[256];

	for (uint64_t at = table; at < limit && at - table < MAX_CASES * width; at += width) {
		const struct region *other;
		uint64_t target;

		if (!entries.left)
			entries = cursor_over(block, elf_file_read_at(sweep->map->file, at, block,
								      sizeof(block)));
		target = width == 4 ? table + (int32_t)cursor_u32(&entries) : cursor_u64(&entries);
		other = code_map_find(sweep->map, target);
		if (entries.failed)
			break;
		if (target == sweep->region->start)
			add_loop(sweep);
		else if (routine_find(&sweep->code, target))
			has_own_case = true;
		else if (target == sweep->region->end) /* a case that cannot happen */
			continue;
		else if (other && other != sweep->region && region_may_be_part(other))
			*ARRAY_PUSH(sweep->outlets, sweep->nr_outlets) =
				(struct outlet){ .kind = OUTLET_CASE, .target = target };
		else
			break;
	}
	if (!has_own_case)
		sweep->nr_outlets = nr_outlets;
	return has_own_case;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A table's address may be loaded far from its jump, so all that are mentioned are tried. */
static void read_tables(struct sweep *sweep, struct tables *tables)
{
	uint64_t *starts AUTO_FREE = NULL;
	size_t count = 0;

	for (size_t i = 0; i < sweep->code.count; i++)
		if (sweep->code.items[i].mentions)
			*ARRAY_PUSH(starts, count) = sweep->code.items[i].mentions;
	*ARRAY_PUSH(starts, count) = UINT64_MAX;
	qsort(starts, count, sizeof(*starts), compare_addresses);
	for (size_t i = 0; i + 1 < count; i++) {
		if (read_table(sweep, starts[i], starts[i + 1], sizeof(int32_t)))
			tables->has_offsets = true;
		else if (read_table(sweep, starts[i], starts[i + 1], sizeof(uint64_t)))
			idmap_put(&tables->pointers, starts[i], tables);
	}
}

static bool is_x86_switch(const struct sweep *sweep, const struct instruction *jump,
			  const struct tables *tables)
{
	const struct instruction *origin =
		jump->source ? writer_of(sweep, jump, jump->source) : jump;

	if (!origin)
		return false;
	if (origin->indexes_table)
		return idmap_get(&tables->pointers, origin->mentions);
	return origin->is_sum && tables->has_offsets;
}

/* Here a table holds short distances from a label, and so cannot lead to another section. */
static bool is_arm64_switch(const struct sweep *sweep, const struct instruction *jump)
{
	const struct instruction *sum = writer_of(sweep, jump, jump->source);

	for (uint32_t left = sum && sum->is_sum ? sum->source : 0; left; left &= left - 1) {
		const struct instruction *term = writer_of(sweep, sum, left & -left);

		if (term && term->mentions && routine_find(&sweep->code, term->mentions))
			return true;
	}
	return false;
}

/* Some compilers leave epilogues out of the unwind rules, which then claim a frame that is gone. */
static bool rules_cover_epilogues(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->code.count; i++)
		if (sweep->code.items[i].flow == FLOW_RETURN &&
		    code_map_frame_at(sweep->map, sweep->code.items[i].address) != FRAME_NONE)
			return false;
	return true;
}

static size_t count_flow(const struct sweep *sweep, enum flow flow)
{
	size_t count = 0;

	for (size_t i = 0; i < sweep->code.count; i++)
		count += sweep->code.items[i].flow == flow;
	return count;
}

static size_t count_inner_mentions(const struct sweep *sweep)
{
	size_t count = 0;

	for (size_t i = 0; i < sweep->code.count; i++)
		count += sweep->code.items[i].mentions > sweep->region->start &&
			 sweep->code.items[i].mentions < sweep->region->end;
	return count;
}

bool sweep_resolve_switches(struct sweep *sweep)
{
	bool is_x86 = sweep->map->file->machine == EM_X86_64;
	bool all_stay = true, relies_on_rules = false;
	struct tables tables = { 0 };
	size_t nr_bases = 0;

	sweep->has_switch = count_flow(sweep, FLOW_INDIRECT_JUMP);
	if (sweep->has_switch && is_x86)
		read_tables(sweep, &tables);
	for (size_t i = 0; i < sweep->code.count && all_stay; i++) {
		const struct instruction *jump = &sweep->code.items[i];

		if (jump->flow != FLOW_INDIRECT_JUMP ||
		    (is_x86 && is_x86_switch(sweep, jump, &tables)))
			continue;
		if (!is_x86 && is_arm64_switch(sweep, jump)) {
			/* Its table is not read, so any case may be one that needs no frame. */
			if (code_map_frame_at(sweep->map, jump->address) != FRAME_SET_UP)
				add_loop(sweep);
			nr_bases++;
			continue;
		}
		relies_on_rules = true;
		all_stay = !sweep_follows_epilogue(sweep, jump) &&
			   code_map_frame_at(sweep->map, jump->address) == FRAME_SET_UP;
	}
	idmap_free(&tables.pointers, NULL);
	sweep->has_data = count_inner_mentions(sweep) > nr_bases;
	return all_stay && (!relies_on_rules || rules_cover_epilogues(sweep));
}
