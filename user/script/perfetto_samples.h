/* SPDX-License-Identifier: MIT */
/* Samples in a Perfetto trace, whose stacks are defined once and then referred to. */
#pragma once

#include "base/hashmap.h"
#include "script/line.h"

enum interned_kind {
	INTERNED_NAME,
	INTERNED_PATH,
	INTERNED_MAPPING,
	INTERNED_FRAME,
	INTERNED_STACK,
	NR_INTERNED_KINDS,
};

/* A zeroed one is empty. */
struct perfetto_samples {
	struct strmap known[NR_INTERNED_KINDS]; /* by their content */
	size_t bytes;
	struct buf fresh; /* the definitions that are still to be written */
	struct buf text;
	struct buf content;
	struct buf stack;
};

void perfetto_sample_add(struct perfetto_samples *samples, const struct layout *layout,
			 const struct line *line, struct buf *out);
void perfetto_samples_free(struct perfetto_samples *samples);
