// SPDX-License-Identifier: MIT
#include "symbols/range_map.h"

#include <search.h>
#include <stdbool.h>

#include "base/mem.h"

/* What a snapshot has is in the map still, or among the `lost` of itself or a newer one. */
struct range_snapshot {
	struct range_map *map;
	uint64_t version;
	struct range_map lost;
	struct range_snapshot *older;
	struct range_snapshot *newer;
	size_t users;
};

/* The ranges in a tree are disjoint, so a search for an equal one finds one that overlaps. */
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct range *find_overlap(const struct range_map *map, const struct range *range)
{
	struct range **node = tfind(range, &map->root, compare_ranges);

	return node ? *node : NULL;
}

static void insert(struct range_map *map, const struct range *range)
{
	struct range *copy = xmemdup(range, sizeof(*range));

	if (tsearch(copy, &map->root, compare_ranges))
		map->count++;
	else
		free(copy);
}

static void keep_lost(void *context, const struct range *range)
{
	struct range_snapshot *snapshot = context;

	if (snapshot && range->since <= snapshot->version)
		insert(&snapshot->lost, range);
}

static void cut_out(struct range_map *map, struct range *old, const struct range *hole)
{
	struct range head = *old, middle = *old, tail = *old;

	middle.start = MAX(old->start, hole->start);
	middle.end = MIN(old->end, hole->end);
	middle.offset += middle.start - old->start;
	keep_lost(map->latest, &middle);

	tdelete(old, &map->root, compare_ranges);
	map->count--;
	free(old);

	head.end = hole->start;
	if (head.start < head.end)
		insert(map, &head);
	tail.offset += hole->end - tail.start;
	tail.start = hole->end;
	if (tail.start < tail.end)
		insert(map, &tail);
}

static bool includes(const struct range *whole, const struct range *part)
{
	return whole->start <= part->start && whole->end >= part->end &&
	       whole->value == part->value &&
	       whole->offset - whole->start == part->offset - part->start;
}

void range_map_put(struct range_map *map, struct range range)
{
	struct range *old;

	if (range.start >= range.end)
		return;
	while ((old = find_overlap(map, &range))) {
		if (includes(old, &range))
			return;
		cut_out(map, old, &range);
	}
	range.since = ++map->version;
	insert(map, &range);
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
	struct range point = { .start = address, .end = address + 1 };

	return point.end ? find_overlap(map, &point) : NULL;
}

struct visit {
	range_visitor *visitor;
	void *context;
};

static void visit_node(const void *node, VISIT when, void *closure)
{
	const struct visit *visit = closure;

	if (when == postorder || when == leaf)
		visit->visitor(visit->context, *(struct range *const *)node);
}

static void visit_present(const struct range_map *map, range_visitor *visit, void *context)
{
	twalk_r(map->root, visit_node, &(struct visit){ visit, context });
}

void range_map_visit(const struct range_map *map, range_visitor *visit, void *context)
{
	visit_present(map, visit, context);
	for (const struct range_snapshot *at = map->latest; at; at = at->older)
		visit_present(&at->lost, visit, context);
}

static void put_visited(void *map, const struct range *range)
{
	range_map_put(map, *range);
}

void range_map_put_all(struct range_map *map, const struct range_map *from)
{
	visit_present(from, put_visited, map);
}

void range_map_free(struct range_map *map)
{
	if (map->latest)
		visit_present(map, keep_lost, map->latest);
	tdestroy(map->root, free);
	*map = (struct range_map){ .version = map->version + 1, .latest = map->latest };
}

struct range_snapshot *range_map_snapshot(struct range_map *map)
{
	struct range_snapshot *older = map->latest;

	if (!older || older->version != map->version) {
		map->latest = xmemdup(&(struct range_snapshot){ map, map->version, .older = older },
				      sizeof(*older));
		if (older)
			older->newer = map->latest;
	}
	map->latest->users++;
	return map->latest;
}

void range_snapshot_share(struct range_snapshot *snapshot)
{
	snapshot->users++;
}

void range_snapshot_release(struct range_snapshot *snapshot)
{
	if (--snapshot->users)
		return;
	if (snapshot->older) {
		visit_present(&snapshot->lost, keep_lost, snapshot->older);
		snapshot->older->newer = snapshot->newer;
	}
	if (snapshot->newer)
		snapshot->newer->older = snapshot->older;
	else
		snapshot->map->latest = snapshot->older;
	range_map_free(&snapshot->lost);
	free(snapshot);
}

const struct range *range_snapshot_find(const struct range_snapshot *snapshot, uint64_t address)
{
	const struct range *range = range_map_find(snapshot->map, address);

	for (const struct range_snapshot *at = snapshot; !range || range->since > snapshot->version;
	     at = at->newer) {
		if (!at)
			return NULL;
		range = range_map_find(&at->lost, address);
	}
	return range;
}
