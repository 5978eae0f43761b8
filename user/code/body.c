// SPDX-License-Identifier: MIT
#include "code/body.h"

#include "base/mem.h"

/* gcc makes one cold part. Only -fbasic-block-sections makes more than a few. */
#define MAX_PARTS 256

/* How a part of the function is tied to another region. */
enum tie {
	TO_START = 1 << 0,
	TO_MIDDLE = 1 << 1,
	FROM_THERE = 1 << 2, /* a jump comes from there to the middle of the part */
	BY_CASE = 1 << 3,
};

struct assembly {
	struct code_map *map;
	struct region *parts[MAX_PARTS]; /* the first has the function's start */
	size_t nr_parts;
	struct outlet *exits;
	size_t nr_exits;
};

static bool is_part(const struct assembly *assembly, const struct region *region)
{
	for (size_t i = 0; i < assembly->nr_parts; i++)
		if (assembly->parts[i] == region)
			return true;
	return false;
}

/* Whether decoding bears out that `from` leads into `to`, at `lowest` or above. */
static bool leads_into(struct code_map *map, struct region *from, const struct region *to,
		       uint64_t lowest)
{
	const struct listing *listing = listing_of(map, from);

	for (size_t i = 0; i < listing->nr_outlets; i++) {
		const struct outlet *outlet = &listing->outlets[i];

		if (outlet->kind != OUTLET_CASE && outlet->target >= lowest &&
		    outlet->target < to->end)
			return true;
	}
	return listing->doubt == DOUBT_TOO_LARGE;
}

static void add_tie(struct idmap *ties, const struct region *region, enum tie tie)
{
	idmap_put(ties, region->start, (void *)((uintptr_t)idmap_get(ties, region->start) | tie));
}

static void find_ties(struct code_map *map, struct region *part, struct idmap *ties)
{
	const struct listing *listing = listing_of(map, part);

	for (size_t i = 0; i < listing->nr_outlets; i++) {
		const struct outlet *outlet = &listing->outlets[i];
		struct region *other = code_map_find(map, outlet->target);

		if (!other || !region_may_be_part(other))
			continue;
		if (outlet->kind == OUTLET_JUMP)
			add_tie(ties, other, outlet->target == other->start ? TO_START : TO_MIDDLE);
		else if (outlet->kind == OUTLET_CASE && outlet->target == other->start)
			add_tie(ties, other, BY_CASE);
	}
	for (size_t i = 0; i < part->nr_inlets; i++) {
		struct region *other = part->inlets[i].from;

		if (part->inlets[i].to_middle && region_may_be_part(other) &&
		    leads_into(map, other, part, part->start + 1))
			add_tie(ties, other, FROM_THERE);
	}
}

/*
 * A part that has lost its name, and starts with no frame, looks like a function. If there is only
 * a jump to its start, it does no harm to take it for one.
 */
static bool ties_make_a_part(struct code_map *map, const struct region *region, uintptr_t ties)
{
	if (!(ties & ~BY_CASE))
		return false;
	if (region->is_named_cold || code_map_frame_at(map, region->start) == FRAME_SET_UP)
		return true;
	return (ties & (TO_START | BY_CASE)) && (ties & (TO_MIDDLE | FROM_THERE));
}

static enum doubt adopt_parts(struct assembly *assembly, struct region *part)
{
	enum doubt doubt = listing_of(assembly->map, part)->doubt;
	struct idmap ties = { 0 };
	struct idmap_entry *entry;

	if (!doubt)
		find_ties(assembly->map, part, &ties);
	for (size_t position = 0; (entry = idmap_next(&ties, &position));) {
		struct region *other = code_map_find(assembly->map, entry->key);

		if (is_part(assembly, other) ||
		    !ties_make_a_part(assembly->map, other, (uintptr_t)entry->value))
			continue;
		if (assembly->nr_parts < MAX_PARTS)
			assembly->parts[assembly->nr_parts++] = other;
		else
			doubt = DOUBT_TOO_LARGE;
	}
	idmap_free(&ties, NULL);
	return doubt;
}

/* Whether calls of another function may leave by this one's exits. A dead end has none. */
static bool is_shared(const struct assembly *assembly, const struct region *part)
{
	bool is_head = part == assembly->parts[0];

	if (!is_head && !part->listing->nr_outlets)
		return false;
	for (size_t i = 0; i < part->nr_inlets; i++) {
		const struct inlet *inlet = &part->inlets[i];

		if ((inlet->to_middle || !is_head) && !is_part(assembly, inlet->from) &&
		    leads_into(assembly->map, inlet->from, part, part->start + is_head))
			return true;
	}
	return part->has_inner_entry;
}

/*
 * A table may have been read past its end, so a region that only a case leads to may be anyone's.
 * Most just call abort(), and then it does not matter whose they are.
 */
static enum doubt doubt_case(struct assembly *assembly, const struct outlet *outlet)
{
	struct region *other = code_map_find(assembly->map, outlet->target);
	const struct listing *listing;

	if (is_part(assembly, other) || !starts_instruction(assembly->map, other, outlet->target))
		return NO_DOUBT;
	listing = listing_of(assembly->map, other);
	return listing->doubt || listing->nr_outlets ? DOUBT_STRAY_JUMP : NO_DOUBT;
}

/* Where a part ends in code that cannot be reached, gcc emits none, but keeps the jumps to it. */
static bool is_past_a_part(const struct assembly *assembly, uint64_t address)
{
	return assembly->nr_parts > 1 &&
	       is_part(assembly, code_map_find(assembly->map, address - 1));
}

static enum doubt follow_jump(struct assembly *assembly, const struct outlet *jump)
{
	struct region *other = code_map_find(assembly->map, jump->target);

	if (other && other->is_plt)
		return DOUBT_PLT;
	if (is_part(assembly, other) && jump->target != assembly->parts[0]->start)
		return starts_instruction(assembly->map, other, jump->target) ? NO_DOUBT
									      : DOUBT_UNDECODED;
	if (!other || jump->target != other->start)
		return DOUBT_STRAY_JUMP;
	if (!jump->follows_epilogue &&
	    code_map_frame_at(assembly->map, jump->address) == FRAME_SET_UP)
		return is_past_a_part(assembly, jump->target) ? NO_DOUBT : DOUBT_ODD_EXIT;
	*ARRAY_PUSH(assembly->exits, assembly->nr_exits) = *jump;
	return NO_DOUBT;
}

static enum doubt add_exits(struct assembly *assembly, struct region *part)
{
	const struct listing *listing = listing_of(assembly->map, part);
	enum doubt doubt = is_shared(assembly, part) ? DOUBT_SHARED : NO_DOUBT;

	for (size_t i = 0; i < listing->nr_outlets && !doubt; i++) {
		const struct outlet *outlet = &listing->outlets[i];

		if (outlet->kind == OUTLET_RETURN)
			*ARRAY_PUSH(assembly->exits, assembly->nr_exits) = *outlet;
		else if (outlet->kind == OUTLET_JUMP)
			doubt = follow_jump(assembly, outlet);
		else if (outlet->kind == OUTLET_CASE)
			doubt = doubt_case(assembly, outlet);
	}
	return doubt;
}

static enum doubt assemble(struct assembly *assembly)
{
	struct region *head = assembly->parts[0];
	enum doubt doubt = NO_DOUBT;

	if (code_map_frame_at(assembly->map, head->start) == FRAME_SET_UP)
		return DOUBT_NOT_CALLED;
	if (!head->is_delimited)
		return DOUBT_EXTENT;
	if (listing_of(assembly->map, head)->is_epilogue)
		return DOUBT_NOT_CALLED;
	for (size_t i = 0; i < assembly->nr_parts && !doubt; i++)
		doubt = adopt_parts(assembly, assembly->parts[i]);
	for (size_t i = 0; i < assembly->nr_parts && !doubt; i++)
		doubt = add_exits(assembly, assembly->parts[i]);
	/* Parts lead into each other, and only compilers make them. */
	if (!doubt && assembly->nr_parts == 1 && listing_of(assembly->map, head)->has_unreached)
		return DOUBT_UNREACHED;
	return doubt;
}

static struct body *body_new(struct code_map *map, struct region *head)
{
	struct assembly assembly = { map, { head }, 1 };
	enum doubt doubt = assemble(&assembly);
	struct body *body = xcalloc(1, sizeof(*body) + assembly.nr_exits * sizeof(*body->exits));

	body->doubt = doubt;
	for (size_t i = 0; i < assembly.nr_exits && !doubt; i++)
		body->exits[body->nr_exits++] = assembly.exits[i];
	free(assembly.exits);
	return body;
}

const struct body *body_of(struct code_map *map, struct region *head)
{
	if (!head->body)
		head->body = body_new(map, head);
	return head->body;
}
