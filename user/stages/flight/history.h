/* SPDX-License-Identifier: MIT */
/* The latest records, first in and first out, in bounded memory. Their frames stay unnamed. */
#pragma once

#include "model/record.h"

#define MIN_HISTORY_BYTES (64 << 10)
#define KEEP_ALL UINT64_MAX

/* What was let go since the caller last cleared this. */
struct history_loss {
	bool has_any;
	bool lacked_room; /* and then those were from `first_ns` to `last_ns` */
	uint64_t first_ns;
	uint64_t last_ns;
};

struct history;

/* A record is kept for at least `keep_ns`, as far as there is room. `info` is borrowed. */
struct history *history_new(const struct stream_info *info, size_t bytes, uint64_t keep_ns);
void history_free(struct history *history);

void history_add(struct history *history, const struct record *record);

/* The oldest, which lasts until it is dropped or another is added; or NULL. */
const struct record *history_oldest(struct history *history);
void history_drop_oldest(struct history *history);

struct history_loss *history_loss(struct history *history);
