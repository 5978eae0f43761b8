/* SPDX-License-Identifier: MIT */
/*
 * A field with LOOK_WORDS is a command line as one string, quoted as for a shell. So it serves as
 * it is in filters, keys and CSV; text and JSON take it apart again.
 */
#pragma once

#include "model/value.h"

/* Appends a word, after a space unless `line` is empty. */
void words_add(struct buf *line, const char *word, size_t len);

/* Appends the words of a known value, each through `escape`, with `separator` between them. */
void words_list(const struct value *line, void (*escape)(struct buf *, const char *, size_t),
		const char *separator, struct buf *out);
