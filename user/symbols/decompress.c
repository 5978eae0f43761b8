// SPDX-License-Identifier: MIT
#include "symbols/decompress.h"

#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/lazy.h"

#define MAX_XZ_MEMORY (128 << 20) /* `xz -9` needs 65 MiB */

#define LZMA(function) LAZY("liblzma.so.5", function)
#define ZSTD(function) LAZY("libzstd.so.1", function)

bool decompress_zlib(struct cursor in, size_t size, struct buf *out)
{
	uLongf got = size;

	if (uncompress((Bytef *)buf_room(out, size), &got, in.at, in.left) != Z_OK || got != size)
		return false;
	out->len += size;
	return true;
}

bool decompress_zstd(struct cursor in, size_t size, struct buf *out)
{
	if (ZSTD(ZSTD_decompress)(buf_room(out, size), size, in.at, in.left) != size)
		return false;
	out->len += size;
	return true;
}

bool decompress_xz(struct cursor in, size_t max_size, int out_fd)
{
	lzma_stream stream = { .next_in = in.at, .avail_in = in.left };
	lzma_ret state = LZMA(lzma_stream_decoder)(&stream, MAX_XZ_MEMORY, 0);
	uint8_t chunk[32 * 1024];

	while (state == LZMA_OK) {
		ssize_t size;

		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		state = LZMA(lzma_code)(&stream, LZMA_FINISH);
		size = stream.next_out - chunk;
		if (stream.total_out > max_size || write(out_fd, chunk, size) != size)
			state = LZMA_BUF_ERROR;
	}
	LZMA(lzma_end)(&stream);
	return state == LZMA_STREAM_END;
}
