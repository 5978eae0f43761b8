/* SPDX-License-Identifier: MIT */
/* A stream_info as a recording holds it. */
#pragma once

#include "recording/format.h"

enum description_block {
	BLOCK_HOSTS,
	BLOCK_EVENTS,
	BLOCK_COUNTERS,
	NR_DESCRIPTION_BLOCKS,
};

/* Appends to each of the blocks. Fails past the limits of the format. */
int description_encode(const struct stream_info *info, struct buf blocks[NR_DESCRIPTION_BLOCKS],
		       struct error *err);

struct description {
	struct stream_info info;
	struct buf payload; /* all text points into it */
	struct stream_host *hosts;
	struct stream_event *events;
	struct stream_counter *counters;
};

/* Fills in the rest from `payload`. It is to be freed whatever this returns. */
bool description_decode(struct description *description);
void description_free(struct description *description);

/* The oldest version of the format that can hold these events. */
uint16_t description_version(const struct stream_info *info);
