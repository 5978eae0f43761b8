// SPDX-License-Identifier: MIT
#include "stages/flight/history.h"

#include <sys/queue.h>

#include "base/mem.h"
#include "model/record_copy.h"

#define MAX_BLOCK_BYTES (256 << 10)
#define MIN_BLOCKS 16
#define NR_PLACES 61
/* A block ends early once its entries own this many times its size. */
#define OWNED_PER_BLOCK 3

/* An event with no other parts has a brief entry, a tenth of the size of a record_copy(). */
#define BRIEF_PARTS (PART_CPU | PART_IP | PART_CPU_SHOWN | PART_WINDOWED | USE_PARTS)

/* What repeats from entry to entry. It lies at the end of the first in a block that has it. */
struct origin {
	const struct stream_event *event;
	const struct stream_host *host;
	struct late_frames *late; /* its block's */
	uint64_t ip;
	uint64_t caller;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	char comm[COMM_SIZE];
};

struct entry {
	uint32_t size;
	uint32_t raw_size;
	const struct origin *origin; /* NULL if it has the whole record */
	union {
		struct record *whole;
		uint64_t time_ns;
	};
	uint64_t entry_sp;
	struct value args[]; /* then their bytes, or those of `raw` */
};

/* Room is given back a block at a time, which most often means not reading it again. */
struct block {
	STAILQ_ENTRY(block) link;
	size_t first; /* the offset of the oldest entry */
	size_t end;
	size_t owned; /* bytes that its entries have elsewhere */
	bool has_whole;
	struct late_frames **lates;
	size_t nr_lates;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t data[];
};

struct history {
	const struct stream_info *info;
	size_t max_bytes;
	uint64_t keep_ns;
	size_t block_size;
	size_t bytes;
	STAILQ_HEAD(, block) blocks;
	struct block *newest;
	struct block *spare;
	/* Some of the newest block's: */
	const struct origin *by_place[NR_PLACES];
	const struct origin *by_thread[NR_PLACES];
	struct history_loss loss;
	struct record oldest;
};

struct history *history_new(const struct stream_info *info, size_t bytes, uint64_t keep_ns)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->info = info;
	history->max_bytes = bytes;
	history->keep_ns = keep_ns;
	history->block_size = MIN(bytes / MIN_BLOCKS, MAX_BLOCK_BYTES);
	STAILQ_INIT(&history->blocks);
	return history;
}

static struct entry *entry_at(struct block *block, size_t offset)
{
	return (struct entry *)((char *)block->data + offset);
}

static void drop_entry(struct block *block)
{
	struct entry *entry = entry_at(block, block->first);

	if (!entry->origin)
		record_free(entry->whole);
	block->first += entry->size;
}

static void drop_block(struct history *history)
{
	struct block *block = STAILQ_FIRST(&history->blocks);

	while (block->has_whole && block->first < block->end)
		drop_entry(block);
	for (size_t i = 0; i < block->nr_lates; i++)
		block->lates[i]->free(block->lates[i]);
	free(block->lates);
	STAILQ_REMOVE_HEAD(&history->blocks, link);
	history->bytes -= history->block_size + block->owned;
	if (block == history->newest)
		history->newest = NULL;
	free(history->spare);
	history->spare = block;
}

void history_free(struct history *history)
{
	while (!STAILQ_EMPTY(&history->blocks))
		drop_block(history);
	free(history->spare);
	free(history);
}

static void make_room(struct history *history, uint64_t now_ns)
{
	size_t needed = (1 + OWNED_PER_BLOCK) * history->block_size;
	struct history_loss *loss = &history->loss;

	for (const struct block *block; (block = STAILQ_FIRST(&history->blocks));) {
		bool is_old = now_ns > block->last_ns && now_ns - block->last_ns > history->keep_ns;

		if (!is_old && history->bytes + needed <= history->max_bytes)
			return;
		if (!is_old)
			*loss = (struct history_loss){
				.lacked_room = true,
				.first_ns = loss->lacked_room ? loss->first_ns : block->first_ns,
				.last_ns = block->last_ns,
			};
		loss->has_any = true;
		drop_block(history);
	}
}

static RARE struct block *start_block(struct history *history, uint64_t now_ns)
{
	struct block *block;

	make_room(history, now_ns);
	block = history->spare ?: xreallocarray(NULL, 1, sizeof(*block) + history->block_size);
	history->spare = NULL;
	memset(history->by_place, 0, sizeof(history->by_place));
	memset(history->by_thread, 0, sizeof(history->by_thread));
	*block = (struct block){ .first_ns = now_ns };
	STAILQ_INSERT_TAIL(&history->blocks, block, link);
	history->bytes += history->block_size;
	return history->newest = block;
}

static ALWAYS_INLINE struct entry *add_entry(struct history *history, size_t size, uint64_t now_ns)
{
	struct block *block = history->newest;
	struct entry *entry;

	if (!block || block->end + size + sizeof(struct origin) > history->block_size ||
	    block->owned >= OWNED_PER_BLOCK * history->block_size)
		block = start_block(history, now_ns);
	entry = entry_at(block, block->end);
	entry->size = size;
	block->end += size;
	block->last_ns = MAX(block->last_ns, now_ns);
	return entry;
}

static void add_owned(struct history *history, size_t bytes)
{
	history->newest->owned += bytes;
	history->bytes += bytes;
}

/* 0 if it needs more than a brief entry. */
static size_t brief_size(const struct record *record)
{
	size_t size = sizeof(struct entry);

	if (record->kind != RECORD_EVENT || record->event->kind > STREAM_SYSCALL_EXIT ||
	    record->event->parts & ~BRIEF_PARTS || record->counters || record->ip.sym ||
	    record->ip.dso || record->ip.offset)
		return 0;
	for (size_t i = 0; i < event_nr_args(record->event); i++)
		size += sizeof(struct value) + value_bytes_held(&record->args[i]);
	return roundup(size + (record->event->tracepoint ? record->raw_size : 0), sizeof(uint64_t));
}

static void fill_brief(struct entry *entry, const struct record *record)
{
	size_t nr_args = event_nr_args(record->event);
	char *room = (char *)(entry->args + nr_args);

	entry->raw_size = record->event->tracepoint ? record->raw_size : 0;
	entry->time_ns = record->time_ns;
	entry->entry_sp = record->entry_sp;
	if (entry->raw_size)
		memcpy(room, record->raw, entry->raw_size);
	for (size_t i = 0; i < nr_args; i++) {
		entry->args[i] = record->args[i];
		if (value_bytes_held(&entry->args[i])) {
			entry->args[i].bytes = room;
			room = mempcpy(room, record->args[i].bytes, record->args[i].len);
		}
	}
}

static bool is_at(const struct origin *origin, const struct record *record)
{
	return origin && origin->ip == record->ip.ip && origin->pid == record->pid &&
	       origin->event == record->event && origin->host == record->host &&
	       !origin->late == !record->late;
}

/* The hits of a probe at one address of a process all have the same names. */
static void share_late(struct history *history, struct origin *origin, const struct record *record)
{
	const struct origin **known = &history->by_place[(origin->ip + origin->pid) % NR_PLACES];
	struct block *block = history->newest;
	size_t owned = 0;

	if (is_at(*known, record)) {
		origin->late = (*known)->late;
		return;
	}
	*known = origin;
	origin->late = record->late->copy(record->late, &owned);
	*ARRAY_PUSH(block->lates, block->nr_lates) = origin->late;
	add_owned(history, owned);
}

static const struct origin *add_origin(struct history *history, struct entry *last,
				       const struct record *record)
{
	struct origin *origin = (void *)last + last->size;

	*origin = (struct origin){
		.event = record->event,
		.host = record->host,
		.ip = record->ip.ip,
		.caller = record->caller,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
	};
	memcpy(origin->comm, record->comm, COMM_SIZE);
	last->size += sizeof(*origin);
	history->newest->end += sizeof(*origin);
	if (record->late)
		share_late(history, origin, record);
	return origin;
}

static void add_brief(struct history *history, const struct record *record, size_t size)
{
	struct entry *entry = add_entry(history, size, record->time_ns);
	const struct origin **known =
		&history->by_thread[(record->ip.ip + record->event->index + record->tid) %
				    NR_PLACES];

	if (!is_at(*known, record) || (*known)->tid != record->tid ||
	    (*known)->cpu != record->cpu || (*known)->caller != record->caller ||
	    memcmp((*known)->comm, record->comm, COMM_SIZE) != 0)
		*known = add_origin(history, entry, record);
	entry->origin = *known;
	fill_brief(entry, record);
}

static void add_whole(struct history *history, const struct record *record)
{
	struct entry *entry = add_entry(history, sizeof(*entry), record->time_ns);
	size_t owned;

	entry->origin = NULL;
	entry->whole = record_copy(record, history->info, &owned);
	history->newest->has_whole = true;
	add_owned(history, owned);
}

void history_add(struct history *history, const struct record *record)
{
	size_t size = brief_size(record);

	if (size && size + sizeof(struct origin) <= history->block_size / 2)
		add_brief(history, record, size);
	else
		add_whole(history, record);
}

const struct record *history_oldest(struct history *history)
{
	struct block *block = STAILQ_FIRST(&history->blocks);
	const struct entry *entry = block ? entry_at(block, block->first) : NULL;
	const struct origin *origin = entry ? entry->origin : NULL;

	if (!origin)
		return entry ? entry->whole : NULL;
	history->oldest = (struct record){
		.time_ns = entry->time_ns,
		.pid = origin->pid,
		.tid = origin->tid,
		.cpu = origin->cpu,
		.host = origin->host,
		.event = origin->event,
		.args = entry->args,
		.raw = entry->raw_size ? entry->args : NULL,
		.raw_size = entry->raw_size,
		.ip.ip = origin->ip,
		.caller = origin->caller,
		.entry_sp = entry->entry_sp,
		.late = origin->late,
	};
	memcpy(history->oldest.comm, origin->comm, COMM_SIZE);
	return &history->oldest;
}

void history_drop_oldest(struct history *history)
{
	struct block *block = STAILQ_FIRST(&history->blocks);

	drop_entry(block);
	if (block->first == block->end)
		drop_block(history);
}

struct history_loss *history_loss(struct history *history)
{
	return &history->loss;
}
