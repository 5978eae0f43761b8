// SPDX-License-Identifier: MIT
#include "symbols/jit_map.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "symbols/jitdump.h"
#include "symbols/perf_map.h"

#define MAX_OPEN_TICKETS (1 << 20) /* of all processes */
#define MAX_FORK_DEPTH 16
#define RETRY_NS (250 * NSEC_PER_MSEC)

struct jit_map {
	struct jit_context *context;
	size_t users; /* its process, and the maps of the children */
	char dso[32];
	struct perf_map listed;
	struct jitdump dumped;
	uint64_t next_tick; /* in which the files may be read again */
	bool has_exited;

	struct jit_map *parent; /* or NULL */
	struct jit_snapshot at_fork;
	struct range_map inherited;
	unsigned int depth;

	struct idmap tickets; /* by address */
	uint64_t version_tried;
	size_t runtime;
};

struct jit_map *jit_map_new(struct jit_context *context, uint32_t pid)
{
	struct jit_map *map = xcalloc(1, sizeof(*map));
	struct jit_functions none = { .names.demangle = context->demangle };

	map->context = context;
	map->users = 1;
	map->listed = (struct perf_map){ none, { pid, .directory = -1 }, .fd = -1 };
	map->dumped = (struct jitdump){ none, .fd = -1 };
	snprintf(map->dso, sizeof(map->dso), JIT_MAP_FORMAT, pid);
	return map;
}

static void update(struct jit_map *map)
{
	struct jit_context *context = map->context;

	if (map->next_tick <= context->tick) {
		map->next_tick = context->tick + 1;
		perf_map_update(&map->listed, context->opener);
		jitdump_update(&map->dumped);
	}
	jitdump_advance(&map->dumped, context->time_ns);
}

struct jit_map *jit_map_fork(struct jit_map *parent, uint32_t pid)
{
	struct jit_map *child = jit_map_new(parent->context, pid);

	if (parent->depth == MAX_FORK_DEPTH)
		return child;
	parent->users++;
	child->parent = parent;
	child->depth = parent->depth + 1;
	child->at_fork = jit_map_snapshot(parent);
	return child;
}

void jit_map_inherit(struct jit_map *child, uint64_t start, uint64_t end)
{
	range_map_put(&child->inherited, (struct range){ .start = start, .end = end });
}

void jit_map_add_dump(struct jit_map *map, int fd)
{
	jitdump_open(&map->dumped, fd);
	jitdump_update(&map->dumped);
}

struct jit_snapshot jit_map_snapshot(struct jit_map *map)
{
	update(map);
	return (struct jit_snapshot){ range_map_snapshot(&map->dumped.functions.by_address),
				      range_map_snapshot(&map->listed.functions.by_address) };
}

void jit_snapshot_share(const struct jit_snapshot *snapshot)
{
	if (!snapshot->dumped)
		return;
	range_snapshot_share(snapshot->dumped);
	range_snapshot_share(snapshot->listed);
}

void jit_snapshot_release(const struct jit_snapshot *snapshot)
{
	if (!snapshot->dumped)
		return;
	range_snapshot_release(snapshot->dumped);
	range_snapshot_release(snapshot->listed);
}

/* What had no name then may have got it since. */
static const struct range *find_own(struct jit_map *map, const struct jit_snapshot *then,
				    uint64_t address)
{
	const struct range *function = NULL;

	if (then->dumped)
		function = range_snapshot_find(then->dumped, address)
				   ?: range_snapshot_find(then->listed, address);
	if (function)
		return function;
	update(map);
	return range_map_find(&map->dumped.functions.by_address, address)
		       ?: range_map_find(&map->listed.functions.by_address, address)
		       ?: jitdump_foresee(&map->dumped, address);
}

void jit_map_name(struct jit_map *map, const struct jit_snapshot *then, uint64_t address,
		  struct frame *frame)
{
	const struct range *function;

	frame->dso = map->dso;
	while (!(function = find_own(map, then, address))) {
		if (!map->parent || !range_map_find(&map->inherited, address))
			return;
		then = &map->at_fork;
		map = map->parent;
	}
	frame->dso = map->dso;
	frame->sym = function->value;
	frame->offset = address - function->start + function->offset;
}

uint64_t jit_map_miss(struct jit_map *map, uint64_t address, size_t runtime)
{
	struct jit_context *context = map->context;
	uint64_t ticket = (uintptr_t)idmap_get(&map->tickets, address);

	map->runtime = runtime;
	if (!ticket && context->late.nr_open_tickets < MAX_OPEN_TICKETS) {
		ticket = context->last_ticket += 2;
		idmap_put(&map->tickets, address, (void *)ticket);
		idmap_put(&context->waiting, (uintptr_t)map, map);
		context->late.nr_open_tickets++;
	}
	return context->late.are_wanted ? ticket : 0;
}

static void close_ticket(struct jit_map *map, uint64_t ticket, const struct frame *frame)
{
	struct jit_context *context = map->context;

	context->late.nr_open_tickets--;
	if (frame->sym)
		context->nr_named_late++;
	else if (!context->unnamed[map->runtime].count++)
		context->unnamed[map->runtime].pid = map->listed.home.pid;
	if (frame->sym && context->late.are_wanted)
		late_name_put(&context->late.queue,
			      &(struct late_name){ ticket, frame->offset, frame->sym });
}

/* A number that changes whenever the files give more. */
static uint64_t read_news(struct jit_map *map)
{
	uint64_t version = 0;

	for (; map; map = map->parent) {
		map->next_tick = 0;
		update(map);
		version += map->listed.functions.by_address.version + map->dumped.size;
	}
	return version;
}

static void retry_tickets(struct jit_map *map, bool is_last_time)
{
	uint64_t version = map->tickets.count ? read_news(map) : map->version_tried;
	const struct idmap_entry *entry;
	struct idmap still_open = {};

	if (version == map->version_tried && !is_last_time)
		return;
	map->version_tried = version;
	for (size_t position = 0; (entry = idmap_next(&map->tickets, &position));) {
		struct frame frame = {};

		jit_map_name(map, &(struct jit_snapshot){}, entry->key, &frame);
		if (frame.sym || is_last_time)
			close_ticket(map, (uintptr_t)entry->value, &frame);
		else
			idmap_put(&still_open, entry->key, entry->value);
	}
	idmap_free(&map->tickets, NULL);
	map->tickets = still_open;
}

void jit_map_exit(struct jit_map *map)
{
	read_news(map);
	retry_tickets(map, false);
	map->has_exited = true;
	/* It would keep the file system of a container that has ended. */
	close_fd(&map->listed.home.directory);
}

void jit_map_release(struct jit_map *map)
{
	if (!map || --map->users)
		return;
	retry_tickets(map, true);
	idmap_remove(&map->context->waiting, (uintptr_t)map);
	jit_snapshot_release(&map->at_fork);
	jit_map_release(map->parent);
	range_map_free(&map->inherited);
	perf_map_free(&map->listed);
	jitdump_free(&map->dumped);
	free(map);
}

static void retry_all(struct jit_context *context, bool is_last_time)
{
	const struct idmap_entry *entry;

	for (size_t position = 0; (entry = idmap_next(&context->waiting, &position));) {
		struct jit_map *map = entry->value;

		if (is_last_time || !map->has_exited || map->parent)
			retry_tickets(map, is_last_time);
	}
}

void jit_context_tick(struct jit_context *context)
{
	context->tick++;
	if (!context->late.nr_open_tickets || monotonic_ns() < context->next_retry_ns)
		return;
	retry_all(context, false);
	context->next_retry_ns = monotonic_ns() + RETRY_NS;
}

void jit_context_finish(struct jit_context *context, struct loss_notes *notes)
{
	retry_all(context, true);
	for (size_t i = 0; i < NR_RUNTIMES; i++)
		if (context->unnamed[i].count)
			loss_notes_add(notes,
				       "code that %s generated has no name, at %" PRIu64
				       " addresses, first in process %u; %s",
				       runtimes[i].name, context->unnamed[i].count,
				       context->unnamed[i].pid, runtimes[i].remedy);
	if (context->nr_named_late && (!context->late.are_wanted || context->late.nr_forgone))
		loss_notes_add(notes,
			       "some generated code was named too late for the output; record with "
			       "-w, and the replay has those names");
}
