/* SPDX-License-Identifier: MIT */
/*
 * Names that come after the frames that need them, as when a JVM writes its map at exit. Such a
 * frame has no `sym`, and its `offset` is a ticket: an even number that is not 0, plus one if the
 * frame's address lies a byte past the one that is to be named.
 */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "base/hashmap.h"
#include "model/record.h"

struct late_name {
	uint64_t ticket;
	uint64_t offset;
	const char *sym;
};

/*
 * A source's, for the one sink that sets `are_wanted` and empties `queue`. Without one, no
 * ticket.
 */
struct late_names {
	bool are_wanted;
	size_t nr_open_tickets;
	size_t nr_forgone; /* records that the sink had no room to hold back any longer */
	struct buf queue;  /* of late_name_put() */
};

/* As in a recording. The taken name is in place; false at the end, or if `in` has failed. */
void late_name_put(struct buf *out, const struct late_name *name);
bool late_name_take(struct cursor *in, struct late_name *name);

/* 0 if the frame waits for no name. */
static inline uint64_t frame_ticket(const struct frame *frame)
{
	return frame->sym ? 0 : frame->offset & ~UINT64_C(1);
}

static inline bool stack_has_ticket(struct stack stack)
{
	for (size_t i = 0; i < stack.depth; i++)
		if (frame_ticket(&stack.frames[i]))
			return true;
	return false;
}

/* The names that have come. A zeroed table is empty. */
struct ticket_table {
	struct idmap by_ticket;
	struct strmap texts;
	size_t bytes; /* about what it takes */
};

void ticket_table_add(struct ticket_table *table, const struct late_name *name);
void ticket_table_free(struct ticket_table *table);

/*
 * Takes the frame's ticket away, and gives it the name, if any, which lasts as long as the
 * table.
 */
void ticket_table_redeem(const struct ticket_table *table, struct frame *frame);
