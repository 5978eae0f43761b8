/* SPDX-License-Identifier: MIT */
/* The kernel's tracepoints, by name. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Of the groups in which runs define their own probes. */
#define OUR_GROUP_PREFIX "bttools_"
#define TO_READ_TRACEFS "run as root, or with CAP_DAC_READ_SEARCH"

/* The root of a mount that no one else sees, and that ends with the descriptor; or -1 and errno. */
int tracefs_mount(bool writable);

/*
 * Returns a descriptor of the events directory under `root`, which is "" for this machine. If
 * tracefs is not mounted, it uses such a mount.
 */
int tracefs_open(const char *root, struct error *err);

/* Returns 0 to go on. The strings are only lent for the call. */
typedef int tracepoint_handler(void *context, const char *system, const char *name);

/*
 * Visits the tracepoints that match both globs, in order, but for the probes of our own runs.
 * Returns what stopped it, or 0.
 */
int tracefs_each(int events, const char *system_glob, const char *name_glob,
		 tracepoint_handler *handle, void *context);
