/* SPDX-License-Identifier: MIT */
/*
 * The numbers of docs/recording-format.md. Recordings hold these, so none may ever change. The
 * enums of model/record.h and model/value.h are stored by value too, and are pinned here.
 */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "model/record.h"

#define FIRST_VERSION 1
#define VERSION_WITH_WAITS 2
#define LATEST_VERSION 2

#define MAX_CHUNK_BYTES (16 << 20) /* inflated */
#define MAX_NOTES_CHUNK_BYTES (64 << 10)
#define MAX_STREAM_EVENTS (1 << 17)
#define MAX_STREAM_ARGS 128	       /* of one event */
#define MAX_STREAM_ARG_NAMES (1 << 20) /* of all events */
#define MAX_STREAM_COUNTERS 256
#define MAX_STREAM_HOSTS 4096
#define MAX_STACK_DEPTH (1 << 15)
#define MAX_WAKER_DEPTH (1 << 14)
#define MAX_MENTIONS 64		    /* named kernel addresses in one record's raw bytes */
#define MAX_TABLE_ENTRIES (1 << 18) /* a chunk's origins, frames, names or remembered numbers */

/* The columns of a chunk of records. Like is kept with like, for zlib's sake. */
enum column {
	COLUMN_TIMES,
	COLUMN_FIELDS,
	COLUMN_BYTES,
	COLUMN_CALLS,	  /* may be absent, and only the records that have an entry_sp are in it */
	COLUMN_CUTS,	  /* may be absent; a RECORD_CUT is in no other column */
	COLUMN_OWNERS,	  /* may be absent; only events with OWNER_PARTS are in it */
	COLUMN_LANGUAGES, /* may be absent; ends with the last frame that is not native */
	COLUMN_SHARED,	  /* may be absent; ends with the last cut that has a shared_value */
	NR_COLUMNS,
};

/* Which optional fields an event's record has. They follow in this order. */
enum {
	HAS_IP = 1 << 0,
	HAS_CALLER = 1 << 1,
	HAS_PERIOD = 1 << 2,
	HAS_ADDR = 1 << 3,
	HAS_RAW = 1 << 4,
	HAS_STACK = 1 << 5,
	HAS_COUNTERS = 1 << 6,
	HAS_MENTIONS = 1 << 7,
	HAS_WAKER = 1 << 8,
	HAS_ALL = (1 << 9) - 1,
};

/* The byte before each argument. */
enum {
	TAG_TYPE = 0x0f,
	TAG_STATE = 0x70,
	TAG_STATE_SHIFT = 4,
	TAG_HAS_LENGTH = 0x80,
};

_Static_assert(RECORD_EVENT == 0 && RECORD_LOST == 1 && RECORD_FORK == 2 && RECORD_COMM == 3 &&
		       RECORD_EXIT == 4,
	       "recordings hold these numbers");
_Static_assert(STREAM_PROBE == 0 && STREAM_RETURN_PROBE == 1 && STREAM_TRACEPOINT == 2 &&
		       STREAM_SYSCALL_ENTER == 3 && STREAM_SYSCALL_EXIT == 4 &&
		       STREAM_SAMPLE == 5 && STREAM_BLOCKED == 6 && STREAM_RUNQ == 7 &&
		       STREAM_PLAIN == 8,
	       "recordings hold these numbers");
_Static_assert(PART_CPU == 1 && PART_PERIOD == 2 && PART_IP == 4 && PART_ADDR == 8 &&
		       PART_STACK == 16 && PART_CPU_SHOWN == 32 && PART_WAKER_STACK == 1 << 28 &&
		       PART_PPID == 64 && PART_UID == 128 && PART_CGROUP == 32768,
	       "recordings hold these numbers");
_Static_assert(VALUE_INT == 0 && VALUE_UINT == 1 && VALUE_HEX == 2 && VALUE_FLOAT == 3 &&
		       VALUE_DOUBLE == 4 && VALUE_STR == 5 && VALUE_BYTES == 6,
	       "recordings hold these numbers");
_Static_assert(LANG_NATIVE == 0 && LANG_PYTHON == 1, "recordings hold these numbers");
_Static_assert(VALUE_OK == 0 && VALUE_CUT == 1 && VALUE_NULL == 2 && VALUE_UNREADABLE == 3 &&
		       VALUE_ABSENT == 4,
	       "recordings hold these numbers");

/* An origin remembers its last `addr`, then its arguments, then three numbers a counter. */
static inline size_t remembered_numbers(const struct stream_info *info,
					const struct stream_event *event)
{
	return 1 + event_nr_args(event) + 3 * info->nr_counters;
}

/* Stores a number as its distance from the previous one, which it then replaces. */
static inline void put_delta(struct buf *out, uint64_t *previous, uint64_t value)
{
	uint64_t delta = value - *previous;

	buf_varint(out, delta << 1 ^ -(delta >> 63));
	*previous = value;
}

static inline uint64_t take_delta(struct cursor *in, uint64_t *previous)
{
	uint64_t zigzag = cursor_varint(in);

	return *previous += zigzag >> 1 ^ -(zigzag & 1);
}

/* A varint that fails the cursor if it is above `max`. */
static inline uint64_t take_at_most(struct cursor *in, uint64_t max)
{
	uint64_t value = cursor_varint(in);

	if (value <= max)
		return value;
	cursor_fail(in);
	return 0;
}

/* Bytes after their length. */
static inline void put_block(struct buf *out, const void *bytes, size_t len)
{
	buf_varint(out, len);
	buf_add(out, bytes, len);
}

static inline struct cursor take_block(struct cursor *in)
{
	return cursor_slice(in, cursor_varint(in));
}
