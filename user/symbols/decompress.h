/* SPDX-License-Identifier: MIT */
/* The three ways in which parts of ELF files are compressed. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

/* Each appends exactly `size` bytes, or fails. */
bool decompress_zlib(struct cursor in, size_t size, struct buf *out);
bool decompress_zstd(struct cursor in, size_t size, struct buf *out);

/* Writes to a file, and fails once that would take more than `max_size` bytes. */
bool decompress_xz(struct cursor in, size_t max_size, int out_fd);

/* The most that `stored` bytes of a file may grow to. Real debug information grows 3 to 8 times. */
static inline uint64_t max_decompressed_size(uint64_t stored)
{
	return (16 << 20) + 32 * stored;
}
