// SPDX-License-Identifier: MIT
#include "recording/perf_deferred.h"

#include <sys/queue.h>

#include "base/mem.h"
#include "parse/trace/perf_record.h"
#include "recording/perf_sample.h"

/* All samples of one visit to the kernel share it. */
struct chain {
	size_t users;
	struct cursor addresses; /* over `bytes` */
	uint8_t bytes[];
};

struct held {
	STAILQ_ENTRY(held) in_line;
	STAILQ_ENTRY(held) of_visit;
	struct visit *awaited; /* or NULL */
	struct chain *chain;   /* or NULL */
	bool is_overtaken;     /* it has left the line, and joins it again with its chain */
	uint8_t bytes[];
};

STAILQ_HEAD(held_list, held);

/* A thread's latest stay in the kernel. */
struct visit {
	uint32_t tid;
	uint64_t cookie;
	struct chain *chain; /* NULL until it has come */
	struct held_list waiting;
};

struct perf_deferred {
	const struct perf_header *header;
	struct held_list line;
	size_t bytes_in_line;
	size_t bytes_aside;  /* of visits, chains and overtaken samples */
	struct idmap visits; /* by tid */
	struct held *lent;
};

static bool defers_chains(const struct perf_event_attr *attr)
{
	uint64_t flags;

	memcpy(&flags,
	       (const char *)attr + offsetof(struct perf_event_attr, read_format) +
		       sizeof(attr->read_format),
	       sizeof(flags));
	return flags & ATTR_DEFERS_CHAINS;
}

struct perf_deferred *perf_deferred_new(const struct perf_header *header)
{
	struct perf_deferred *deferred;
	bool is_needed = false;

	for (size_t i = 0; i < header->nr_events; i++)
		is_needed |= defers_chains(&header->events[i]->attr);
	if (!is_needed)
		return NULL;
	deferred = xcalloc(1, sizeof(*deferred));
	deferred->header = header;
	STAILQ_INIT(&deferred->line);
	return deferred;
}

static const struct stored_record *record_of(const struct held *held)
{
	return (const void *)held->bytes;
}

static size_t size_of(const struct held *held)
{
	return sizeof(*held) + record_of(held)->size;
}

static struct chain *chain_get(struct chain *chain)
{
	if (chain)
		chain->users++;
	return chain;
}

static void chain_put(struct perf_deferred *deferred, struct chain *chain)
{
	if (!chain || --chain->users)
		return;
	deferred->bytes_aside -= sizeof(*chain) + chain->addresses.left;
	free(chain);
}

static void join_line(struct perf_deferred *deferred, struct held *held)
{
	STAILQ_INSERT_TAIL(&deferred->line, held, in_line);
	deferred->bytes_in_line += size_of(held);
}

/* Lets the samples of a visit go, with its chain if that has come. */
static void end_wait(struct perf_deferred *deferred, struct visit *visit)
{
	struct held *held;

	STAILQ_FOREACH(held, &visit->waiting, of_visit)
	{
		held->awaited = NULL;
		held->chain = chain_get(visit->chain);
		if (held->is_overtaken) {
			deferred->bytes_aside -= size_of(held);
			join_line(deferred, held);
		}
	}
	STAILQ_INIT(&visit->waiting);
}

static void free_visit(struct perf_deferred *deferred, struct visit *visit)
{
	if (!visit)
		return;
	end_wait(deferred, visit);
	chain_put(deferred, visit->chain);
	deferred->bytes_aside -= sizeof(*visit);
	free(visit);
}

static void end_visit(struct perf_deferred *deferred, uint32_t tid)
{
	free_visit(deferred, idmap_remove(&deferred->visits, tid));
}

/* A new cookie shows that the last one's chain will not come. */
static struct visit *visit_for(struct perf_deferred *deferred, uint32_t tid, uint64_t cookie)
{
	struct visit *visit = idmap_get(&deferred->visits, tid);

	if (visit && visit->cookie == cookie)
		return visit;
	visit = xcalloc(1, sizeof(*visit));
	visit->tid = tid;
	visit->cookie = cookie;
	STAILQ_INIT(&visit->waiting);
	deferred->bytes_aside += sizeof(*visit);
	free_visit(deferred, idmap_put(&deferred->visits, tid, visit));
	return visit;
}

static void see_sample(struct perf_deferred *deferred, const struct perf_event_attr *attr,
		       struct held *held)
{
	struct perf_sample sample;
	struct visit *visit;
	uint64_t cookie;

	if (!perf_sample_parse(attr, record_of(held), &sample) ||
	    !perf_sample_cookie(&sample, &cookie))
		return;
	visit = visit_for(deferred, sample.tid, cookie);
	held->chain = chain_get(visit->chain);
	if (!held->chain) {
		held->awaited = visit;
		STAILQ_INSERT_TAIL(&visit->waiting, held, of_visit);
	}
}

static void see_chain(struct perf_deferred *deferred, uint32_t tid, struct cursor body)
{
	struct visit *visit = idmap_get(&deferred->visits, tid);
	uint64_t cookie = cursor_u64(&body);
	uint64_t depth = cursor_u64(&body);
	size_t size = depth * sizeof(uint64_t);
	struct chain *chain;

	if (body.failed || depth > body.left / sizeof(uint64_t) || !visit ||
	    visit->cookie != cookie || visit->chain)
		return;
	chain = xcalloc(1, sizeof(*chain) + size);
	chain->addresses = cursor_over(memcpy(chain->bytes, body.at, size), size);
	deferred->bytes_aside += sizeof(*chain) + size;
	visit->chain = chain_get(chain);
	end_wait(deferred, visit);
	/* It is kept for the samples that come while the thread is on its way out. */
	if (deferred->bytes_aside > MAX_DEFERRED_BYTES / 2)
		end_visit(deferred, tid);
}

void perf_deferred_add(struct perf_deferred *deferred, const struct stored_record *record)
{
	const struct perf_header_event *event = perf_header_event_of(deferred->header, record);
	const struct perf_event_attr *attr = &(event ?: deferred->header->events[0])->attr;
	struct held *held = xcalloc(1, sizeof(*held) + record->size);
	struct perf_record parsed;

	memcpy(held->bytes, record, record->size);
	if (record->type == PERF_RECORD_SAMPLE) {
		see_sample(deferred, attr, held);
	} else if (perf_record_parse(record, record->size,
				     attr->sample_id_all ? attr->sample_type : 0, &parsed)) {
		if (record->type == STORED_DEFERRED_CHAIN)
			see_chain(deferred, parsed.trailer.tid, stored_body(record));
		else if (record->type == PERF_RECORD_EXIT)
			end_visit(deferred, parsed.record.tid);
	}
	join_line(deferred, held);
}

void perf_deferred_finish(struct perf_deferred *deferred)
{
	struct idmap_entry *entry;

	for (size_t position = 0; (entry = idmap_next(&deferred->visits, &position));)
		free_visit(deferred, entry->value);
	idmap_free(&deferred->visits, NULL);
}

static struct held *leave_line(struct perf_deferred *deferred)
{
	struct held *held = STAILQ_FIRST(&deferred->line);

	STAILQ_REMOVE_HEAD(&deferred->line, in_line);
	deferred->bytes_in_line -= size_of(held);
	return held;
}

/* Moves the samples that wait at the head of a full line out of the way, or gives up on them. */
static void make_room(struct perf_deferred *deferred)
{
	while (deferred->bytes_in_line > MAX_DEFERRED_BYTES) {
		struct held *held = STAILQ_FIRST(&deferred->line);

		if (!held->awaited)
			return;
		if (deferred->bytes_aside > MAX_DEFERRED_BYTES) {
			end_visit(deferred, held->awaited->tid);
			return;
		}
		leave_line(deferred)->is_overtaken = true;
		deferred->bytes_aside += size_of(held);
	}
}

const struct stored_record *perf_deferred_next(struct perf_deferred *deferred,
					       const struct cursor **chain)
{
	struct held *held;

	if (deferred->lent)
		chain_put(deferred, deferred->lent->chain);
	free(deferred->lent);
	deferred->lent = NULL;
	*chain = NULL;

	make_room(deferred);
	held = STAILQ_FIRST(&deferred->line);
	if (!held || held->awaited)
		return NULL;
	deferred->lent = leave_line(deferred);
	*chain = held->chain ? &held->chain->addresses : NULL;
	return record_of(held);
}

void perf_deferred_free(struct perf_deferred *deferred)
{
	const struct cursor *chain;

	if (!deferred)
		return;
	perf_deferred_finish(deferred);
	while (perf_deferred_next(deferred, &chain))
		continue;
	free(deferred);
}
