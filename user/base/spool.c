// SPDX-License-Identifier: MIT
#include "base/spool.h"

#include <unistd.h>

#include "base/file.h"

#define MAX_IN_MEMORY (1 << 20)
#define PEEK_SIZE (64 * 1024)

static void spill(struct spool *spool)
{
	struct buf *tail = &spool->tail;

	if (spool->fd < 0)
		spool->fd = open_temporary(&(struct error){ 0 });
	spool->has_no_room = write(spool->fd, tail->data, tail->len) != (ssize_t)tail->len;
	if (spool->has_no_room)
		return;
	spool->file_size += tail->len;
	tail->len = 0;
}

void spool_add(struct spool *spool, const char *bytes, size_t len)
{
	buf_add(&spool->tail, bytes, len);
	if (spool->tail.len > MAX_IN_MEMORY && !spool->has_no_room)
		spill(spool);
}

ssize_t spool_peek(struct spool *spool, const char **bytes)
{
	char *room;

	if (spool->consumed >= spool->file_size) {
		*bytes = buf_string(&spool->tail) + (spool->consumed - spool->file_size);
		return MIN(spool_size(spool), PEEK_SIZE);
	}
	*bytes = room = buf_room(&spool->peeked, PEEK_SIZE);
	return pread(spool->fd, room, MIN(spool->file_size - spool->consumed, PEEK_SIZE),
		     spool->consumed);
}

void spool_free(struct spool *spool)
{
	close_fd(&spool->fd);
	buf_free(&spool->tail);
	buf_free(&spool->peeked);
}
