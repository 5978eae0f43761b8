/* SPDX-License-Identifier: MIT */
/*
 * Joins samples with the user's part of their call chains, for perf record --call-graph fp,defer.
 *
 * A sample in the kernel then ends in a cookie, and a record with that cookie and the frames
 * follows once the thread returns to user space. Until then the sample is held, and so is all that
 * comes after it, which keeps the order. When too much is held, the rest goes ahead of it.
 */
#pragma once

#include "recording/perf_header.h"

#define MAX_DEFERRED_BYTES (64 << 20) /* in line; and as much again out of it */

struct perf_deferred;

/* NULL if no event defers its call chains. The header is borrowed. */
struct perf_deferred *perf_deferred_new(const struct perf_header *header);
void perf_deferred_free(struct perf_deferred *deferred);

/* Copies a record of the kernel's. Only to be called once perf_deferred_next() gives NULL. */
void perf_deferred_add(struct perf_deferred *deferred, const struct stored_record *record);
/* Nothing more will be added. */
void perf_deferred_finish(struct perf_deferred *deferred);

/*
 * The next record, or NULL if none is due. *chain is set to what its cookie stands for, or to
 * NULL. Both last until the next call.
 */
const struct stored_record *perf_deferred_next(struct perf_deferred *deferred,
					       const struct cursor **chain);
