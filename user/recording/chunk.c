// SPDX-License-Identifier: MIT
#include "recording/chunk.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/mem.h"

#define CHECKED_SIZE (CHUNK_HEADER_SIZE - sizeof(uint32_t))
/* Bytes that do not compress grow a little. */
#define MAX_STORED_BYTES (MAX_CHUNK_BYTES + MAX_CHUNK_BYTES / 4)
#define DEFLATE_STEP (64 * 1024)

uint32_t checksum(const void *bytes, size_t len)
{
	return crc32_z(0, bytes, len);
}

static void *allocate(void *context UNUSED, unsigned int count, unsigned int size)
{
	return xreallocarray(NULL, count, size);
}

static void release(void *context UNUSED, void *memory)
{
	free(memory);
}

static void deflate_into(struct buf *out, z_stream *stream, const struct buf *bytes, int flush)
{
	stream->next_in = (const Bytef *)bytes->data;
	stream->avail_in = bytes->len;
	do {
		stream->next_out = (Bytef *)buf_room(out, DEFLATE_STEP);
		stream->avail_out = DEFLATE_STEP;
		deflate(stream, flush);
		out->len += DEFLATE_STEP - stream->avail_out;
	} while (!stream->avail_out);
}

/* Returns the inflated size. */
static size_t deflate_blocks(struct buf *out, const struct buf *blocks, size_t nr_blocks)
{
	z_stream stream = { .zalloc = allocate, .zfree = release };
	struct buf length AUTO(buf_free) = { 0 };

	deflateInit(&stream, Z_BEST_SPEED);
	for (size_t i = 0; i < nr_blocks; i++) {
		length.len = 0;
		buf_varint(&length, blocks[i].len);
		deflate_into(out, &stream, &length, Z_NO_FLUSH);
		/* Each block gets Huffman codes of its own. */
		deflate_into(out, &stream, &blocks[i], Z_BLOCK);
	}
	deflate_into(out, &stream, &(struct buf){ 0 }, Z_FINISH);
	deflateEnd(&stream);
	return stream.total_in;
}

static void put_uint(struct buf *out, uint64_t value, size_t size)
{
	buf_add(out, &value, size);
}

void chunk_write(struct buf *out, struct chunk_header header, const struct buf *blocks,
		 size_t nr_blocks)
{
	struct buf stored AUTO(buf_free) = { 0 };
	size_t inflated_size = deflate_blocks(&stored, blocks, nr_blocks);
	size_t start = out->len;

	buf_add(out, CHUNK_MARK, CHUNK_MARK_SIZE);
	put_uint(out, header.version, 2);
	put_uint(out, header.type, 2);
	put_uint(out, header.sequence, 4);
	put_uint(out, header.recording_id, 4);
	put_uint(out, stored.len, 4);
	put_uint(out, inflated_size, 4);
	put_uint(out, checksum(stored.data, stored.len), 4);
	put_uint(out, header.span.first_ns, 8);
	put_uint(out, header.span.last_ns, 8);
	put_uint(out, header.totals.span.first_ns, 8);
	put_uint(out, header.totals.span.last_ns, 8);
	put_uint(out, header.totals.lost, 8);
	put_uint(out, header.totals.events, 4);
	put_uint(out, checksum(out->data + start, CHECKED_SIZE), 4);
	buf_add(out, stored.data, stored.len);
}

bool chunk_parse_header(struct cursor bytes, struct chunk_header *header)
{
	const uint8_t *start = bytes.at;

	if (bytes.left < CHUNK_HEADER_SIZE || memcmp(start, CHUNK_MARK, CHUNK_MARK_SIZE) != 0)
		return false;
	cursor_take(&bytes, CHUNK_MARK_SIZE);
	header->version = cursor_u16(&bytes);
	header->type = cursor_u16(&bytes);
	header->sequence = cursor_u32(&bytes);
	header->recording_id = cursor_u32(&bytes);
	header->stored_size = cursor_u32(&bytes);
	header->inflated_size = cursor_u32(&bytes);
	header->stored_crc = cursor_u32(&bytes);
	header->span.first_ns = cursor_u64(&bytes);
	header->span.last_ns = cursor_u64(&bytes);
	header->totals.span.first_ns = cursor_u64(&bytes);
	header->totals.span.last_ns = cursor_u64(&bytes);
	header->totals.lost = cursor_u64(&bytes);
	header->totals.events = cursor_u32(&bytes);
	if (cursor_u32(&bytes) != checksum(start, CHECKED_SIZE))
		return false;
	if (!chunk_version_is_known(header)) {
		*header = (struct chunk_header){ .version = header->version };
		return true;
	}
	return header->stored_size <= MAX_STORED_BYTES && header->inflated_size <= MAX_CHUNK_BYTES;
}

bool chunk_is_intact(const struct chunk_header *header, const void *stored)
{
	return checksum(stored, header->stored_size) == header->stored_crc;
}

bool chunk_inflate(const struct chunk_header *header, const void *stored, struct buf *payload)
{
	uLongf size = header->inflated_size;

	payload->len = 0;
	if (uncompress((Bytef *)buf_room(payload, size), &size, stored, header->stored_size) !=
	    Z_OK)
		return false;
	payload->len = size;
	return size == header->inflated_size;
}
