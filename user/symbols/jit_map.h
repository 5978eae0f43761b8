/* SPDX-License-Identifier: MIT */
/* A perf-PID.map, in which a process names the code that it generates, and which keeps growing. */
#pragma once

#include "symbols/opener.h"
#include "symbols/range_map.h"

struct jit_map;

struct jit_map *jit_map_new(uint32_t pid);
void jit_map_free(struct jit_map *map); /* accepts NULL */

/* Reads what is new in the file, if there is one by now. */
void jit_map_update(struct jit_map *map, struct file_opener *opener);

/* The names as they are now. To be released before the map is freed. */
struct range_snapshot *jit_map_snapshot(struct jit_map *map);

/*
 * The name that an address had in a snapshot or, for NULL, the latest. It lasts until the next
 * update. NULL if there is none.
 */
const char *jit_map_find(const struct jit_map *map, const struct range_snapshot *then,
			 uint64_t address, uint64_t *offset);
