// SPDX-License-Identifier: MIT
#include "stages/spans/activities.h"

#include "base/mem.h"
#include "model/record_copy.h"
#include "stages/spans/activity_kinds.h"
#include "stages/spans/open_spans.h"

static const struct kind {
	void (*describe)(struct stream_event *event);
	int (*see)(struct activities *activities, const struct record *record, struct error *err);
} kinds[NR_ACTIVITIES] = {
	[ACTIVITY_CALL] = { NULL, calls_see },
	[ACTIVITY_ODD_CALL] = { NULL, calls_see },
	[ACTIVITY_EXEC] = { process_describe, process_see },
	[ACTIVITY_EXIT] = { process_describe, process_see },
	[ACTIVITY_ISSUE] = { request_describe, request_see },
	[ACTIVITY_COMPLETION] = { request_describe, request_see },
};

static void free_begun(void *latest)
{
	for (struct begun *begun = latest, *below; begun; begun = below) {
		below = begun->below;
		record_free(begun->record);
		free(begun);
	}
}

static void forget_all(struct activities *activities)
{
	idmap_free(&activities->open_calls, free_begun);
	idmap_free(&activities->processes, free_begun);
	idmap_free(&activities->living_threads, NULL);
	idmap_free(&activities->requests, free_begun);
	activities->nr_begun = 0;
}

void begun_add(struct activities *activities, struct idmap *open, uint64_t key,
	       const struct record *begin)
{
	struct begun *begun = xcalloc(1, sizeof(*begun));
	struct record bare = *begin;

	/* Only a file that lacks the ends gets here. Pairing tells of the spans. */
	if (activities->nr_begun > MAX_OPEN_SPANS)
		forget_all(activities);
	bare.ip = (struct frame){ 0 };
	bare.late = NULL;
	bare.depth = bare.nr_carried = 0;
	begun->record = record_copy(&bare, &activities->info, &(size_t){ 0 });
	begun->below = idmap_put(open, key, begun);
	activities->nr_begun++;
}

struct record *begun_take(struct activities *activities, struct idmap *open, uint64_t key)
{
	struct begun *begun AUTO_FREE = idmap_remove(open, key);

	if (!begun)
		return NULL;
	if (begun->below)
		idmap_put(open, key, begun->below);
	activities->nr_begun--;
	return begun->record;
}

/* Pairing gives up the same spans. */
static void see_gap(struct activities *activities, const struct record *record)
{
	if (record->kind == RECORD_LOST || !record->of_one_thread)
		forget_all(activities);
	else
		record_free(begun_take(activities, &activities->open_calls,
				       record_identity(&activities->info, record, F_THREAD)));
}

static int activities_write(struct record_sink *sink, const struct record *record,
			    struct error *err)
{
	struct activities *activities = container_of(sink, struct activities, stage.sink);

	if (record->kind == RECORD_LOST || record->kind == RECORD_CUT)
		see_gap(activities, record);
	if (record->kind == RECORD_FORK)
		process_see_thread(activities, record);
	if (record->kind == RECORD_EVENT && activities->kinds[record->event->index])
		return kinds[activities->kinds[record->event->index]].see(activities, record, err);
	return stage_pass(&activities->stage, record, err);
}

static int activities_close(struct record_sink *sink, struct error *err)
{
	struct activities *activities AUTO_FREE = container_of(sink, struct activities, stage.sink);
	int result = stage_close_next(&activities->stage, err);

	forget_all(activities);
	calls_free(activities->calls);
	buf_free(&activities->text);
	free(activities->events);
	free(activities->kinds);
	return result;
}

static bool has_activities(const struct stream_info *info)
{
	for (size_t i = 0; i < info->nr_events; i++)
		if (activity_of(info->events[i].name, info->events[i].parts))
			return true;
	return false;
}

void activities_append(struct chain *chain)
{
	const struct stream_info *info = chain->info;
	struct activities *activities;

	if (!has_activities(info))
		return;
	activities = xcalloc(1, sizeof(*activities));
	*activities = (struct activities){
		.stage.sink = { activities_write, stage_flush, activities_close },
		.source = info,
		.info = *info,
		.events = xcalloc(info->nr_events + 1, sizeof(*info->events)),
		.kinds = xcalloc(info->nr_events, sizeof(*activities->kinds)),
	};
	activities->info.events = activities->events;
	for (size_t i = 0; i < info->nr_events; i++) {
		struct stream_event *event = &activities->events[i];
		enum activity kind = activity_of(info->events[i].name, info->events[i].parts);

		*event = info->events[i];
		activities->kinds[i] = kind;
		if (!kind)
			continue;
		activities->first_of[kind] = activities->first_of[kind] ?: event;
		event->kind = STREAM_PLAIN;
		event->parts &= ~PART_ADDR;
		event->format = NULL;
		event->tracepoint = NULL;
		if (kinds[kind].describe)
			kinds[kind].describe(event);
	}
	calls_describe(activities);
	chain_append(chain, &activities->stage, &activities->info);
}
