/* SPDX-License-Identifier: MIT */
/* Pairs begins with ends. Where a pair cannot be trusted it is counted, and never made. */
#pragma once

#include "stages/span_roles.h"

/* Past either limit the oldest open span is dropped; but first, calls that seem abandoned. */
#define MAX_OPEN_SPANS 262144
#define MAX_OPEN_SPAN_BYTES (128UL << 20)

/* What is kept of a span's begin. */
struct span_begin {
	const struct stream_event *event; /* of roles->info */
	uint64_t time_ns;
	uint32_t pid;
	uint32_t tid;
	uint64_t thread;		/* its record_identity() */
	const struct reading *counters; /* or NULL */
	const struct carried_value *carried;
	size_t nr_carried;
};

/* The roles are borrowed. */
struct spans *spans_new(const struct span_roles *roles);
/* Reports what was not paired. */
void spans_close(struct spans *spans);

/* Is to see every record. Returns the begin that it ends, valid until the next call; or NULL. */
const struct span_begin *spans_see(struct spans *spans, const struct record *record);
