// SPDX-License-Identifier: MIT
#include "code/exits.h"

#include "base/mem.h"
#include "code/body.h"
#include "parse/elf/instruction.h"

/* A function, and all that it leads to by jumps. */
struct closure {
	struct code_map *map;
	struct region **heads; /* the first is the probed function's */
	size_t count;
	struct idmap arrivals; /* the heads that another function jumps to, by address */
	struct site_list *sites;
};

static void closure_free(struct closure *closure)
{
	free(closure->heads);
	idmap_free(&closure->arrivals, NULL);
}

static enum doubt follow_jumps(struct closure *closure, struct region *head)
{
	const struct body *body = body_of(closure->map, head);

	if (body->doubt == DOUBT_NOT_CALLED && head != closure->heads[0])
		return DOUBT_STRAY_JUMP;
	for (size_t i = 0; i < body->nr_exits; i++) {
		const struct outlet *jump = &body->exits[i];
		struct region *next;

		if (jump->kind != OUTLET_JUMP || jump->target == head->start)
			continue;
		next = code_map_find(closure->map, jump->target);
		if (!idmap_put(&closure->arrivals, next->start, next) && next != closure->heads[0])
			*ARRAY_PUSH(closure->heads, closure->count) = next;
	}
	return closure->count > MAX_FOLLOWED_FUNCTIONS ? DOUBT_TOO_LARGE : body->doubt;
}

static enum doubt add_site(struct closure *closure, uint64_t address, struct probe_site site)
{
	const struct elf_file *file = closure->map->file;

	if (closure->sites->count == MAX_EXIT_SITES)
		return DOUBT_TOO_LARGE;
	if (!elf_file_offset_of(file, address, PF_X, &site.offset) ||
	    !can_be_probed(file, site.offset) ||
	    (site.role == SITE_JUMP && site.taken_if == NOT_BY_FLAGS))
		return DOUBT_UNPROBEABLE;
	site.to_function = (int64_t)(closure->heads[0]->start - address);
	*ARRAY_PUSH(closure->sites->items, closure->sites->count) = site;
	return NO_DOUBT;
}

static enum doubt add_sites(struct closure *closure, struct region *head)
{
	const struct body *body = body_of(closure->map, head);
	const struct probe_site arrival = {
		.role = SITE_ARRIVAL,
		.is_own = head == closure->heads[0],
		.follows_jump = idmap_get(&closure->arrivals, head->start),
	};
	enum doubt doubt =
		arrival.follows_jump ? add_site(closure, head->start, arrival) : NO_DOUBT;

	for (size_t i = 0; i < body->nr_exits && !doubt; i++) {
		const struct outlet *way = &body->exits[i];
		bool is_loop = way->kind == OUTLET_JUMP && way->target == head->start;
		struct probe_site site = arrival;

		/* A loop is no further call, but must not look like a new one to the arrival. */
		if (is_loop && !arrival.follows_jump)
			continue;
		site.role = way->kind == OUTLET_JUMP ? SITE_JUMP : SITE_RETURN;
		site.is_own &= !is_loop;
		site.taken_if = way->taken_if;
		doubt = add_site(closure, way->address, site);
	}
	return doubt;
}

enum doubt exits_find(struct code_map *map, uint64_t function, struct site_list *sites)
{
	struct closure closure AUTO(closure_free) = { .map = map, .sites = sites };
	struct region *head = code_map_find(map, function);
	enum doubt doubt = NO_DOUBT;

	*sites = (struct site_list){ 0 };
	if (!head)
		return DOUBT_EXTENT;
	if (head->start != function)
		return code_map_frame_at(map, function) == FRAME_SET_UP ? DOUBT_NOT_CALLED
									: DOUBT_SHARED;
	*ARRAY_PUSH(closure.heads, closure.count) = head;
	for (size_t i = 0; i < closure.count && !doubt; i++)
		doubt = follow_jumps(&closure, closure.heads[i]);
	for (size_t i = 0; i < closure.count && !doubt; i++)
		doubt = add_sites(&closure, closure.heads[i]);
	if (doubt || sites->count)
		return doubt;
	/* It never returns. A site that reports nothing keeps it a probe like any other. */
	return add_site(&closure, function, (struct probe_site){ .role = SITE_ARRIVAL });
}
