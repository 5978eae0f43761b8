/* SPDX-License-Identifier: MIT */
/* Records that a stage holds on to. */
#pragma once

#include "model/record.h"

/*
 * A copy of the record and all that it points to, but for what `info` holds. Frames that have no
 * names yet get them when they are asked for, as of the record's time. Sets *bytes to about the
 * memory that it takes. It must be freed before the record's source is closed.
 */
struct record *record_copy(const struct record *record, const struct stream_info *info,
			   size_t *bytes);
void record_free(struct record *record); /* a copy, or NULL */

/* The frames with their names, in one block for free(). Adds its size to *bytes. */
struct frame *frames_copy(const struct frame *frames, size_t count, size_t *bytes);
