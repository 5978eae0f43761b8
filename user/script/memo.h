/* SPDX-License-Identifier: MIT */
/* Keeps the text for a number that seldom changes from one line to the next. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/* A zeroed one is empty. */
struct memo {
	uint64_t number;
	struct buf text;
};

/* If the text is for another number, empties it for the caller to write. */
static inline bool memo_is_stale(struct memo *memo, uint64_t number)
{
	if (memo->number == number && memo->text.len)
		return false;
	memo->number = number;
	memo->text.len = 0;
	return true;
}
