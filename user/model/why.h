/* SPDX-License-Identifier: MIT */
/* Where the time of a span went, or that of many. */
#pragma once

#include "model/record.h"

#define MAX_WHY_LINKS 16
/* Further causes are summed by their kind. */
#define MAX_WHY_PARTS 1024

enum why_kind {
	WHY_RUNNING,
	WHY_BLOCKED,
	WHY_RUNQ,
	WHY_QUEUED,
	WHY_LOST, /* time of which nothing can be said */
};

/* A sample or a wait, with its frames named. It is shared, and never changes. */
struct why_cause {
	size_t users;
	size_t bytes;
	uint64_t likeness; /* equal for those that make one part */
	struct record *record;
	/* The waker, its waker and so on: each a thread with a stack and the values of --with. */
	size_t nr_links;
	struct record *links[];
};

struct why_part {
	enum why_kind kind;
	bool is_rest; /* it has no cause, as there was no room for more */
	uint64_t ns;
	uint64_t count; /* of samples or waits */
	/* That of the longest among them. NULL for short waits, and for a run without samples. */
	struct why_cause *cause;

	uint64_t longest_ns;
	uint32_t differing_args; /* a bit for each that its waits do not all share */
	bool has_other_culprits; /* their chains end in different threads, or values of --with */
};

/* A zeroed one is empty. */
struct why {
	struct why_part *parts; /* by falling `ns` */
	size_t count;
};

const char *why_kind_name(enum why_kind kind);
bool values_differ(const struct value *a, const struct value *b);

static inline struct why_cause *why_cause_share(struct why_cause *cause)
{
	if (cause)
		cause->users++;
	return cause;
}

void why_cause_release(struct why_cause *cause); /* or NULL */

/* The last link, or NULL. */
static inline const struct record *why_culprit(const struct why_cause *cause)
{
	return cause->nr_links ? cause->links[cause->nr_links - 1] : NULL;
}

static inline struct stack why_stack(const struct why_part *part)
{
	return part->cause ? record_stack(part->cause->record) : (struct stack){};
}

/* The arguments of the part's waits. One in which they differ is VALUE_NULL. */
size_t why_nr_args(const struct why_part *part);
struct value why_arg(const struct why_part *part, size_t index);

/* Adds one sample or wait, or without a cause any number of them. The cause is shared. */
void why_add(struct why *why, enum why_kind kind, struct why_cause *cause, uint64_t ns,
	     uint64_t count);

/* New causes are taken while they fit into *room, which is lowered; NULL is no limit. */
void why_merge(struct why *why, const struct why *more, size_t *room);

uint64_t why_total_ns(const struct why *why);
void why_free(struct why *why);
