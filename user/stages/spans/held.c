// SPDX-License-Identifier: MIT
#include "stages/spans/held.h"

#include "base/mem.h"
#include "model/record_copy.h"

struct held_stack {
	uint64_t hash;
	size_t users;
	size_t bytes;
	struct frame *frames;
};

static void add_name(struct buf *out, const char *name)
{
	buf_add(out, name ?: "", strlen(name ?: "") + 1);
}

static uint64_t hash_stack(struct stack stack, struct buf *scratch)
{
	scratch->len = 0;
	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.depth;
	     frame++) {
		buf_add(scratch, &frame->ip, sizeof(frame->ip));
		add_name(scratch, frame->sym);
		add_name(scratch, frame->dso);
	}
	return hash_bytes(scratch->data, scratch->len);
}

static struct held_stack *share_stack(struct held_records *all, struct stack stack)
{
	uint64_t hash = hash_stack(stack, &all->scratch);
	struct held_stack *held = idmap_get(&all->stacks, hash);

	if (!held) {
		held = xcalloc(1, sizeof(*held));
		held->hash = hash;
		held->frames = frames_copy(stack.frames, stack.depth, &held->bytes);
		all->bytes += held->bytes;
		idmap_put(&all->stacks, hash, held);
	}
	held->users++;
	return held;
}

struct held_record held_take(struct held_records *all, const struct record *record,
			     const struct stream_info *info)
{
	struct stack stack = record_stack(record);
	struct held_record held = { .stack = share_stack(all, stack) };
	struct record bare = *record;

	bare.ip = *record_location(record);
	bare.late = NULL;
	bare.depth = 0;
	held.record = record_copy(&bare, info, &held.bytes);
	held.record->stack = held.stack->frames;
	held.record->depth = stack.depth;
	all->bytes += held.bytes;
	return held;
}

void held_release(struct held_records *all, struct held_record *held)
{
	if (!held->record)
		return;
	record_free(held->record);
	all->bytes -= held->bytes;
	if (--held->stack->users)
		return;
	all->bytes -= held->stack->bytes;
	free(held->stack->frames);
	free(idmap_remove(&all->stacks, held->stack->hash));
}

void held_records_free(struct held_records *all)
{
	idmap_free(&all->stacks, NULL);
	buf_free(&all->scratch);
}
