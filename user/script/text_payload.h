/* SPDX-License-Identifier: MIT */
/* What follows the event's name on a line of text. */
#pragma once

#include "script/line.h"
#include "script/memo.h"

/* What text_trace() keeps between lines. A zeroed one is empty. */
struct payload_memory {
	struct buf scratch;
	struct memo addresses[16]; /* of probes, by event */
};

void payload_memory_free(struct payload_memory *memory);

/* The field `trace`: a probe's arguments, or a tracepoint's own text. */
void text_trace(const struct line *line, struct payload_memory *memory, struct buf *out);

/* As ` name=value`. */
void text_carried(const struct layout *layout, const struct carried_value *carried,
		  struct buf *out);

/* The carried arguments, the duration and the counters; each as ` name=value`. */
void text_measures(const struct layout *layout, const struct line *line, struct buf *out);

/* A counter's value, with times in seconds. */
void text_counter(const struct layout *layout, size_t index, const struct value *used,
		  struct buf *out);
