// SPDX-License-Identifier: MIT
#include "stages/why/why_causes.h"

#include <ctype.h>

#include "base/mem.h"
#include "model/own_frames.h"
#include "model/record_copy.h"
#include "model/wait.h"

#define MAX_LATEST_BYTES (1UL << 20)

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
	buf_varint(key, frame->sym || (is_leaf && !frame_ticket(frame)) ? 0 : frame->ip);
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

static void add_functions(struct buf *key, struct stack stack)
{
	for (size_t i = 0; i < stack.depth; i++)
		add_function(key, &stack.frames[i], !i);
}

static void add_culprit(struct buf *key, const struct why_cause *cause)
{
	const struct record *culprit = why_culprit(cause);

	if (!culprit)
		return add_pool(key, &cause->record->args[BLOCKED_WAKER]);
	add_pool(key,
		 &(struct value){ VALUE_STR, .len = comm_length(culprit), .bytes = culprit->comm });
	add_telling_functions(key, record_stack(culprit));
}

static uint64_t likeness_of(const struct why_cause *cause)
{
	const struct record *record = cause->record;
	struct buf key AUTO(buf_free) = {};

	if (record->event->kind == STREAM_RUNQ) {
		add_pool(&key, &record->args[RUNQ_BEHIND]);
	} else if (record->event->kind == STREAM_BLOCKED) {
		add_value(&key, &record->args[BLOCKED_SYSCALL]);
		add_telling_functions(&key, record_stack(record));
		add_culprit(&key, cause);
	} else {
		add_functions(&key, record_stack(record));
	}
	return hash_bytes(key.data, key.len);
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

static struct record *copy_named(const struct stream_info *info, struct record bare,
				 struct stack stack, struct why_cause *owner)
{
	struct record *copy;
	size_t bytes;

	bare.stack = stack.frames;
	bare.depth = stack.depth;
	copy = record_copy(&bare, info, &bytes);
	owner->bytes += bytes;
	return copy;
}

static struct why_cause *new_cause(const struct stream_info *info, const struct record *record,
				   struct shared_record *const *waits, size_t nr_waits)
{
	struct why_cause *cause = xcalloc(1, sizeof(*cause) + nr_waits * sizeof(*cause->links));

	cause->users = 1;
	cause->record =
		copy_named(info, (struct record){ .event = record->event, .args = record->args },
			   record_stack(record), cause);
	for (; cause->nr_links < nr_waits; cause->nr_links++) {
		const struct record *wait = waits[cause->nr_links]->record;
		struct record link = wait_waker(wait);

		link.carried = wait->carried;
		link.nr_carried = wait->nr_carried;
		cause->links[cause->nr_links] =
			copy_named(info, link, record_waker_stack(wait), cause);
	}
	cause->likeness = likeness_of(cause);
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

static uint64_t identity_of(struct buf *key, const struct record *record,
			    struct shared_record *const *waits, size_t nr_waits)
{
	key->len = 0;
	buf_varint(key, record->event->index);
	buf_varint(key, record->pid);
	add_functions(key, record_stack(record));
	if (event_is_wait(record->event)) {
		add_addresses(key, record_stack(record));
		add_details(key, record);
	}
	for (size_t i = 1; i < nr_waits; i++)
		add_details(key, waits[i]->record);
	return hash_bytes(key->data, key->len);
}

struct why_cause *why_causes_name(struct why_causes *causes, const struct record *record,
				  struct shared_record *const *waits, size_t nr_waits,
				  size_t *bytes)
{
	uint64_t identity = identity_of(&causes->key, record, waits, nr_waits);
	struct why_cause *cause = idmap_get(&causes->latest, identity);

	if (!cause) {
		cause = new_cause(causes->info, record, waits, nr_waits);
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

static struct record *copy_redeemed(const struct stream_info *info, const struct record *record,
				    const struct ticket_table *names, struct why_cause *owner)
{
	struct frame *frames AUTO_FREE = xmemdup(record->stack, record->depth * sizeof(*frames));

	for (size_t i = 0; i < record->depth; i++)
		ticket_table_redeem(names, &frames[i]);
	return copy_named(info, *record, (struct stack){ frames, record->depth }, owner);
}

static struct why_cause *redeem(const struct stream_info *info, const struct why_cause *old,
				const struct ticket_table *names)
{
	struct why_cause *cause =
		xcalloc(1, sizeof(*cause) + old->nr_links * sizeof(*cause->links));

	cause->users = 1;
	cause->record = copy_redeemed(info, old->record, names, cause);
	cause->nr_links = old->nr_links;
	for (size_t i = 0; i < old->nr_links; i++)
		cause->links[i] = copy_redeemed(info, old->links[i], names, cause);
	cause->likeness = likeness_of(cause);
	return cause;
}

bool why_has_ticket(const struct why *why)
{
	for (size_t i = 0; i < why->count; i++) {
		const struct why_cause *cause = why->parts[i].cause;

		for (size_t j = 0; cause && j <= cause->nr_links; j++)
			if (stack_has_ticket(record_stack(j ? cause->links[j - 1] : cause->record)))
				return true;
	}
	return false;
}

struct why why_redeemed(const struct why *why, const struct ticket_table *names,
			const struct stream_info *info)
{
	struct why named = {};

	for (size_t i = 0; i < why->count; i++) {
		struct why_part part = why->parts[i];

		part.cause = part.cause ? redeem(info, part.cause, names) : NULL;
		why_merge(&named, &(struct why){ &part, 1 }, NULL);
		why_cause_release(part.cause);
	}
	return named;
}
