/* SPDX-License-Identifier: MIT */
/*
 * Events as plain records, and the two ends of a stream of them. A live run, a recording and a
 * perf.data all give these records; every output format, and a recording, takes them.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "model/counts.h"
#include "model/value.h"

enum stream_event_kind {
	STREAM_PROBE,	      /* `ip` and `args` */
	STREAM_RETURN_PROBE,  /* `ip` is the function, `caller` where it returns to, and `args` */
	STREAM_TRACEPOINT,    /* `raw`, laid out as `format` says */
	STREAM_SYSCALL_ENTER, /* `args`, where paths are strings */
	STREAM_SYSCALL_EXIT,  /* `args` has the return value */
	STREAM_SAMPLE,	      /* `ip`, `period` and perhaps `addr` */
};

/* Optional parts that the records of an event carry. */
enum stream_event_parts {
	PART_CPU = 1 << 0,
	PART_PERIOD = 1 << 1,
	PART_IP = 1 << 2,
	PART_ADDR = 1 << 3,
	PART_STACK = 1 << 4,
	/* A sample is printed with its CPU by default, as for a run on the whole system. */
	PART_CPU_SHOWN = 1 << 5,
};

struct stream_event {
	size_t index; /* in stream_info.events */
	enum stream_event_kind kind;
	unsigned int parts;
	const char *name;
	const char *const *arg_names; /* none for a tracepoint: its format names the fields */
	size_t nr_args;
	const char *format; /* the text of a tracepoint's format file, else NULL */
};

/* One of --counters. */
struct stream_counter {
	const char *name;
	bool is_time; /* counts nanoseconds */
};

struct stream_host {
	const char *name;
	const char *kernel;	  /* its release */
	const char *command_line; /* of the tool that traced */
	bool has_wall_offset;
	int64_t wall_offset_ns; /* added to a record's time, gives the time of day */
};

/* Names the kernel addresses that tracepoints print. */
struct kernel_names {
	/* For an address in the last record: its symbol, valid as long, and *offset; or NULL. */
	const char *(*look_up)(void *context, uint64_t address, uint64_t *offset);
	void *context;
};

/* All that is known before the first record. It outlives the sinks that are given it. */
struct stream_info {
	const struct stream_event *events;
	size_t nr_events;
	const struct stream_counter *counters;
	size_t nr_counters;
	const struct stream_host *hosts; /* several only when files are merged */
	size_t nr_hosts;
	const struct kernel_names *kernel_names; /* or NULL */
};

/* A code address with its names; each is NULL if unknown or not looked up. */
struct frame {
	uint64_t ip;
	uint64_t offset; /* from the start of `sym` */
	const char *sym;
	const char *dso;
	const char *srcline; /* "file.c:12" */
	bool inlined;	     /* into the next frame */
};

enum record_kind {
	RECORD_EVENT,
	RECORD_LOST, /* `lost` events were dropped since the previous such record */
	RECORD_FORK, /* pid and tid are the new thread's */
	RECORD_COMM, /* the thread took the name `comm` */
	RECORD_EXIT,
	RECORD_CUT,  /* events were left out here, so no span may cross it */
	RECORD_NOTE, /* of a loss that has no count or no place; it has only `note` */
};

/* The `entry_sp` of a return whose call a filter has rejected. It pairs with nothing. */
#define CALL_WAS_DROPPED 1

/* A record and all it points to, but for `event` and `host`, last only until the next one. */
struct record {
	enum record_kind kind;
	uint64_t time_ns; /* CLOCK_MONOTONIC, or a perf.data's own clock */
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	char comm[COMM_SIZE]; /* padded with NULs */
	const struct stream_host *host;

	const struct stream_event *event;
	const struct value *args; /* one for each of event->arg_names */
	const void *raw;
	uint32_t raw_size;
	struct frame ip;
	uint64_t caller;
	/*
	 * Of a function's probe or return probe: the stack pointer as the function was entered,
	 * which is the same for the two ends of one call. 0 if it is not known.
	 */
	uint64_t entry_sp;
	uint64_t period;
	uint64_t addr;
	const struct frame *stack; /* leaf first */
	size_t depth;
	/* The thread's running totals, one for each of info->counters; NULL if they are unknown. */
	const struct reading *counters;

	uint64_t lost;
	uint32_t parent_pid; /* FORK and EXIT */
	uint32_t parent_tid;
	bool by_exec;	    /* COMM */
	bool of_one_thread; /* CUT: what was left out is only of this thread */
	const char *note;
};

/* What a sink's `write` and `flush` return, besides -1. */
enum sink_state {
	SINK_OPEN,
	SINK_DONE, /* wants no more: its limit is reached, or its reader has left */
};

/* Takes records in time order. Its constructor is given the stream_info. */
struct record_sink {
	int (*write)(struct record_sink *sink, const struct record *record, struct error *err);
	/* A live run calls this every few milliseconds, even when there are no records. */
	int (*flush)(struct record_sink *sink, struct error *err);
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
	bool no_demangle;
	unsigned int max_stack; /* 0 for the default */
	const char *symfs;	/* look for files under this directory; or NULL */
};
