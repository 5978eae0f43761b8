/* SPDX-License-Identifier: MIT */
/* Pairs begins with ends. Where a pair cannot be trusted it is counted, and never made. */
#pragma once

#include "script/line.h"

/* Past either limit the oldest open span is dropped; but first, calls that seem abandoned. */
#define MAX_OPEN_SPANS 262144
#define MAX_OPEN_SPAN_BYTES (128UL << 20)

/* The layout is borrowed. */
struct spans *spans_new(const struct layout *layout);
/* Reports what was not paired. */
void spans_close(struct spans *spans);

/* Is to see every record. Returns the span that it ends, valid until the next call; or NULL. */
const struct span *spans_see(struct spans *spans, const struct record *record);
