/* SPDX-License-Identifier: MIT */
/* Buffered reading of a file or a pipe, and the list of what was found damaged in it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/cursor.h"
#include "base/file.h"

struct input {
	const char *name; /* for messages; borrowed */
	int fd;
	bool is_file;  /* it can seek, and has a `size` */
	uint64_t size; /* when it was opened */
	uid_t owner;

	uint64_t offset; /* of the next byte */
	struct buf buf;
	size_t used; /* of `buf` */
	bool ended;

	/* Or NULL. Called before each read of a pipe, and while it is silent. True ends it. */
	bool (*on_wait)(void *context, bool silent);
	void *wait_context;
	bool abandoned; /* on_wait() ended it, so an early end is no damage */

	size_t nr_damages;
	struct buf damages; /* a line for each of the first few */
};

/* The path "-" is stdin. The input is to be closed whatever this returns. */
int input_open(struct input *input, const char *path, struct error *err);
void input_close(struct input *input);

void input_fill(struct input *input, size_t size);

/*
 * The next bytes, which last until the next call: at least `size` of them, unless the input ends
 * first. A read error ends the input, and is noted as damage.
 */
static inline struct cursor input_peek(struct input *input, size_t size)
{
	if (input->buf.len - input->used < size)
		input_fill(input, size);
	return cursor_over(input->buf.data + input->used, input->buf.len - input->used);
}

/* Moves past bytes that input_peek() has given. They stay where they are until the next call. */
static inline void input_consume(struct input *input, size_t size)
{
	input->used += size;
	input->offset += size;
}

/* False if the input ends first. */
bool input_skip(struct input *input, uint64_t size);
/* For a file only. */
void input_seek(struct input *input, uint64_t offset);
/* Copies a pipe, of which nothing has been consumed, to a temporary file and reads that. */
int input_make_file(struct input *input, struct error *err);

void input_damage(struct input *input, const char *format, ...) PRINTF_LIKE(2, 3);

/* All of `size` bytes at `offset`; or false and errno, which is 0 if the file ends first. */
bool read_at(int fd, void *into, size_t size, uint64_t offset);
