/* SPDX-License-Identifier: MIT */
/* What the two formats for a timeline share: Chrome's and Perfetto's. */
#pragma once

#include "script/line.h"

/* A pid or tid of the record's host, kept apart from those of other hosts. */
uint64_t timeline_id(const struct layout *layout, const struct record *record, uint32_t id);

/* These two append a name with no escapes. */
void timeline_thread_name(const struct layout *layout, const struct record *record,
			  const char *comm, size_t len, struct buf *out);
void timeline_slice_name(const struct line *line, struct buf *out);
