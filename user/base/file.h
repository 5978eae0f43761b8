/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/error.h"

/*
 * The contents of a text file without its last newline, for the caller to free; or NULL and errno.
 * A relative path starts at the directory `dir`, which may be AT_FDCWD.
 */
char *read_text_at(int dir, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* A file with no name under $TMPDIR, or -1. */
int open_temporary(struct error *err);

/* Finds out, by trying with another name, whether `path` could be made. Returns 0, or an errno. */
int try_creating(const char *path);

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void close_fd(int *fd);
#define AUTO_CLOSE AUTO(close_fd)
