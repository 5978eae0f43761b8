// SPDX-License-Identifier: MIT
#include "host/bpf/wait_queue.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "host/bpf/wait_args.h"
#include "model/record_copy.h"

#define MAX_HELD_BYTES (128UL << 20)
/* A waker's stack is of no use if the thread had not gone to sleep, and nothing tells of that. */
#define WAKER_LIFE_NS NSEC_PER_SEC

/* A sleep and the wait for a CPU after it have the same stack. */
struct owed_stack {
	uint64_t ticket;
	struct record *frames; /* NULL until it comes */
	size_t bytes;
	size_t users;
};

struct held {
	struct held *next;
	struct record *record;
	struct owed_stack *stack; /* or NULL */
	size_t bytes;
};

struct wait_queue {
	const struct unpacker *unpacker;
	struct wait_args args;
	uint64_t from_ns;
	uint64_t until_ns;

	struct held *first;
	struct held **last;
	struct held *lent;
	size_t bytes;
	struct idmap owed;	/* by ticket */
	struct idmap wakers[2]; /* records by ticket: the newer, and the older */
	uint64_t wakers_since_ns;
	uint64_t nr_stackless;
};

struct wait_queue *wait_queue_new(const struct unpacker *unpacker)
{
	struct wait_queue *queue = xcalloc(1, sizeof(*queue));

	queue->unpacker = unpacker;
	queue->last = &queue->first;
	return queue;
}

void wait_queue_set_run(struct wait_queue *queue, uint64_t from_ns, uint64_t until_ns)
{
	queue->from_ns = from_ns;
	queue->until_ns = until_ns;
}

static void release(struct wait_queue *queue, struct held *held)
{
	struct owed_stack *stack = held->stack;

	if (stack && !--stack->users) {
		if (!stack->frames)
			idmap_remove(&queue->owed, stack->ticket);
		queue->bytes -= stack->bytes;
		record_free(stack->frames);
		free(stack);
	}
	queue->bytes -= held->bytes;
	record_free(held->record);
	free(held);
}

static void free_record(void *record)
{
	record_free(record);
}

void wait_queue_free(struct wait_queue *queue)
{
	if (!queue)
		return;
	while (wait_queue_next(queue, UINT64_MAX))
		continue;
	idmap_free(&queue->owed, NULL);
	idmap_free(&queue->wakers[0], free_record);
	idmap_free(&queue->wakers[1], free_record);
	wait_args_free(&queue->args);
	free(queue);
}

static struct owed_stack *owe(struct wait_queue *queue, uint64_t ticket)
{
	struct owed_stack *stack = idmap_get(&queue->owed, ticket);

	if (!stack) {
		stack = xcalloc(1, sizeof(*stack));
		stack->ticket = ticket;
		idmap_put(&queue->owed, ticket, stack);
	}
	stack->users++;
	return stack;
}

static void hold(struct wait_queue *queue, const struct record *record, uint64_t ticket)
{
	struct held *held = xcalloc(1, sizeof(*held));

	held->record = record_copy(record, &queue->unpacker->info, &held->bytes);
	held->record->time_ns = MIN(record->time_ns, queue->until_ns);
	held->stack = ticket ? owe(queue, ticket) : NULL;
	queue->bytes += held->bytes;
	*queue->last = held;
	queue->last = &held->next;
}

static struct record *copy_frames(const struct wait_queue *queue, struct record record,
				  size_t *bytes)
{
	record.args = NULL;
	return record_copy(&record, &queue->unpacker->info, bytes);
}

static void keep_waker(struct wait_queue *queue, const struct record *record, uint64_t ticket)
{
	if (record->time_ns - queue->wakers_since_ns > WAKER_LIFE_NS) {
		idmap_free(&queue->wakers[1], free_record);
		queue->wakers[1] = queue->wakers[0];
		queue->wakers[0] = (struct idmap){};
		queue->wakers_since_ns = record->time_ns;
	}
	record_free(
		idmap_put(&queue->wakers[0], ticket, copy_frames(queue, *record, &(size_t){ 0 })));
}

static void take_stack(struct wait_queue *queue, const struct record *record,
		       const struct bt_ticket *ticket)
{
	struct owed_stack *stack = idmap_remove(&queue->owed, ticket->number);

	if (stack) {
		stack->frames = copy_frames(queue, *record, &stack->bytes);
		queue->bytes += stack->bytes;
	} else if (ticket->code_version) {
		keep_waker(queue, record, ticket->number);
	}
}

static bool passes_filter(const struct wait_queue *queue, const struct record *record)
{
	const struct filter *filter =
		queue->unpacker->plan->request.streamed[record->event->index].filter;

	return !filter || filter_accepts(filter, record);
}

/* BPF writes a wait once, however many of the events want it. */
static void take_wait(struct wait_queue *queue, struct record record, const struct bt_wait *wait)
{
	const struct stream_info *info = &queue->unpacker->info;
	uint64_t since_ns = record.time_ns - record.duration_ns;
	uint64_t start_ns = MAX(since_ns, queue->from_ns);
	bool is_cut = record.time_ns > queue->until_ns;
	struct record *waker = idmap_remove(&queue->wakers[0], wait->waker_ticket)
				       ?: idmap_remove(&queue->wakers[1], wait->waker_ticket);

	record.time_ns = MIN(record.time_ns, queue->until_ns);
	record.duration_ns = record.time_ns - start_ns;
	record.args = wait_args_read(&queue->args, queue->unpacker, since_ns < start_ns, is_cut);
	record.waker = is_cut ? NULL : waker;
	record.late = NULL;
	for (size_t i = 0; start_ns <= record.time_ns && i < info->nr_events; i++) {
		record.event = &info->events[i];
		if (record.event->kind == (wait->is_blocked ? STREAM_BLOCKED : STREAM_RUNQ) &&
		    passes_filter(queue, &record))
			hold(queue, &record, wait->ticket);
	}
	record_free(waker);
}

/* Running time that no sample fell in has not been through the kernel's filter. */
static bool is_unwanted(const struct wait_queue *queue, const struct record *record)
{
	return record->event->parts & PART_FOR_WALL && !record->ip.ip &&
	       !passes_filter(queue, record);
}

bool wait_queue_take(struct wait_queue *queue, const struct record *record)
{
	const struct unpacker *unpacker = queue->unpacker;
	bool is_event = record->kind == RECORD_EVENT;

	if (is_event && unpacker->ticket)
		take_stack(queue, record, unpacker->ticket);
	else if (is_event && unpacker->wait)
		take_wait(queue, *record, unpacker->wait);
	else if (is_event && is_unwanted(queue, record))
		return true;
	else if (queue->first || record->time_ns > queue->until_ns)
		hold(queue, record, 0);
	else
		return false;
	return true;
}

const struct record *wait_queue_next(struct wait_queue *queue, uint64_t due_ns)
{
	struct held *held = queue->first;

	if (queue->lent)
		release(queue, queue->lent);
	queue->lent = NULL;
	if (!held)
		return NULL;
	if (held->stack && held->stack->frames)
		held->record->late = held->stack->frames->late;
	else if (held->stack && held->record->time_ns > due_ns && queue->bytes < MAX_HELD_BYTES)
		return NULL;
	else
		queue->nr_stackless += !!held->stack;
	queue->first = held->next;
	if (!queue->first)
		queue->last = &queue->first;
	queue->lent = held;
	return held->record;
}

uint64_t wait_queue_oldest_ns(const struct wait_queue *queue)
{
	return queue->first ? queue->first->record->time_ns : queue->until_ns;
}

void wait_queue_report(const struct wait_queue *queue, struct loss_notes *notes)
{
	if (queue->nr_stackless)
		loss_notes_add(notes,
			       "%" PRIu64
			       " waits lack their stack, which was lost or came too late; "
			       "leave out the short ones with --slower",
			       queue->nr_stackless);
}
