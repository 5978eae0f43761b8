/* SPDX-License-Identifier: MIT */
/*
 * The spans that the kernel defines: system calls, processes and disk requests. Their begins and
 * ends have the names of tracepoints. Taken for a --span, they have more to tell than with -e.
 */
#pragma once

#include "model/schema.h"

#define EXEC_EVENT "sched:sched_process_exec"
#define EXIT_EVENT "sched:sched_process_exit"
#define ISSUE_EVENT "block:block_rq_issue"
#define COMPLETION_EVENT "block:block_rq_complete"
#define PROCESS_SPAN "process"
/* An entry's last argument, if the kernel is to fill in a socket's address: the buffer's size. */
#define CALL_ROOM "__room"

#define DISK_SPAN "block:io"

enum activity {
	NO_ACTIVITY,
	ACTIVITY_CALL,	   /* its entry or its exit */
	ACTIVITY_ODD_CALL, /* of one that execs, or never returns */
	ACTIVITY_EXEC,
	ACTIVITY_EXIT,
	ACTIVITY_ISSUE,
	ACTIVITY_COMPLETION,
	NR_ACTIVITIES,
};

/* The arguments that a live run gives the last four. A completion has only the first. */
enum {
	EXEC_FILENAME,
	EXEC_ARGV
};
enum {
	DISK_REQUEST,
	DISK_NAME,
	DISK_OP,
	DISK_BYTES,
	DISK_SECTOR,
	NR_DISK_ARGS
};

enum activity activity_of(const char *event_name, unsigned int use);

/* Of one of the last four. */
const struct stream_field *activity_fields(enum activity activity, size_t *count);
const char *activity_title(enum activity activity);

/* The call that a tracepoint enters or leaves, as programs name it; or NULL. */
const char *call_name_in(const char *event_name);
/* What its tracepoints call it. */
const char *call_tracepoint_name(const char *call);

static inline bool call_execs(const char *call)
{
	return !strcmp(call, "execve") || !strcmp(call, "execveat");
}

static inline bool call_never_returns(const char *call)
{
	return !strcmp(call, "exit") || !strcmp(call, "exit_group") ||
	       !strcmp(call, "rt_sigreturn");
}

/*
 * After stages/spans/activities.h: its end has all the fields, so nothing is carried from its
 * begin.
 */
static inline bool event_is_activity(const struct stream_event *event)
{
	return event->parts & PART_FOR_SPAN &&
	       (event->kind == STREAM_CALL || event->kind == STREAM_PLAIN);
}
