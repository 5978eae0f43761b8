/* SPDX-License-Identifier: MIT */
/*
 * The tracks of a Perfetto trace, and which of them a slice goes on.
 *
 * Perfetto sorts packets by time, keeps ties in the order of the file, and has an end close the
 * innermost slice. We learn of a slice at its end. So one that overlaps an earlier one without
 * holding it goes on a track below its thread's, and begins are held back, in case an outer slice
 * turns out to start in the same nanosecond.
 */
#pragma once

#include "base/hashmap.h"
#include "script/layout.h"

/* Start with { layout, out }. All packets are appended to `out`. */
struct tracks {
	const struct layout *layout;
	struct buf *out;
	struct idmap threads;
	struct thread_track *holding; /* those that hold begins back */
	size_t nr_stretches;
	size_t held_bytes;
	uint64_t latest_ns;
	uint64_t forgotten_ns; /* slices that have ended by then are no longer known */
	uint64_t nr_others;
	struct buf name;
	/* Of the slice that is open: its begin, the inner ones of that time, and an end then. */
	struct buf begin;
	struct buf tied;
	struct buf end;
};

struct track_owner {
	const struct record *record; /* for its host */
	uint32_t pid;
	uint32_t tid;
	const char *name; /* or NULL */
	size_t name_len;
};

/* Describes the thread if it is new, or has a new name. The result lasts until tracks_tidy(). */
struct thread_track *tracks_thread(struct tracks *tracks, struct track_owner owner);
uint64_t thread_track_uuid(const struct thread_track *thread);

/* The track of one of info->counters. */
uint64_t tracks_counter(struct tracks *tracks, struct thread_track *thread, size_t index);
/* A new track that is no thread's. */
uint64_t tracks_global(struct tracks *tracks, const char *name);

struct slice_place {
	uint64_t uuid;
	struct buf *begin; /* where to append the packet of its begin */
	struct buf *end;
};

/* Each is for a record with a duration; its packets are to be appended between the two calls. */
struct slice_place tracks_open_slice(struct tracks *tracks, struct thread_track *thread,
				     const struct record *record);
void tracks_close_slice(struct tracks *tracks, struct thread_track *thread,
			struct slice_place place);

/* Between records: keeps memory within its limits. */
void tracks_tidy(struct tracks *tracks);
/* Appends all that is held back. */
void tracks_release(struct tracks *tracks);
/* After tracks_release(). */
void tracks_free(struct tracks *tracks);
