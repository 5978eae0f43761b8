/* SPDX-License-Identifier: MIT */
/* A priority queue for merging by time. Equal keys leave by rising `rank`. Zeroed, it is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct heap_entry {
	uint64_t key;
	uint64_t rank;
	void *item;
};

struct heap {
	struct heap_entry *entries; /* entries[0] is the least */
	size_t count;
};

void heap_push(struct heap *heap, struct heap_entry entry);
/* These three need a heap that is not empty. */
struct heap_entry heap_pop(struct heap *heap);
void heap_replace_least(struct heap *heap, struct heap_entry entry);

/* The least entry has a later key now. */
static inline void heap_delay_least(struct heap *heap, uint64_t key)
{
	if (heap->count == 1)
		heap->entries[0].key = key;
	else
		heap_replace_least(heap, (struct heap_entry){ key, heap->entries[0].rank,
							      heap->entries[0].item });
}

void heap_free(struct heap *heap);
