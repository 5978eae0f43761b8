/* SPDX-License-Identifier: MIT */
/* What a stream holds: its events with their typed fields, its counters and its hosts. */
#pragma once

#include "model/enumeration.h"
#include "model/value.h"

enum stream_event_kind {
	STREAM_PROBE,	      /* `ip` and `args` */
	STREAM_RETURN_PROBE,  /* `ip` is the function, `caller` where it returns to, and `args` */
	STREAM_TRACEPOINT,    /* `raw`, laid out as `tracepoint` says */
	STREAM_SYSCALL_ENTER, /* `args`, where paths are strings */
	STREAM_SYSCALL_EXIT,  /* `args` has the return value */
	STREAM_SAMPLE,	      /* `ip`, `period` and perhaps `addr` */
	STREAM_BLOCKED,	      /* `duration_ns` and `args`; see model/wait.h */
	STREAM_RUNQ,	      /* likewise */
	STREAM_PLAIN,	      /* only `args`; see model/activity.h */
	STREAM_CALL, /* `args` of a whole system call, then `ret` and `errno`; in no file */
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
	PART_PPID = 1 << 6,
	PART_UID = 1 << 7,

	/* The flag that brought the event, unless that was -e. */
	PART_FOR_BEGIN = 1 << 8,
	PART_FOR_END = 1 << 9,
	PART_FOR_SPAN = 1 << 10, /* beside one of those two: --span, not --begin or --end */
	PART_FOR_FROM = 1 << 11,
	PART_FOR_WITH = 1 << 12,
	PART_FOR_WALL = 1 << 13,
	PART_FOR_WHY = 1 << 14,

	PART_CGROUP = 1 << 15,

	/* Stages add these, and no file has them; but every wait has a duration. */
	PART_DURATION = 1 << 16, /* `duration_ns`; of a span, `title` and `first_pid` too */
	PART_CARRIED = 1 << 17,
	PART_OVERLAPS = 1 << 18, /* the durations of one thread need not nest */
	PART_TITLE = 1 << 19,	 /* it may be the `title` of other events' records */
	PART_SILENT = 1 << 20,	 /* it has no records of its own */
	PART_SELF = 1 << 21,
	PART_QUEUED = 1 << 22,

	PART_GOROUTINE = 1 << 25, /* in `entry_sp`; see model/goroutine.h */
	PART_WINDOWED = 1 << 26,  /* a cut of all threads is a gap between two windows */
	PART_FOR_TRIGGER = 1 << 27,
	PART_WAKER_STACK = 1 << 28,
	PART_FOR_PARKING = 1 << 29, /* its argument is the goroutine that now gets the thread */
};

#define OWNER_PARTS (PART_PPID | PART_UID | PART_CGROUP)
#define USE_PARTS (0x7f00U | PART_FOR_TRIGGER | PART_FOR_PARKING) /* the PART_FOR ones */
#define STORED_PARTS (~0x1ff0000U)

enum field_unit {
	UNIT_NONE,
	UNIT_NANOSECONDS,
};

/* How text shows a field, where it does not follow from its type. */
enum field_look {
	LOOK_PLAIN,
	LOOK_REGISTER, /* a pointer or flags of a system call */
	LOOK_BARE,     /* a string is without quotes */
	/* Of what was in network order; see model/look.h. */
	LOOK_SWAPPED,
	LOOK_IPV4,
	LOOK_IPV6,
	LOOK_WORDS, /* see model/words.h */
};

/* An argument of a probe or of a system call, or a field of a tracepoint. */
struct stream_field {
	const char *name;
	enum value_type type; /* a value has its own, as the sites of one probe can differ */
	uint8_t width;	      /* of an integer's C type, in bytes; 0 if it is not known */
	bool is_pointer;      /* known only of a system call's argument, from its format */
	enum field_unit unit;
	enum field_look look;
	const struct enumeration *enumeration; /* or NULL */
	const struct constants *constants; /* only for text and filters, and in no file; or NULL */
};

struct stream_event {
	size_t index; /* in stream_info.events */
	enum stream_event_kind kind;
	unsigned int parts;
	const char *name;
	const struct stream_field *fields;
	size_t nr_fields;
	const char *format; /* the text of a tracepoint's or system call's format file, or NULL */
	struct tracepoint *tracepoint; /* of a STREAM_TRACEPOINT: where its fields are in `raw` */
	const struct event_request *request; /* that chose it; or NULL */
};

/* How many values its records have in `args`. A tracepoint's are read from `raw` on demand. */
static inline size_t event_nr_args(const struct stream_event *event)
{
	return event->kind == STREAM_TRACEPOINT ? 0 : event->nr_fields;
}

/* A field that records take over from an earlier one, as a span does from its begin. */
struct carried_field {
	size_t index; /* in stream_info.carried, to which a stage may only append */
	struct stream_field about;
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
	struct late_names *late_names;		 /* or NULL */
	const struct carried_field *carried;	 /* names may repeat */
	size_t nr_carried;
	bool has_why;			       /* its spans may have */
	const struct table_columns *table;     /* if the records are those of tables; else NULL */
	const struct profile_columns *profile; /* if they have labels; else NULL */
	uint64_t start_ns;		       /* of a live run */
};

/* Those that any of the events has. */
static inline unsigned int stream_parts(const struct stream_info *info)
{
	unsigned int parts = 0;

	for (size_t i = 0; i < info->nr_events; i++)
		parts |= info->events[i].parts;
	return parts;
}
