/* SPDX-License-Identifier: MIT */
/* A stretch of a ring that was moved to ordinary memory, to leave the writers room. */
#pragma once

#include "plan/order.h"

/* Start with only `capacity`. Positions are the ring's. What is in it stays at its address. */
struct spill {
	uint64_t capacity;
	char *data;
	uint64_t from;
	uint64_t to; /* 0 while it is empty */
	uint64_t forgotten_bytes;
};

static inline const char *spill_at(const struct spill *spill, uint64_t position)
{
	return spill->data + (position - spill->from);
}

/* Copies a part of the ring that follows what it has. Returns false if there is no room. */
bool spill_add(struct spill *spill, const struct ring *ring, uint64_t from, uint64_t to);

/* Gives back the memory of what is before `position`; and is empty if that is all. */
void spill_forget(struct spill *spill, uint64_t position);
