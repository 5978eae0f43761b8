/* SPDX-License-Identifier: MIT */
/* The samples and waits of each thread, for as long as an open span may ask for them. */
#pragma once

#include "stages/why/why_causes.h"

/* Past the first limit the oldest get their names, which shrinks them. Past the second they go. */
#define MAX_UNNAMED_BYTES (64UL << 20)
#define MAX_NAMED_BYTES (64UL << 20)

/* A wait; or a sample, which has no length. */
struct stint {
	enum why_kind kind;
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t period_ns; /* of a sample */
	TAILQ_ENTRY(stint) of_thread;

	struct timeline *timeline;
	TAILQ_ENTRY(stint) by_age;
	size_t bytes;
	struct why_cause *cause;
	struct shared_record *unnamed; /* until it has a cause */
	size_t nr_waits;
	struct shared_record *waits[]; /* of its chain, as long as it is unnamed */
};

struct timeline {
	uint64_t id;
	uint64_t whole_since_ns;	  /* what ended earlier may have gone for lack of room */
	TAILQ_HEAD(stints, stint) stints; /* the latest first */
};

struct timelines {
	struct why_causes causes;
	struct idmap threads;
	struct stint_queue {
		struct stints stints; /* the oldest first */
		size_t bytes;
	} unnamed, named;
};

void timelines_init(struct timelines *all, const struct stream_info *info);
void timelines_free(struct timelines *all);

/* That of the record's thread, or NULL. It lasts until the next addition or trim. */
const struct timeline *timelines_find(const struct timelines *all, const struct record *record);

/* `copy` and `waits` are shared. */
void timelines_add(struct timelines *all, struct shared_record *copy,
		   struct shared_record *const *waits, size_t nr_waits);

/* Drops what the record's thread had ended by that time. */
void timelines_trim(struct timelines *all, const struct record *record, uint64_t time_ns);

/* Borrowed from the stint. */
struct why_cause *timelines_cause(struct timelines *all, struct stint *stint);
