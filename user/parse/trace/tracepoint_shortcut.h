/* SPDX-License-Identifier: MIT */
/*
 * Prints the simplest print formats, which the busiest tracepoints have, many times faster than
 * libtraceevent. Numbers, strings and symbols are written here. Anything else must depend on one
 * field alone: libtraceevent prints it once for each value, and its text is kept.
 */
#pragma once

#include "model/tracepoint.h"

/* `print` must be one that tracepoint_printer_new() took. Returns NULL if it is not simple. */
struct tracepoint_shortcut *tracepoint_shortcut_new(const struct tracepoint *tracepoint,
						    const char *print);
void tracepoint_shortcut_free(struct tracepoint_shortcut *shortcut);

/* The record must hold every field. Returns false, and appends nothing, if it cannot be printed. */
bool tracepoint_shortcut_print(struct tracepoint_shortcut *shortcut, const void *raw, size_t size,
			       struct buf *out);
