/* SPDX-License-Identifier: MIT */
/*
 * Notices that the kernel has taken its perf events from one of a target's tasks.
 *
 * It does so at an exec that leaves the task undumpable, as that of a setuid program does, and
 * reports this as the task's exit. Every other exec maps its program before the task can exit, so
 * an exec that is followed by an exit, with no mapping in between, gives it away.
 */
#pragma once

#include <sys/types.h>

#include "model/target.h"

struct setuid_watch;

/* For a command that has not yet exec'd, or for -p or -t. */
struct setuid_watch *setuid_watch_open(const struct target *target, pid_t command_pid,
				       struct error *err);
void setuid_watch_close(struct setuid_watch *watch); /* accepts NULL */

/* Calls for setuid_watch_update() when it is readable. */
int setuid_watch_fd(const struct setuid_watch *watch);
void setuid_watch_update(struct setuid_watch *watch);

/* The name of the first program at whose exec it happened, or NULL. */
const char *setuid_watch_program(const struct setuid_watch *watch);
/* Whether the kernel dropped records, among which such an exec may have been. */
bool setuid_watch_has_gaps(const struct setuid_watch *watch);
