// SPDX-License-Identifier: MIT
#include "stages/tables/name_wait.h"

#include "base/mem.h"
#include "model/late_names.h"
#include "model/record_copy.h"
#include "model/wait.h"
#include "stages/why/why_causes.h"

/* Some 300,000 samples. Past this, what is held goes on with the names that there are. */
#define MAX_HELD_BYTES (128UL << 20)
#define ENTRY_OVERHEAD 96

struct held_record {
	struct record *record; /* without frames */
	/* The location, the stack and the waker's stack, as indexes into `frames`. */
	const struct strmap_entry *path;
	size_t waker_depth;
};

/* A frame as a key, with no padding. Its texts are those of `texts`. */
struct frame_key {
	uint64_t ip, offset;
	uint32_t inlined, language;
	const char *sym, *dso, *srcline;
};

/* Stacks are long and repeat, so each text, frame and stack is kept once. */
struct name_wait {
	struct stage stage;
	const struct stream_info *info;
	struct held_record *held;
	size_t nr_held;
	size_t bytes;
	struct strmap texts;
	struct strmap frames;
	struct strmap paths;
	struct ticket_table names;
	struct buf scratch;
};

static const struct strmap_entry *intern(struct name_wait *wait, struct strmap *map,
					 const void *key, size_t len)
{
	size_t count = map->count;
	const struct strmap_entry *entry = strmap_add(map, key, len);

	wait->bytes += entry->index == count ? len + ENTRY_OVERHEAD : 0;
	return entry;
}

static const char *intern_text(struct name_wait *wait, const char *text)
{
	return text ? intern(wait, &wait->texts, text, strlen(text))->key : NULL;
}

static void add_to_path(struct name_wait *wait, const struct frame *frame)
{
	const struct frame_key key = {
		frame->ip,
		frame->offset,
		frame->inlined,
		frame->language,
		intern_text(wait, frame->sym),
		intern_text(wait, frame->dso),
		intern_text(wait, frame->srcline),
	};

	buf_varint(&wait->scratch, intern(wait, &wait->frames, &key, sizeof(key))->index);
}

static size_t add_stack_to_path(struct name_wait *wait, struct stack stack)
{
	for (size_t i = 0; i < stack.depth; i++)
		add_to_path(wait, &stack.frames[i]);
	return stack.depth;
}

static void hold(struct name_wait *wait, const struct record *record)
{
	struct held_record *held = ARRAY_PUSH(wait->held, wait->nr_held);
	struct record bare = *record;
	size_t bytes;

	wait->scratch.len = 0;
	add_to_path(wait, record_location(record));
	add_stack_to_path(wait, record_stack(record));
	held->waker_depth = add_stack_to_path(wait, record_waker_stack(record));
	held->path = intern(wait, &wait->paths, wait->scratch.data, wait->scratch.len);

	bare.ip = (struct frame){};
	bare.late = NULL;
	bare.waker = NULL;
	bare.depth = 0;
	held->record = record_copy(&bare, wait->info, &bytes);
	wait->bytes += bytes + sizeof(*held);
}

static struct frame take_from_path(const struct name_wait *wait, struct cursor *path)
{
	struct frame_key key;
	struct frame frame;

	memcpy(&key, wait->frames.entries[cursor_varint(path)]->key, sizeof(key));
	frame = (struct frame){ key.ip,	     key.offset,  key.sym,     key.dso,
				key.srcline, key.inlined, key.language };
	ticket_table_redeem(&wait->names, &frame);
	return frame;
}

static int pass_held(struct name_wait *wait, const struct held_record *held, struct error *err)
{
	struct cursor path = cursor_over(held->path->key, held->path->len);
	struct record record = *held->record, waker = { .depth = held->waker_depth };
	struct why why AUTO(why_free) = {};
	struct frame *stack;

	wait->scratch.len = 0;
	stack = (struct frame *)buf_room(&wait->scratch, path.left * sizeof(*stack));
	record.ip = take_from_path(wait, &path);
	record.stack = stack;
	while (path.left)
		stack[record.depth++] = take_from_path(wait, &path);
	record.depth -= waker.depth;
	waker.stack = stack + record.depth;
	record.waker = waker.depth ? &waker : NULL;
	if (record.why) {
		why = why_redeemed(record.why, &wait->names, wait->info);
		record.why = &why;
	}
	return stage_pass(&wait->stage, &record, err);
}

static void take_names(struct name_wait *wait)
{
	struct buf *queue = &wait->info->late_names->queue;
	struct cursor in = cursor_over(queue->data, queue->len);
	struct late_name name;

	while (late_name_take(&in, &name))
		ticket_table_add(&wait->names, &name);
	queue->len = 0;
}

static int release_all(struct name_wait *wait, struct error *err)
{
	int state = SINK_OPEN;

	take_names(wait);
	for (size_t i = 0; i < wait->nr_held; i++) {
		if (state == SINK_OPEN)
			state = pass_held(wait, &wait->held[i], err);
		record_free(wait->held[i].record);
	}
	wait->nr_held = wait->bytes = 0;
	strmap_free(&wait->texts, NULL);
	strmap_free(&wait->frames, NULL);
	strmap_free(&wait->paths, NULL);
	ticket_table_free(&wait->names);
	return state;
}

static bool has_ticket(const struct record *record)
{
	return stack_has_ticket(record_stack(record)) ||
	       stack_has_ticket(record_waker_stack(record)) ||
	       frame_ticket(record_location(record)) ||
	       (record->why && why_has_ticket(record->why));
}

static int name_wait_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct name_wait *wait = container_of(sink, struct name_wait, stage.sink);

	if (record->kind != RECORD_EVENT || !has_ticket(record))
		return stage_pass(&wait->stage, record, err);
	hold(wait, record);
	if (wait->bytes + wait->names.bytes < MAX_HELD_BYTES)
		return SINK_OPEN;
	wait->info->late_names->nr_forgone += wait->nr_held;
	return release_all(wait, err);
}

static int name_wait_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct name_wait *wait = container_of(sink, struct name_wait, stage.sink);
	int state = SINK_OPEN;

	take_names(wait);
	if (!wait->info->late_names->nr_open_tickets || !wait->nr_held)
		state = release_all(wait, err);
	return state == SINK_OPEN ? stage_flush(sink, complete_ns, err) : state;
}

static int name_wait_close(struct record_sink *sink, struct error *err)
{
	struct name_wait *wait = container_of(sink, struct name_wait, stage.sink);
	bool failed = release_all(wait, err) < 0;
	struct error later;
	int result = stage_close_next(&wait->stage, failed ? &later : err);

	buf_free(&wait->scratch);
	free(wait->held);
	free(wait);
	return failed ? -1 : result;
}

void name_wait_append(struct chain *chain)
{
	struct name_wait *wait;

	if (!chain->info->late_names)
		return;
	chain->info->late_names->are_wanted = true;
	wait = xcalloc(1, sizeof(*wait));
	wait->stage.sink =
		(struct record_sink){ name_wait_write, name_wait_flush, name_wait_close };
	wait->info = chain->info;
	chain_append(chain, &wait->stage, chain->info);
}
