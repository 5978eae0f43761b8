/* SPDX-License-Identifier: MIT */
/* Address ranges in which a newer one replaces what it overlaps. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* of `start` within `value`; it grows when the range loses its head */
	void *value;	 /* the caller's */
	uint64_t since;	 /* the version of the map that brought it; the map sets this */
};

struct range_map {
	void *root;
	size_t count;
	uint64_t version;
	struct range_snapshot *latest; /* or NULL */
};

/* An empty range is ignored. */
void range_map_put(struct range_map *map, struct range range);
/* NULL if no range has the address. The result lasts until the map changes. */
const struct range *range_map_find(const struct range_map *map, uint64_t address);

/* Also visits the ranges that only snapshots still have, so these may overlap. */
typedef void range_visitor(void *context, const struct range *range);
void range_map_visit(const struct range_map *map, range_visitor *visit, void *context);

void range_map_put_all(struct range_map *map, const struct range_map *from);
/* Empties the map. Its snapshots stay as they are. */
void range_map_free(struct range_map *map);

/*
 * The map as it is now. Nothing is copied: a snapshot keeps only those of its ranges that the map
 * loses. It must be released before the map goes or moves.
 */
struct range_snapshot *range_map_snapshot(struct range_map *map);
void range_snapshot_share(struct range_snapshot *snapshot); /* it takes one more release */
void range_snapshot_release(struct range_snapshot *snapshot);
const struct range *range_snapshot_find(const struct range_snapshot *snapshot, uint64_t address);
