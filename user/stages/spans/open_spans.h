/* SPDX-License-Identifier: MIT */
/* The spans that have begun. Where a pair cannot be trusted it is counted, and never made. */
#pragma once

#include "stages/spans/held.h"
#include "stages/spans/span_key.h"

/* Past either limit the oldest open span is dropped; but first, calls that seem abandoned. */
#define MAX_OPEN_SPANS 262144
#define MAX_OPEN_SPAN_BYTES (128UL << 20)

enum mishap {
	NO_BEGIN,
	NEVER_ENDED,
	BROKEN,
	CUT,
	DROPPED,
	NO_KEY,
	TOO_DEEP,
	NR_MISHAPS,
};

/* What is kept of a span's begin. */
struct span_begin {
	const struct stream_event *event;
	uint64_t time_ns;
	uint64_t spared_ns;
	uint32_t pid;
	uint32_t tid;
	const struct reading *counters; /* or NULL */
	const struct carried_value *carried;
	uint32_t nr_carried;
	bool is_void; /* it is only there so that its end takes no other */
	struct queue_entry queued;

	/* The store fills these in. */
	bool has_moved;	      /* it ended on another thread */
	bool has_left_strand; /* which a goroutine that moves has not */
	bool has_parked;      /* its thread has changed goroutines, or the reverse */
	uint64_t inside_ns;   /* of the spans that were directly inside it */
	uint64_t cut_ns;      /* of one that never ended: its thread's end, or the run's */
	struct held_record whole;
};

struct open_spans;

/* `info` is borrowed. With `keeps_unended`, those that never end are kept, with their records. */
struct open_spans *open_spans_new(const struct stream_info *info, bool keeps_unended);
/* Reports each mishap that has a text. */
void open_spans_close(struct open_spans *spans, const char *const texts[NR_MISHAPS]);

/* Copies the key, and all that `begin` points to. */
void open_spans_add(struct open_spans *spans, const struct record *record, struct span_key key,
		    const struct span_begin *begin);

/*
 * Ends the latest span with this key. Its begin lasts until the next call; NULL if there is
 * none.
 */
const struct span_begin *open_spans_end(struct open_spans *spans, const struct record *record,
					struct span_key key);

/* Before open_spans_end(), for a return that the kernel's own probe has caught. */
void open_spans_skip_too_deep(struct open_spans *spans, struct span_key key);

/* Is to see every record that is not an event. */
void open_spans_notice(struct open_spans *spans, const struct record *record);

/* When the oldest that is open began, its time in a queue included; 0 if there is none. */
uint64_t open_spans_oldest_ns(const struct open_spans *spans);

/* Before the first span, if the next two are to be called. */
void open_spans_watch_threads(struct open_spans *spans);
/* For a PART_FOR_PARKING event. */
void open_spans_see_parking(struct open_spans *spans, const struct record *record);
/* When the oldest began that the record's thread has begun and nothing has ended; or 0. */
uint64_t open_spans_busy_since(const struct open_spans *spans, const struct record *record);

void open_spans_count(struct open_spans *spans, enum mishap mishap);

/*
 * Ends the run. Returns the begins of all that never ended, by `cut_ns`, in an array for the caller
 * to free. They last until the close.
 */
const struct span_begin **open_spans_unended(struct open_spans *spans, uint64_t end_ns,
					     size_t *count);
