/* SPDX-License-Identifier: MIT */
/*
 * Merges BPF ring buffers into one stream in time order, without copying.
 *
 * Each record begins with a 64-bit time that its writer took after reserving its space. So once a
 * ring has been read up to its producer's position, whatever else arrives in it is younger than the
 * moment before that position was read.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RING_HEADER_SIZE 8
#define RING_BUSY (1U << 31)
#define RING_DISCARDED (1U << 30)

/* As the kernel lays it out. A record that wraps goes on past the end of `data`. */
struct ring {
	const char *data;
	uint64_t size; /* a power of two */
	const uint64_t *producer;
	uint64_t *consumer;
};

struct order;

struct order *order_new(const struct ring *rings, size_t count);
void order_free(struct order *order);

/*
 * Takes in what has been written. `now_ns` was read before the call. Returns the watermark: the
 * time up to which the stream is complete. It stands still while a writer holds up a ring.
 */
uint64_t order_scan(struct order *order, uint64_t now_ns);

/* The oldest record up to `limit_ns`, which lasts until the next call; or NULL. */
const void *order_next(struct order *order, uint64_t limit_ns);

/*
 * For a reader that is held up: moves what has piled up in the rings to ordinary memory, and goes
 * on doing so until the reader has caught up. The record last handed out may be overwritten.
 */
void order_spill(struct order *order);

/* That record, or a copy of it, where it lasts until the next one whatever is spilled. */
const void *order_keep(struct order *order, const void *record);

/* Of a record that order_next() has given. */
static inline uint32_t order_size_of(const void *record)
{
	return *(const uint32_t *)((const char *)record - RING_HEADER_SIZE);
}

/* Whether every record that was written before the last scan has been handed out. */
bool order_is_drained(const struct order *order);
