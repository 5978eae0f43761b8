/* SPDX-License-Identifier: MIT */
/* Compresses into a buffer, favouring speed. Wraps zlib. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

enum deflate_wrapper {
	WRAP_ZLIB,
	WRAP_GZIP,
};

struct deflater *deflater_new(enum deflate_wrapper wrapper);
void deflater_free(struct deflater *deflater);

/* Empties `in`. With `ends`, the stream is completed, and the next call starts another. */
void deflater_add(struct deflater *deflater, struct buf *in, bool ends, struct buf *out);
