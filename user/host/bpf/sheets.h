/* SPDX-License-Identifier: MIT */
/* Takes the rows that the kernel has summed, and gives them out as records; see bpf/sheets.h. */
#pragma once

#include "host/bpf/tracer.h"
#include "plan/unpacker.h"

struct sheets;

/* Returns NULL for a run that sums nothing. Borrows both. */
struct sheets *sheets_open(struct tracer *tracer, struct unpacker *unpacker);
void sheets_close(struct sheets *sheets); /* accepts NULL */

/* Times are the kernel's. */

/* Empties the sheets if one is full, and else those that may have events from before `due_ns`. */
void sheets_collect(struct sheets *sheets, uint64_t due_ns);
/* All that happened before this has been collected. */
uint64_t sheets_complete_ns(const struct sheets *sheets);

/*
 * The next record of what has been collected, or NULL. A row is an event that is `summed`. Before
 * it come its begin, if it is of spans, and the name of its process, if that is asked for.
 */
struct record *sheets_next(struct sheets *sheets);
