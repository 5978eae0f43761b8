/* SPDX-License-Identifier: MIT */
/* The frame around each piece of a recording: a mark, checksums and zlib. */
#pragma once

#include "recording/format.h"
#include "recording/reading.h"

#define CHUNK_MARK "\211BTREC\r\n"
#define CHUNK_MARK_SIZE 8
#define CHUNK_HEADER_SIZE 80

enum chunk_type {
	CHUNK_DESCRIPTION = 1,
	CHUNK_RECORDS = 2,
	CHUNK_END = 3,
	CHUNK_NOTES = 4,
	CHUNK_NAMES = 5,
};

struct chunk_header {
	uint16_t version;
	uint16_t type;
	uint32_t sequence;
	uint32_t recording_id;
	uint32_t stored_size;
	uint32_t inflated_size;
	uint32_t stored_crc;
	struct time_window span; /* of its records of all kinds */
	struct file_totals totals;
};

/* Appends a chunk whose payload is these blocks. Fills in the sizes and the CRC. */
void chunk_write(struct buf *out, struct chunk_header header, const struct buf *blocks,
		 size_t nr_blocks);

static inline bool chunk_version_is_known(const struct chunk_header *header)
{
	return header->version >= FIRST_VERSION && header->version <= LATEST_VERSION;
}

/* False unless `bytes` start with an intact header. Of an unknown version, only that is set. */
bool chunk_parse_header(struct cursor bytes, struct chunk_header *header);

/* `stored` has header->stored_size bytes. */
bool chunk_is_intact(const struct chunk_header *header, const void *stored);
bool chunk_inflate(const struct chunk_header *header, const void *stored, struct buf *payload);

uint32_t checksum(const void *bytes, size_t len);
