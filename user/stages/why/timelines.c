// SPDX-License-Identifier: MIT
#include "stages/why/timelines.h"

#include "base/mem.h"
#include "model/field.h"

void timelines_init(struct timelines *all, const struct stream_info *info)
{
	*all = (struct timelines){ .causes.info = info };
	TAILQ_INIT(&all->unnamed.stints);
	TAILQ_INIT(&all->named.stints);
}

static struct stint_queue *queue_of(struct timelines *all, const struct stint *stint)
{
	return stint->unnamed ? &all->unnamed : &all->named;
}

static void join_queue(struct timelines *all, struct stint *stint)
{
	struct stint_queue *queue = queue_of(all, stint);

	TAILQ_INSERT_TAIL(&queue->stints, stint, by_age);
	queue->bytes += stint->bytes;
}

static void leave_queue(struct timelines *all, struct stint *stint)
{
	struct stint_queue *queue = queue_of(all, stint);

	TAILQ_REMOVE(&queue->stints, stint, by_age);
	queue->bytes -= stint->bytes;
}

static void release_records(struct stint *stint)
{
	if (stint->unnamed)
		shared_record_release(stint->unnamed);
	while (stint->nr_waits)
		shared_record_release(stint->waits[--stint->nr_waits]);
	stint->unnamed = NULL;
}

struct why_cause *timelines_cause(struct timelines *all, struct stint *stint)
{
	if (!stint->unnamed)
		return stint->cause;
	leave_queue(all, stint);
	stint->bytes = sizeof(*stint) + stint->nr_waits * sizeof(*stint->waits);
	stint->cause = why_causes_name(&all->causes, stint->unnamed->record, stint->waits,
				       stint->nr_waits, &stint->bytes);
	release_records(stint);
	join_queue(all, stint);
	return stint->cause;
}

static void drop_until(struct timelines *all, struct timeline *timeline, uint64_t time_ns)
{
	for (struct stint *stint = TAILQ_LAST(&timeline->stints, stints), *later;
	     stint && stint->to_ns <= time_ns; stint = later) {
		later = TAILQ_PREV(stint, stints, of_thread);
		TAILQ_REMOVE(&timeline->stints, stint, of_thread);
		leave_queue(all, stint);
		release_records(stint);
		why_cause_release(stint->cause);
		free(stint);
	}
}

static void make_room(struct timelines *all)
{
	while (all->unnamed.bytes > MAX_UNNAMED_BYTES)
		timelines_cause(all, TAILQ_FIRST(&all->unnamed.stints));
	while (all->named.bytes > MAX_NAMED_BYTES) {
		const struct stint *oldest = TAILQ_FIRST(&all->named.stints);
		struct timeline *timeline = oldest->timeline;

		timeline->whole_since_ns = oldest->to_ns;
		drop_until(all, timeline, oldest->to_ns);
	}
}

static struct timeline *find(const struct timelines *all, const struct record *record)
{
	return idmap_get(&all->threads, record_identity(all->causes.info, record, F_THREAD));
}

const struct timeline *timelines_find(const struct timelines *all, const struct record *record)
{
	return find(all, record);
}

static struct timeline *start_timeline(struct timelines *all, const struct record *record)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->id = record_identity(all->causes.info, record, F_THREAD);
	TAILQ_INIT(&timeline->stints);
	idmap_put(&all->threads, timeline->id, timeline);
	return timeline;
}

void timelines_add(struct timelines *all, struct shared_record *copy,
		   struct shared_record *const *waits, size_t nr_waits)
{
	const struct record *record = copy->record;
	enum stream_event_kind kind = record->event->kind;
	size_t size = sizeof(struct stint) + nr_waits * sizeof(*waits);
	struct stint *stint = xcalloc(1, size);
	const struct stint *latest;

	*stint = (struct stint){
		.kind = kind == STREAM_BLOCKED ? WHY_BLOCKED
			: kind == STREAM_RUNQ  ? WHY_RUNQ
					       : WHY_RUNNING,
		.from_ns = record->time_ns - MIN(record->duration_ns, record->time_ns),
		.to_ns = record->time_ns,
		.period_ns = record->period,
		.timeline = find(all, record) ?: start_timeline(all, record),
		.bytes = size + copy->bytes,
		.unnamed = shared_record_share(copy),
		.nr_waits = nr_waits,
	};
	for (size_t i = 0; i < nr_waits; i++) {
		stint->waits[i] = shared_record_share(waits[i]);
		stint->bytes += waits[i] == copy ? 0 : waits[i]->bytes;
	}
	/* A file may be out of order. */
	latest = TAILQ_FIRST(&stint->timeline->stints);
	stint->to_ns = MAX(stint->to_ns, latest ? latest->to_ns : 0);
	TAILQ_INSERT_HEAD(&stint->timeline->stints, stint, of_thread);
	join_queue(all, stint);
	make_room(all);
}

void timelines_trim(struct timelines *all, const struct record *record, uint64_t time_ns)
{
	struct timeline *timeline = all->threads.count ? find(all, record) : NULL;

	if (!timeline)
		return;
	drop_until(all, timeline, time_ns);
	if (TAILQ_EMPTY(&timeline->stints) && timeline->whole_since_ns <= time_ns)
		free(idmap_remove(&all->threads, timeline->id));
}

void timelines_free(struct timelines *all)
{
	size_t position = 0;

	for (struct idmap_entry *entry; (entry = idmap_next(&all->threads, &position));)
		drop_until(all, entry->value, UINT64_MAX);
	idmap_free(&all->threads, free);
	why_causes_free(&all->causes);
}
