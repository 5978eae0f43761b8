/* SPDX-License-Identifier: MIT */
/* Writes the fields of protocol buffers. */
#pragma once

#include "base/buf.h"

void proto_uint(struct buf *out, unsigned int field, uint64_t value); /* also an int64 */
void proto_fixed64(struct buf *out, unsigned int field, uint64_t value);
void proto_double(struct buf *out, unsigned int field, double value);
void proto_bytes(struct buf *out, unsigned int field, const void *bytes, size_t len);

static inline void proto_string(struct buf *out, unsigned int field, const char *text)
{
	proto_bytes(out, field, text, strlen(text));
}

/*
 * What is appended between these two is the field's content: a message, a string or packed
 * numbers.
 */
size_t proto_open(struct buf *out, unsigned int field);
void proto_close(struct buf *out, size_t opened);
