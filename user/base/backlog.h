/* SPDX-License-Identifier: MIT */
/*
 * Writing to a reader that may stall: a pipe, a socket or a terminal.
 *
 * During a run the tool waits for its reader, which bounds what it holds. Once the run is over it
 * must not, as probes are to be detached and the command ended first. What a slow reader has not
 * taken by then goes into a backlog, as does all that follows it, until backlog_drain(). Nor does
 * it wait while it sets a run up, as no timeout is ticking yet.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes or holds all of it. Returns 0, or an errno. `name` is for messages. */
int backlog_write(int fd, const char *name, const char *bytes, size_t len);

/* `is_over` is asked, while a reader is slow, whether the run is over. A signal always says so. */
void backlog_allow_when(bool (*is_over)(void *context), void *context);
/* No run is under way, so no reader is waited for until the next drain. */
void backlog_allow(void);

/*
 * Waits for the readers to take all that is held; after a signal for 2 s, and after a second signal
 * not at all. What is then dropped is reported. False if that ever was stderr's own.
 */
bool backlog_drain(void);
