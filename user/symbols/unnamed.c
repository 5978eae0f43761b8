// SPDX-License-Identifier: MIT
#include "symbols/unnamed.h"

#include "base/mem.h"
#include "model/record_copy.h"

/* A copy, which outlives its record. */
struct held {
	struct unnamed unnamed;
	struct moment moment;
	struct frame *location; /* these two own their names, once they are known */
	struct frame *stack;
	struct raw_stack raw;
	struct user_state state;
	uint64_t words[]; /* the kernel's addresses, the user's, the interpreter's, and the stack */
};

static struct stack stack_now(struct late_frames *late)
{
	struct unnamed *unnamed = container_of(late, struct unnamed, late);

	if (unnamed->raw)
		unnamed->stack.depth = symbolizer_stack(unnamed->symbolizer, unnamed->pid,
							unnamed->raw, &unnamed->stack.frames);
	unnamed->raw = NULL;
	return unnamed->stack;
}

static void take_leaf(struct unnamed *unnamed)
{
	struct stack stack = unnamed->late.stack(&unnamed->late);

	if (stack.depth && stack.frames->language) {
		unnamed->location = *stack.frames;
		unnamed->wants_name = false;
	} else if (unnamed->is_at_leaf) {
		unnamed->location.ip = stack.depth ? stack.frames->ip : 0;
		unnamed->wants_name &= unnamed->location.ip != 0;
	}
	unnamed->is_at_leaf = unnamed->may_be_interpreted = false;
}

static const struct frame *location_now(struct late_frames *late)
{
	struct unnamed *unnamed = container_of(late, struct unnamed, late);

	if (unnamed->is_at_leaf || unnamed->may_be_interpreted)
		take_leaf(unnamed);
	if (unnamed->wants_name)
		symbolizer_name(unnamed->symbolizer, unnamed->pid, &unnamed->location);
	unnamed->wants_name = false;
	return &unnamed->location;
}

static void keep_stack(struct held *held, size_t *bytes)
{
	struct stack *stack = &held->unnamed.stack;

	stack->frames = held->stack = frames_copy(stack->frames, stack->depth, bytes);
}

static void keep_location(struct held *held, size_t *bytes)
{
	held->location = frames_copy(&held->unnamed.location, 1, bytes);
	held->unnamed.location = *held->location;
}

static struct stack stack_then(struct late_frames *late)
{
	struct held *held = container_of(late, struct held, unnamed.late);

	if (held->unnamed.raw) {
		symbolizer_recall(held->unnamed.symbolizer, &held->moment);
		stack_now(late);
		symbolizer_recall(held->unnamed.symbolizer, NULL);
		keep_stack(held, &(size_t){ 0 });
	}
	return held->unnamed.stack;
}

static const struct frame *location_then(struct late_frames *late)
{
	struct held *held = container_of(late, struct held, unnamed.late);

	if (held->unnamed.is_at_leaf || held->unnamed.may_be_interpreted)
		take_leaf(&held->unnamed);
	if (held->unnamed.wants_name) {
		symbolizer_recall(held->unnamed.symbolizer, &held->moment);
		location_now(late);
		symbolizer_recall(held->unnamed.symbolizer, NULL);
		keep_location(held, &(size_t){ 0 });
	}
	return &held->unnamed.location;
}

static size_t raw_size(const struct raw_stack *raw)
{
	return (raw->kernel_depth + raw->user_depth) * sizeof(uint64_t) + raw->interpreted.size +
	       (raw->state ? raw->state->stack_size : 0);
}

static void *append(char **room, const void *part, size_t size)
{
	void *copy = size ? memcpy(*room, part, size) : NULL;

	*room += size;
	return copy;
}

static void keep_raw(struct held *held)
{
	struct raw_stack *raw = &held->raw;
	char *room = (char *)held->words;

	*raw = *held->unnamed.raw;
	held->unnamed.raw = raw;
	raw->kernel = append(&room, raw->kernel, raw->kernel_depth * sizeof(uint64_t));
	raw->user = append(&room, raw->user, raw->user_depth * sizeof(uint64_t));
	raw->interpreted.bytes = append(&room, raw->interpreted.bytes, raw->interpreted.size);
	if (!raw->state)
		return;
	held->state = *raw->state;
	held->state.stack = append(&room, held->state.stack, held->state.stack_size);
	raw->state = &held->state;
}

static void free_held(struct late_frames *late)
{
	struct held *held = container_of(late, struct held, unnamed.late);

	symbolizer_release(held->unnamed.symbolizer, &held->moment);
	free(held->location);
	free(held->stack);
	free(held);
}

static struct late_frames *copy_held(struct late_frames *late, size_t *bytes);

static struct late_frames *hold(const struct unnamed *unnamed, struct moment moment, size_t *bytes)
{
	size_t size = sizeof(struct held) + (unnamed->raw ? raw_size(unnamed->raw) : 0);
	struct held *held = xreallocarray(NULL, 1, size);

	*bytes += size;
	held->unnamed = *unnamed;
	held->unnamed.late =
		(struct late_frames){ location_then, stack_then, copy_held, free_held };
	held->moment = moment;
	held->location = held->stack = NULL;
	if (unnamed->raw)
		keep_raw(held);
	else
		keep_stack(held, bytes);
	if (unnamed->location.sym || unnamed->location.dso)
		keep_location(held, bytes);
	return &held->unnamed.late;
}

static struct late_frames *copy_held(struct late_frames *late, size_t *bytes)
{
	const struct held *held = container_of(late, struct held, unnamed.late);

	return hold(&held->unnamed, moment_share(&held->moment), bytes);
}

static struct late_frames *copy_now(struct late_frames *late, size_t *bytes)
{
	const struct unnamed *unnamed = container_of(late, struct unnamed, late);

	return hold(unnamed, symbolizer_hold(unnamed->symbolizer, unnamed->pid, bytes), bytes);
}

void unnamed_init(struct unnamed *unnamed, struct symbolizer *symbolizer)
{
	*unnamed = (struct unnamed){ { location_now, stack_now, copy_now, NULL }, symbolizer };
}

void unnamed_attach(struct unnamed *unnamed, struct record *record, const struct raw_stack *stack,
		    unsigned int flags)
{
	symbolizer_set_time(unnamed->symbolizer, record->time_ns);
	unnamed->pid = record->pid;
	unnamed->raw = stack;
	unnamed->stack.depth = 0;
	unnamed->location = record->ip;
	unnamed->is_at_leaf = flags & LOCATE_BY_LEAF;
	unnamed->wants_name = flags & NAME_LOCATION;
	unnamed->may_be_interpreted =
		stack && stack->interpreted.language && record->event->kind == STREAM_SAMPLE;
	record->late = stack || unnamed->wants_name ? &unnamed->late : NULL;
}
