/* SPDX-License-Identifier: MIT */
/*
 * Waits as events. One is a record of the thread that waited, and ends at its `time_ns`: a blocked
 * one at the wake-up, where the wait for a CPU begins. Recordings hold the arguments in this order.
 */
#pragma once

#include "model/record.h"

/* What does not apply is VALUE_NULL. */
enum blocked_arg {
	BLOCKED_STATE,
	BLOCKED_SYSCALL,
	BLOCKED_OBJECT,
	BLOCKED_WAKER,
	BLOCKED_WAKER_PID, /* these two are known only if a thread was the waker */
	BLOCKED_WAKER_TID,
	BLOCKED_PARTIAL,
	NR_BLOCKED_ARGS,
};

enum runq_arg {
	RUNQ_CAUSE,
	RUNQ_BEHIND,
	RUNQ_BEHIND_TID,
	RUNQ_PARTIAL,
	NR_RUNQ_ARGS,
};

static inline bool event_is_wait(const struct stream_event *event)
{
	return event->kind == STREAM_BLOCKED || event->kind == STREAM_RUNQ;
}

/* The fields of either kind. */
const struct stream_field *wait_fields(enum stream_event_kind kind, size_t *count);

/* "blocked" or "runq". */
static inline const char *wait_word(const struct stream_event *event)
{
	return event->kind == STREAM_BLOCKED ? "blocked" : "runq";
}

/* Whether a thread ended this blocked wait. */
static inline bool wait_has_waker(const struct record *wait)
{
	return value_is_known(&wait->args[BLOCKED_WAKER_TID]);
}

/* That thread, as a record that has only its name and numbers. */
struct record wait_waker(const struct record *wait);

/* Empty unless the event has PART_WAKER_STACK, and a thread ended the wait. */
static inline struct stack record_waker_stack(const struct record *record)
{
	return record->waker ? record_stack(record->waker) : (struct stack){};
}
