/* SPDX-License-Identifier: MIT */
/* Lengths of UTF-8 in characters, of what a buffer has from `start` on. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

static inline bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

static inline size_t text_width(const struct buf *text, size_t start)
{
	size_t width = 0;

	for (size_t i = start; i < text->len; i++)
		width += starts_character(text->data[i]);
	return width;
}

static inline void text_cut(struct buf *text, size_t start, size_t width)
{
	for (size_t i = start; i < text->len; i++)
		if (starts_character(text->data[i]) && !width--)
			text->len = i;
}
