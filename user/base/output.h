/* SPDX-License-Identifier: MIT */
/* Buffered writing that never hides a failure. Writers append whole lines to `buf`. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/error.h"

#define OUTPUT_BATCH (64 * 1024)

struct output {
	struct buf buf;
	const char *name; /* for messages; borrowed */
	int fd;		  /* -1 while a reserved file does not exist */
	bool owns_fd;
	bool may_stall;	  /* it has a reader, so it is written through base/backlog.h */
	bool reader_left; /* a closed pipe, which is no error: what follows is dropped */

	/* Until the first flush of a reserved file. */
	bool is_reserved;
	int open_flags;
};

struct output output_to_fd(int fd, const char *name);
/* `flags` is O_TRUNC, O_APPEND or O_EXCL. The path "-" is stdout. */
int output_open(struct output *output, const char *path, int flags, unsigned int mode,
		struct error *err);
/*
 * Fails as output_open() would, with O_TRUNC or O_APPEND. But a file is made or emptied only by the
 * first flush, and is left as it is if the output is closed without one.
 */
int output_reserve(struct output *output, const char *path, int flags, struct error *err);

int output_flush(struct output *output, struct error *err);
/* Flushes and releases, whatever it returns. */
int output_close(struct output *output, struct error *err);

static inline int output_flush_if_full(struct output *output, struct error *err)
{
	return output->buf.len < OUTPUT_BATCH ? 0 : output_flush(output, err);
}
