// SPDX-License-Identifier: MIT
/*
 * A ring is nearly sorted: only a writer that is interrupted between reserving and stamping breaks
 * the order. So one heap entry stands for a whole ring, at its oldest record, and the rare record
 * that is older than one before it (a straggler) gets an entry of its own. A straggler leaves
 * before the record that it is older than, so its space is never released too soon.
 */
#include "plan/order.h"

#include <string.h>

#include "base/buf.h"
#include "base/heap.h"
#include "base/mem.h"
#include "plan/spill.h"

/* The producers read the consumer's position at each record, so it is moved in steps. */
#define RELEASE_STEPS 64
#define STRAGGLER_RANK (UINT64_C(1) << 63)
#define PREFETCH_BYTES 1024
/* A spill takes at most so many times its ring, and all of them together so much. */
#define MOST_SPILLED_RINGS 32
#define MOST_SPILLED_BYTES (1 << 30)

struct reader {
	struct ring ring;
	struct spill spill;
	uint64_t head; /* the first record that has not left */
	uint64_t scanned;
	uint64_t released;
	/* The latest time before each of the two positions; an older record is a straggler. */
	uint64_t head_latest_ns;
	uint64_t scanned_latest_ns;
	uint64_t watermark_ns;
	bool in_heap;
	bool held_up;
};

struct order {
	struct reader *readers;
	size_t count;
	struct heap heap; /* of readers, and of stragglers' headers */
	uint64_t nr_stragglers;
	struct reader *lent; /* its head is the record last handed out */
	struct buf kept;
};

struct order *order_new(const struct ring *rings, size_t count)
{
	struct order *order = xcalloc(1, sizeof(*order));

	order->readers = xcalloc(count, sizeof(*order->readers));
	order->count = count;
	for (size_t i = 0; i < count; i++) {
		order->readers[i].ring = rings[i];
		order->readers[i].spill.capacity =
			MIN(MOST_SPILLED_RINGS * rings[i].size, MOST_SPILLED_BYTES / count);
	}
	return order;
}

void order_free(struct order *order)
{
	if (!order)
		return;
	for (size_t i = 0; i < order->count; i++)
		spill_forget(&order->readers[i].spill, UINT64_MAX);
	buf_free(&order->kept);
	heap_free(&order->heap);
	free(order->readers);
	free(order);
}

static const uint32_t *header_at(const struct reader *reader, uint64_t position)
{
	if (position < reader->spill.to)
		return (const uint32_t *)spill_at(&reader->spill, position);
	return (const uint32_t *)(reader->ring.data + (position & (reader->ring.size - 1)));
}

static uint64_t space_of(uint32_t header)
{
	return roundup(RING_HEADER_SIZE + (header & ~RING_DISCARDED), 8);
}

static uint64_t time_of(const uint32_t *header)
{
	uint64_t time_ns;

	memcpy(&time_ns, (const char *)header + RING_HEADER_SIZE, sizeof(time_ns));
	return time_ns;
}

/* The first position that has to stay in the ring. */
static uint64_t tail_of(const struct reader *reader)
{
	return MAX(reader->head, reader->spill.to);
}

static void release(struct reader *reader)
{
	reader->released = reader->head;
	spill_forget(&reader->spill, reader->head);
	__atomic_store_n(reader->ring.consumer, tail_of(reader), __ATOMIC_RELEASE);
}

/* Points the entries of stragglers that were in the ring, from `tail` on, at their copies. */
static void follow_stragglers(struct order *order, const struct reader *reader, uint64_t tail)
{
	for (size_t i = 0; i < order->heap.count; i++) {
		struct heap_entry *entry = &order->heap.entries[i];
		uint64_t offset = (uintptr_t)entry->item - (uintptr_t)reader->ring.data;

		if (entry->rank & STRAGGLER_RANK && offset < reader->ring.size)
			entry->item = (void *)header_at(
				reader, tail + ((offset - tail) & (reader->ring.size - 1)));
	}
}

static RARE void spill(struct order *order, struct reader *reader)
{
	uint64_t written = __atomic_load_n(reader->ring.producer, __ATOMIC_ACQUIRE);
	uint64_t tail = tail_of(reader), end = MAX(tail, reader->scanned);
	uint32_t word;

	if (written - tail < reader->ring.size / 4)
		return;
	while (end < written &&
	       !((word = __atomic_load_n(header_at(reader, end), __ATOMIC_ACQUIRE)) & RING_BUSY))
		end += space_of(word);
	spill_forget(&reader->spill, reader->head);
	if (end > tail && spill_add(&reader->spill, &reader->ring, tail, end)) {
		follow_stragglers(order, reader, tail);
		release(reader);
	}
}

void order_spill(struct order *order)
{
	for (size_t i = 0; i < order->count; i++)
		spill(order, &order->readers[i]);
}

/* Moves the head to the next record that is in order. Returns false if there is none yet. */
static bool seek(struct reader *reader)
{
	while (reader->head < reader->scanned) {
		const uint32_t *header = header_at(reader, reader->head);

		if (!(*header & RING_DISCARDED) && time_of(header) >= reader->head_latest_ns) {
			reader->head_latest_ns = time_of(header);
			return true;
		}
		reader->head += space_of(*header);
	}
	release(reader);
	return false;
}

static struct heap_entry entry_of(const struct order *order, struct reader *reader)
{
	return (struct heap_entry){ reader->head_latest_ns, reader - order->readers, reader };
}

static void take_back(struct order *order)
{
	struct reader *reader = order->lent;

	if (!reader)
		return;
	order->lent = NULL;
	reader->head += space_of(*header_at(reader, reader->head));
	if (reader->head - reader->released >= reader->ring.size / RELEASE_STEPS) {
		release(reader);
		if (reader->spill.to)
			order_spill(order);
	}
	reader->in_heap = seek(reader);
	if (reader->in_heap)
		heap_delay_least(&order->heap, reader->head_latest_ns);
	else
		heap_pop(&order->heap);
}

static void scan(struct order *order, struct reader *reader)
{
	uint64_t end = __atomic_load_n(reader->ring.producer, __ATOMIC_ACQUIRE);

	while (reader->scanned < end) {
		const uint32_t *header = header_at(reader, reader->scanned);
		uint32_t word = __atomic_load_n(header, __ATOMIC_ACQUIRE);

		if (word & RING_BUSY)
			break;
		__builtin_prefetch(header_at(reader, reader->scanned + PREFETCH_BYTES));
		reader->scanned += space_of(word);
		if (word & RING_DISCARDED)
			continue;
		if (time_of(header) >= reader->scanned_latest_ns)
			reader->scanned_latest_ns = time_of(header);
		else
			heap_push(&order->heap,
				  (struct heap_entry){ time_of(header),
						       STRAGGLER_RANK | order->nr_stragglers++,
						       (void *)header });
	}
	reader->held_up = reader->scanned < end;
}

uint64_t order_scan(struct order *order, uint64_t now_ns)
{
	uint64_t watermark_ns = now_ns;

	take_back(order);
	for (struct reader *reader = order->readers; reader < order->readers + order->count;
	     reader++) {
		scan(order, reader);
		if (!reader->held_up)
			reader->watermark_ns = now_ns;
		watermark_ns = MIN(watermark_ns, reader->watermark_ns);
		if (!reader->in_heap && reader->head < reader->scanned && seek(reader)) {
			heap_push(&order->heap, entry_of(order, reader));
			reader->in_heap = true;
		}
	}
	return watermark_ns;
}

const void *order_next(struct order *order, uint64_t limit_ns)
{
	const uint32_t *header;

	take_back(order);
	if (!order->heap.count || order->heap.entries[0].key > limit_ns)
		return NULL;
	if (order->heap.entries[0].rank & STRAGGLER_RANK) {
		header = heap_pop(&order->heap).item;
	} else {
		order->lent = order->heap.entries[0].item;
		header = header_at(order->lent, order->lent->head);
	}
	return (const char *)header + RING_HEADER_SIZE;
}

const void *order_keep(struct order *order, const void *record)
{
	if (order->lent && order->lent->head < order->lent->spill.to)
		return record;
	order->kept.len = 0;
	buf_add(&order->kept, (const char *)record - RING_HEADER_SIZE,
		space_of(order_size_of(record)));
	return order->kept.data + RING_HEADER_SIZE;
}

bool order_is_drained(const struct order *order)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->readers[i].held_up)
			return false;
	return !order->heap.count;
}
