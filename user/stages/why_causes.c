// SPDX-License-Identifier: MIT
#include "stages/why_causes.h"

#include <ctype.h>

#include "base/mem.h"
#include "model/own_frames.h"
#include "model/record_copy.h"
#include "model/wait.h"

#define MAX_LATEST_BYTES (4UL << 20)

static void add_text(struct buf *key, const char *text)
{
	buf_add(key, text ?: "", strlen(text ?: "") + 1);
}

static void add_value(struct buf *key, const struct value *value)
{
	bool has_bytes = value->type == VALUE_STR || value->type == VALUE_BYTES;

	buf_char(key, value->state);
	if (value_is_known(value))
		buf_varint(key, has_bytes ? value->len : value->u);
	buf_add(key, value->bytes, value_bytes_held(value));
}

/* A call with no name is told by its address, but a sample falls anywhere in its function. */
static void add_function(struct buf *key, const struct frame *frame, bool is_leaf)
{
	add_text(key, frame->sym ?: frame->dso);
	buf_varint(key, frame->sym || is_leaf ? 0 : frame->ip);
}

static void add_telling_functions(struct buf *key, struct stack stack)
{
	const struct frame **frames AUTO_FREE = xcalloc(stack.depth, sizeof(*frames));
	size_t count = telling_frames(stack, frames);

	buf_varint(key, count);
	for (size_t i = 0; i < count; i++)
		add_function(key, frames[i], false);
}

/* The threads of a pool differ only in their numbers. */
static void add_pool(struct buf *key, const struct value *name)
{
	for (size_t i = 0; i < value_bytes_held(name); i++)
		if (!isdigit((unsigned char)name->bytes[i]))
			buf_char(key, name->bytes[i]);
	buf_char(key, '\0');
}

/* `last` is the wait that the culprit ended. */
static void add_likeness(struct buf *key, const struct record *record, const struct record *last)
{
	struct stack stack = record_stack(record);

	buf_char(key, record->event->kind);
	if (record->event->kind == STREAM_RUNQ) {
		add_pool(key, &record->args[RUNQ_BEHIND]);
	} else if (record->event->kind == STREAM_BLOCKED) {
		add_value(key, &record->args[BLOCKED_SYSCALL]);
		add_telling_functions(key, stack);
		add_pool(key, &last->args[BLOCKED_WAKER]);
		add_telling_functions(key, record_waker_stack(last));
	} else {
		for (size_t i = 0; i < stack.depth; i++)
			add_function(key, &stack.frames[i], !i);
	}
}

static void add_addresses(struct buf *key, struct stack stack)
{
	buf_varint(key, stack.depth);
	for (size_t i = 0; i < stack.depth; i++)
		buf_varint(key, stack.frames[i].ip);
}

static void add_details(struct buf *key, const struct record *wait)
{
	for (size_t i = 0; i < wait->event->nr_fields; i++)
		add_value(key, &wait->args[i]);
	for (size_t i = 0; i < wait->nr_carried; i++)
		add_value(key, &wait->carried[i].value);
	add_addresses(key, record_waker_stack(wait));
}

static struct record *copy_named(const struct why_causes *causes, struct record bare,
				 struct stack stack, struct why_cause *owner)
{
	struct record *copy;
	size_t bytes;

	bare.stack = stack.frames;
	bare.depth = stack.depth;
	copy = record_copy(&bare, causes->info, &bytes);
	owner->bytes += bytes;
	return copy;
}

static struct why_cause *new_cause(const struct why_causes *causes, const struct record *record,
				   struct shared_record *const *waits, size_t nr_waits)
{
	struct why_cause *cause = xcalloc(1, sizeof(*cause) + nr_waits * sizeof(*cause->links));

	cause->users = 1;
	cause->record =
		copy_named(causes, (struct record){ .event = record->event, .args = record->args },
			   record_stack(record), cause);
	for (; cause->nr_links < nr_waits; cause->nr_links++) {
		const struct record *wait = waits[cause->nr_links]->record;
		struct record link = wait_waker(wait);

		link.carried = wait->carried;
		link.nr_carried = wait->nr_carried;
		cause->links[cause->nr_links] =
			copy_named(causes, link, record_waker_stack(wait), cause);
	}
	return cause;
}

static void release_cause(void *cause)
{
	why_cause_release(cause);
}

static void remember(struct why_causes *causes, uint64_t identity, struct why_cause *cause)
{
	if (causes->bytes > MAX_LATEST_BYTES) {
		idmap_free(&causes->latest, release_cause);
		causes->bytes = 0;
	}
	idmap_put(&causes->latest, identity, cause);
	causes->bytes += cause->bytes;
}

struct why_cause *why_causes_name(struct why_causes *causes, const struct record *record,
				  struct shared_record *const *waits, size_t nr_waits,
				  size_t *bytes)
{
	struct buf *key = &causes->key;
	uint64_t likeness, identity;
	struct why_cause *cause;

	key->len = 0;
	add_likeness(key, record, nr_waits ? waits[nr_waits - 1]->record : record);
	likeness = hash_bytes(key->data, key->len);
	buf_varint(key, record->pid);
	if (event_is_wait(record->event)) {
		add_addresses(key, record_stack(record));
		add_details(key, record);
	}
	for (size_t i = 1; i < nr_waits; i++)
		add_details(key, waits[i]->record);
	identity = hash_bytes(key->data, key->len);

	cause = idmap_get(&causes->latest, identity);
	if (!cause) {
		cause = new_cause(causes, record, waits, nr_waits);
		cause->likeness = likeness;
		*bytes += cause->bytes;
		remember(causes, identity, cause);
	}
	return why_cause_share(cause);
}

void why_causes_free(struct why_causes *causes)
{
	idmap_free(&causes->latest, release_cause);
	buf_free(&causes->key);
}
