/* SPDX-License-Identifier: MIT */
/* Follows a wake-up past the threads that were victims themselves, by their latest sleeps. */
#pragma once

#include <sys/queue.h>

#include "base/hashmap.h"
#include "model/why.h"

/* A copy of a wait or a sample, whose frames have no names yet. */
struct shared_record {
	size_t users;
	size_t bytes;
	struct record *record;
};

struct shared_record *shared_record_new(const struct record *record,
					const struct stream_info *info);
void shared_record_release(struct shared_record *shared);

static inline struct shared_record *shared_record_share(struct shared_record *shared)
{
	shared->users++;
	return shared;
}

/* Whether `earlier` only timed out, and its thread went back to the same wait, as `later`. */
bool wait_was_retried(const struct record *earlier, const struct record *later);

struct waker_chains {
	const struct stream_info *info;
	struct idmap threads;
	TAILQ_HEAD(, sleep) by_age;
	STAILQ_HEAD(, exit) exits;
	size_t bytes;
};

void waker_chains_init(struct waker_chains *chains, const struct stream_info *info);
void waker_chains_free(struct waker_chains *chains);

/* Is to be given each blocked wait and each exit, in order. */
void waker_chains_add(struct waker_chains *chains, struct shared_record *wait);
void waker_chains_see_exit(struct waker_chains *chains, const struct record *record);

/*
 * For the latest wait: itself, and the waits of its wakers. Each was ended by a link of the chain.
 * Returns their number, which is 0 unless a thread woke it. They last until the next addition.
 */
size_t waker_chains_follow(const struct waker_chains *chains, struct shared_record *wait,
			   struct shared_record *waits[MAX_WHY_LINKS]);
