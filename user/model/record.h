/* SPDX-License-Identifier: MIT */
/*
 * Events as plain records, and the two ends of a stream of them. A live run, a recording and a
 * perf.data all give these records; every output format, and a recording, takes them.
 */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/error.h"
#include "model/counts.h"
#include "model/language.h"
#include "model/schema.h"

/* A code address with its names; each is NULL if unknown or not looked up. */
struct frame {
	uint64_t ip;
	uint64_t offset; /* from the start of `sym` */
	const char *sym;
	const char *dso;
	const char *srcline; /* "file.c:12" */
	bool inlined;	     /* into the next frame */
	/* If it is interpreted, `ip` is in its bytecode, and `dso` is its source file. */
	enum language language;
};

struct stack {
	const struct frame *frames; /* leaf first */
	size_t depth;
};

/*
 * A source may put off unwinding and naming until something asks, so that a record that is dropped
 * costs neither. The answers last as long as the record.
 */
struct late_frames {
	const struct frame *(*location)(struct late_frames *late);
	struct stack (*stack)(struct late_frames *late);
	/* A copy that lasts until it is freed, and gives the same answers. Adds to *bytes. */
	struct late_frames *(*copy)(struct late_frames *late, size_t *bytes);
	void (*free)(struct late_frames *copy);
};

enum record_kind {
	RECORD_EVENT,
	RECORD_LOST, /* `lost` events were dropped since the previous such record */
	RECORD_FORK, /* pid and tid are the new thread's */
	RECORD_COMM, /* the thread took the name `comm` */
	RECORD_EXIT,
	RECORD_CUT,   /* events were left out here, so no span may cross it */
	RECORD_NOTE,  /* of a loss that has no count or no place; it has only `note` */
	RECORD_TABLE, /* starts a table; it has only `page` */
	RECORD_ROW,   /* has only `page` and `row` */
};

/* The `entry_sp` of a return whose call a filter has rejected. It pairs with nothing. */
#define CALL_WAS_DROPPED 1

#define UNKNOWN_NS UINT64_MAX

/* The time that work has spent in a queue, and who put it there. */
struct queue_entry {
	uint64_t ns;
	uint32_t pid;
	uint32_t tid;
	char comm[COMM_SIZE];
};

#define UNKNOWN_ID UINT32_MAX

struct carried_value {
	const struct carried_field *field;
	struct value value;
};

/* A record and all it points to, but for `event` and `host`, last only until the next one. */
struct record {
	enum record_kind kind;
	uint64_t time_ns; /* CLOCK_MONOTONIC, or a perf.data's own clock */
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	char comm[COMM_SIZE]; /* padded with NULs */
	const struct stream_host *host;
	/* Of an event, as far as it has OWNER_PARTS. Each may still be UNKNOWN_ID, or NULL. */
	uint32_t ppid;
	uint32_t uid;
	const char *cgroup;

	const struct stream_event *event;
	const struct value *args; /* see event_nr_args() */
	const void *raw;
	uint32_t raw_size;
	struct frame ip; /* for its names, and a tracepoint's address, see record_location() */
	uint64_t caller;
	/*
	 * Of a function's probe or return probe: the stack pointer as the function was entered,
	 * which is the same for the two ends of one call. 0 if it is not known.
	 */
	uint64_t entry_sp;
	uint64_t period;
	union {
		uint64_t addr;
		uint64_t shared_value; /* CUT: or 0; it then cuts only that. See model/left_out.h */
	};
	const struct frame *stack; /* see record_stack() */
	size_t depth;
	struct late_frames *late;   /* or NULL */
	const struct record *waker; /* of a wait, or NULL; it has only a stack */
	/* The thread's running totals, one for each of info->counters; NULL if they are unknown. */
	const struct reading *counters;
	/*
	 * If not NULL, the event stands for all that the kernel has summed under one key, and has
	 * only the fields of that key. Such a record is not to be copied.
	 */
	const struct summary *summed;
	/* Of a begin or an end: its thread's time so far in spans that the source has left out. */
	uint64_t spared_ns;

	/* What stages add. */
	uint64_t reltime_ns;
	uint64_t deltatime_ns;
	const struct value *used;	  /* of each of info->counters; or NULL */
	uint64_t duration_ns;		  /* up to `time_ns` */
	const struct stream_event *title; /* what that stretch of time is named after */
	uint32_t first_pid;		  /* where it began */
	uint32_t first_tid;
	uint64_t self_ns;	   /* of the duration, outside other spans; or UNKNOWN_NS */
	struct queue_entry queued; /* the first part of the duration */
	uint64_t open_since_ns;	   /* when the oldest span began that is still open; or 0 */
	uint64_t busy_since_ns;	   /* the same among those of its thread; only for --why */
	const struct why *why;	   /* of a span, or NULL */
	const struct carried_value *carried;
	uint32_t nr_carried;
	const struct value *weight; /* see stages/tables/weights.h */
	const struct value *labels; /* see stages/tables/labels.h; they are not copied */
	bool was_parked;	    /* a span's goroutine may not have had the thread to itself */
	bool is_hidden;		    /* later stages take note of it, and nothing shows it */

	uint64_t lost;
	uint32_t parent_pid; /* FORK and EXIT */
	uint32_t parent_tid;
	bool by_exec;	    /* COMM */
	bool of_one_thread; /* CUT: what was left out is only of this thread */
	const char *note;
	const struct table_page *page;
	const struct shown_row *row;
};

/* The compiler would clear it with a string instruction, which is slow to start. */
static inline void record_clear(struct record *record)
{
	explicit_bzero(record, sizeof(*record));
}

static inline size_t comm_length(const struct record *record)
{
	return strnlen(record->comm, COMM_SIZE);
}

static inline const char *host_name(const struct record *record)
{
	return record->host && record->host->name ? record->host->name : "";
}

/* How many occurrences a record stands for. */
static inline uint64_t record_period(const struct record *record)
{
	return record->event->parts & PART_PERIOD ? record->period : 1;
}

/* The record's `ip`, with the names that its source was told to look up. */
static inline const struct frame *record_location(const struct record *record)
{
	return record->late ? record->late->location(record->late) : &record->ip;
}

static inline struct stack record_stack(const struct record *record)
{
	return record->late ? record->late->stack(record->late)
			    : (struct stack){ record->stack, record->depth };
}

/* The location; but where only the stack was looked up, the leaf tells. */
static inline const struct frame *record_place(const struct record *record)
{
	const struct frame *location = record_location(record);
	struct stack stack = location->sym ? (struct stack){} : record_stack(record);
	bool by_leaf = stack.depth &&
		       (!(record->event->parts & PART_IP) || stack.frames->ip == location->ip);

	return by_leaf ? stack.frames : location;
}

static inline struct record cut_before(const struct record *event, bool of_one_thread)
{
	return (struct record){ .kind = RECORD_CUT,
				.time_ns = event->time_ns,
				.pid = event->pid,
				.tid = event->tid,
				.cpu = event->cpu,
				.host = event->host,
				.of_one_thread = of_one_thread };
}

/* Whether it stands between two windows of the flight recorder. `parts` are stream_parts(). */
static inline bool is_gap(const struct record *record, unsigned int parts)
{
	return record->kind == RECORD_CUT && !record->of_one_thread && parts & PART_WINDOWED;
}

/* What a sink's `write` and `flush` return, besides -1. */
enum sink_state {
	SINK_OPEN,
	SINK_DONE, /* wants no more: its limit is reached, or its reader has left */
};

/* Takes records in time order. Its constructor is given the stream_info. */
struct record_sink {
	int (*write)(struct record_sink *sink, const struct record *record, struct error *err);
	/*
	 * No record from before `complete_ns` is still to come. A live run calls this every few
	 * milliseconds, even when there are no records.
	 */
	int (*flush)(struct record_sink *sink, uint64_t complete_ns, struct error *err);
	/* Writes what is left and frees the sink, whatever it returns. */
	int (*close)(struct record_sink *sink, struct error *err);
};

/* Gives the records of a file in time order. */
struct record_source {
	const struct stream_info *info;
	/* Returns 1 and sets *record, 0 at the end, or -1. */
	int (*next)(struct record_source *source, const struct record **record, struct error *err);
	void (*close)(struct record_source *source);
};

/* How much work a source should spend on names. */
struct naming {
	bool ip;      /* look up record.ip of probes and tracepoints too, not only of samples */
	bool srcline; /* look up source lines */
	bool inlines; /* add frames for inlined calls */
	bool interpreters; /* read their frames, and show those in place of their own */
	bool no_demangle;
	unsigned int max_stack; /* 0 for the default */
	const char *symfs;	/* look for files under this directory; or NULL */
};
