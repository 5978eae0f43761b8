/* SPDX-License-Identifier: MIT */
/* Turns records into the columns of one chunk. */
#pragma once

#include "base/hashmap.h"
#include "recording/format.h"

/* Start with { .info = info }. */
struct encoder {
	const struct stream_info *info;
	struct buf columns[NR_COLUMNS];
	uint64_t time_ns;
	uint64_t entry_sp;
	uint64_t since_call; /* records since the last one with an entry_sp */
	uint64_t plain_cuts; /* since the last with a shared value */
	uint64_t since_cut;
	uint64_t cut_ns;

	/* What the chunk has defined so far. The two maps hold lists, by a hash. */
	struct idmap origins;
	struct idmap frames;
	struct strmap names;
	struct strmap cgroups;
	size_t nr_origins;
	size_t nr_frames;
	size_t nr_remembered;
};

/* Takes any kind of record but a note. */
void encoder_add(struct encoder *encoder, const struct record *record);
size_t encoder_size(const struct encoder *encoder);
/* If not, one more record is sure to fit in the chunk's tables. */
bool encoder_is_full(const struct encoder *encoder);

/* Starts the next chunk, which knows nothing of this one. */
void encoder_reset(struct encoder *encoder);
void encoder_free(struct encoder *encoder);
