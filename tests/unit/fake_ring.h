/* SPDX-License-Identifier: MIT */
/* A BPF ring buffer in ordinary memory, whose records are a time and a serial number. */
#pragma once

#include "base/mem.h"
#include "plan/order.h"

struct fake_record {
	uint32_t header;
	uint32_t unused;
	uint64_t time_ns;
	uint64_t serial;
	uint64_t padding;
};

struct fake_ring {
	uint64_t producer;
	uint64_t consumer;
	uint64_t size;
	struct fake_record *records;
};

/* `capacity` is a power of two. */
static inline struct ring fake_ring_init(struct fake_ring *ring, size_t capacity)
{
	*ring = (struct fake_ring){ .size = capacity * sizeof(*ring->records),
				    .records = xcalloc(capacity, sizeof(*ring->records)) };
	return (struct ring){ (const char *)ring->records, ring->size, &ring->producer,
			      &ring->consumer };
}

/* NULL if the ring is full. */
static inline struct fake_record *fake_reserve(struct fake_ring *ring)
{
	struct fake_record *record = &ring->records[ring->producer % ring->size / sizeof(*record)];

	if (ring->producer - ring->consumer == ring->size)
		return NULL;
	*record =
		(struct fake_record){ .header = RING_BUSY | (sizeof(*record) - RING_HEADER_SIZE) };
	ring->producer += sizeof(*record);
	return record;
}

static inline void fake_commit(struct fake_record *record, uint64_t time_ns, uint64_t serial)
{
	record->time_ns = time_ns;
	record->serial = serial;
	record->header &= ~RING_BUSY;
}
