/* SPDX-License-Identifier: MIT */
/* What the parts of stages/spans/activities.h share. */
#pragma once

#include "base/hashmap.h"
#include "model/activity.h"
#include "model/field.h"
#include "stages/stage.h"

/* What has begun. */
struct begun {
	struct record *record; /* as it was passed on, without its stack */
	struct begun *below;   /* an earlier one with the same key */
	size_t nr_threads;     /* of a process: those in `living_threads` */
};

struct activities {
	struct stage stage;
	const struct stream_info *source;
	struct stream_info info;
	struct stream_event *events; /* with room for one more */
	enum activity *kinds;	     /* by event */
	const struct stream_event *first_of[NR_ACTIVITIES];
	struct calls *calls;
	struct idmap open_calls; /* by thread */
	struct idmap processes;
	struct idmap living_threads; /* of those, where their exits must be counted */
	struct idmap requests;
	size_t nr_begun;
	uint64_t serial;
	struct buf text;
};

/* Keeps a begin, whose `event` and `args` are the stage's own. */
void begun_add(struct activities *activities, struct idmap *open, uint64_t key,
	       const struct record *begin);
/* The latest with this key, for the caller to record_free(); or NULL. */
struct record *begun_take(struct activities *activities, struct idmap *open, uint64_t key);

/* `record` as one of the stage's own event, with these arguments. */
static inline struct record activity_record(const struct activities *activities,
					    const struct record *record, const struct value *args)
{
	struct record made = *record;

	made.event = &activities->events[record->event->index];
	made.args = args;
	made.raw = NULL;
	made.raw_size = 0;
	return made;
}

/* Each kind describes its events, and then sees their records. */

void calls_describe(struct activities *activities);
int calls_see(struct activities *activities, const struct record *record, struct error *err);
void calls_free(struct calls *calls);

/* A process's begin and end have the same `addr`, and so have a request's. */
void process_describe(struct stream_event *event);
int process_see(struct activities *activities, const struct record *record, struct error *err);
void process_see_thread(struct activities *activities, const struct record *record);
void request_describe(struct stream_event *event);
int request_see(struct activities *activities, const struct record *record, struct error *err);
