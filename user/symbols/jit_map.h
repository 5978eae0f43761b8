/* SPDX-License-Identifier: MIT */
/*
 * Names for the code that one process generates: from its jitdump, its perf-PID.map, and those of
 * the process that it was forked from. An address that has none yet is looked up again later.
 */
#pragma once

#include "model/late_names.h"
#include "model/loss.h"
#include "symbols/opener.h"
#include "symbols/range_map.h"
#include "symbols/runtimes.h"

/* What all the maps of a symbolizer share. Start with { .opener = ..., .demangle = ... }. */
struct jit_context {
	struct file_opener *opener;
	bool demangle;
	uint64_t tick;	  /* a file is read at most once in each */
	uint64_t time_ns; /* of the event at hand */

	struct late_names late;
	struct idmap waiting; /* a set of the maps that have open tickets, by their addresses */
	uint64_t last_ticket;
	uint64_t next_retry_ns;
	uint64_t nr_named_late;
	struct {
		uint64_t count;
		uint32_t pid; /* of the first */
	} unnamed[NR_RUNTIMES];
};

/* Time has passed. Now and then, this tries the open tickets again. */
void jit_context_tick(struct jit_context *context);

/* Tries them for the last time, and says how to get the names that are missing. */
void jit_context_finish(struct jit_context *context, struct loss_notes *notes);

struct jit_map;

struct jit_map *jit_map_new(struct jit_context *context, uint32_t pid);
void jit_map_release(struct jit_map *map); /* accepts NULL */

/* The map of a child, which has the parent's code at the addresses given to jit_map_inherit(). */
struct jit_map *jit_map_fork(struct jit_map *parent, uint32_t pid);
void jit_map_inherit(struct jit_map *child, uint64_t start, uint64_t end);

/* Takes over `fd`. */
void jit_map_add_dump(struct jit_map *map, int fd);

/* The process has exited, so its files are as full as they will be, and may soon be gone. */
void jit_map_exit(struct jit_map *map);

/* The names as they are now. Zeroed, it stands for the present. It must go before the map does. */
struct jit_snapshot {
	struct range_snapshot *dumped;
	struct range_snapshot *listed;
};

struct jit_snapshot jit_map_snapshot(struct jit_map *map);
void jit_snapshot_share(const struct jit_snapshot *snapshot);
void jit_snapshot_release(const struct jit_snapshot *snapshot);

/* Fills in `dso` and, if there is a name, `sym` and `offset`. They last until the next tick. */
void jit_map_name(struct jit_map *map, const struct jit_snapshot *then, uint64_t address,
		  struct frame *frame);

/* Notes that an address lacks its name. Returns a ticket for it, or 0. */
uint64_t jit_map_miss(struct jit_map *map, uint64_t address, size_t runtime);
