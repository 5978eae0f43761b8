// SPDX-License-Identifier: MIT
#include "base/deflater.h"

#include <zlib.h>

#include "base/mem.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define DEFAULT_MEM_LEVEL 8
#define STEP_BYTES (64 << 10)

struct deflater {
	z_stream stream;
};

static void *allocate(void *opaque UNUSED, unsigned int count, unsigned int size)
{
	return xreallocarray(NULL, count, size);
}

/* It can fail only for lack of memory, which allocate() does not return from. */
struct deflater *deflater_new(enum deflate_wrapper wrapper)
{
	struct deflater *deflater = xcalloc(1, sizeof(*deflater));

	deflater->stream.zalloc = allocate;
	deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED,
		     wrapper == WRAP_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS, DEFAULT_MEM_LEVEL,
		     Z_DEFAULT_STRATEGY);
	return deflater;
}

void deflater_free(struct deflater *deflater)
{
	deflateEnd(&deflater->stream);
	free(deflater);
}

void deflater_add(struct deflater *deflater, struct buf *in, bool ends, struct buf *out)
{
	z_stream *stream = &deflater->stream;

	stream->next_in = (Bytef *)in->data;
	stream->avail_in = in->len;
	do {
		stream->next_out = (Bytef *)buf_room(out, STEP_BYTES);
		stream->avail_out = STEP_BYTES;
		deflate(stream, ends ? Z_FINISH : Z_NO_FLUSH);
		buf_take(out, (const char *)stream->next_out);
	} while (!stream->avail_out);
	in->len = 0;
	if (ends)
		deflateReset(stream);
}
