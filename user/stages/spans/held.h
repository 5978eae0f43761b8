/* SPDX-License-Identifier: MIT */
/* Records that are held for long, with their frames named. Equal stacks are kept once. */
#pragma once

#include "base/hashmap.h"
#include "model/record.h"

/* A zeroed one is empty. */
struct held_records {
	struct idmap stacks;
	struct buf scratch;
	size_t bytes; /* of all that is held */
};

struct held_record {
	struct record *record; /* NULL if nothing is held */
	struct held_stack *stack;
	size_t bytes;
};

struct held_record held_take(struct held_records *all, const struct record *record,
			     const struct stream_info *info);
void held_release(struct held_records *all, struct held_record *held);

/* Once each has been released. */
void held_records_free(struct held_records *all);
