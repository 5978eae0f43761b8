/* SPDX-License-Identifier: MIT */
/* The layout and text of kernel tracepoints, from their format files. Wraps libtraceevent. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "model/tracepoint.h"

/* `format` is untrusted: it may come from a file. */
struct tracepoint *tracepoint_parse(const char *format, struct error *err);
void tracepoint_free(struct tracepoint *tracepoint);

/*
 * Appends the text that perf script prints, not yet escaped. Where the print format cannot be used,
 * or the record does not fit it, that is name=value for each field.
 */
void tracepoint_text(struct tracepoint *tracepoint, const void *raw, size_t size, struct buf *out);
