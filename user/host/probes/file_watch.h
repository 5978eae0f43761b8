/* SPDX-License-Identifier: MIT */
/*
 * Probes stay on the file that was read. This tells whether the target has gone on to code that
 * they are not on: a file that changes does no harm to a process that keeps running the old one.
 */
#pragma once

#include "host/process/proc_maps.h"
#include "model/probe.h"

struct file_watch {
	const struct probe_file *file;
	bool was_at_path; /* at the start; else it had been replaced, or is in a container */
	bool was_linked;
};

/* What the target has done during the run. */
struct file_use {
	bool has_run;	       /* an exec of the file, if it is a program */
	bool namesake_has_run; /* of another file with its name */
	uint64_t last_exec_ns; /* of anything, by the clock of the day; or 0 */
	bool was_unwritten;    /* for certain, whatever its times say */
	bool may_map_unseen;   /* it may have loaded a library, and we cannot look */
};

struct file_watch file_watch_start(const struct probe_file *file);

/* Whether the file has changed at all. Until it has, these checks find nothing. */
bool file_watch_is_due(const struct file_watch *watch);

/* These two return the cause of missed hits, for the caller to free; or NULL. */
char *file_watch_check(const struct file_watch *watch, const struct file_use *use);
/* `maps` has all mappings of one of the target's processes. */
char *file_watch_check_process(const struct file_watch *watch, const struct proc_maps *maps);
