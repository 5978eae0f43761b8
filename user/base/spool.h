/* SPDX-License-Identifier: MIT */
/* A queue of bytes that moves to a temporary file when it grows large, if there is room for one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"

/* The bytes are those of the file, and then those of `tail`. */
struct spool {
	int fd; /* or -1 */
	bool has_no_room;
	uint64_t file_size;
	struct buf tail;
	uint64_t consumed;
	struct buf peeked;
};

#define EMPTY_SPOOL ((struct spool){ .fd = -1 })

void spool_add(struct spool *spool, const char *bytes, size_t len);
/* Sets *bytes to the first few, and returns how many they are; or -1 and errno. */
ssize_t spool_peek(struct spool *spool, const char **bytes);
void spool_free(struct spool *spool);

static inline void spool_consume(struct spool *spool, size_t len)
{
	spool->consumed += len;
}

static inline uint64_t spool_size(const struct spool *spool)
{
	return spool->file_size + spool->tail.len - spool->consumed;
}
