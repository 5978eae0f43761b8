/* SPDX-License-Identifier: MIT */
/*
 * A tracepoint's print format, run by libtraceevent. The library trusts formats and records, so
 * this gives it only those that it can take. For the other model/tracepoint*.c files.
 */
#pragma once

#include "model/tracepoint.h"

/*
 * `print` is what follows "print fmt: ". Returns NULL if it cannot be used. The tracepoint is
 * borrowed.
 */
struct tracepoint_printer *tracepoint_printer_new(const struct tracepoint *tracepoint,
						  const char *print);
void tracepoint_printer_free(struct tracepoint_printer *printer);

/* The record must hold every field. Returns false, and appends nothing, if it cannot be printed. */
bool tracepoint_printer_print(struct tracepoint_printer *printer, const void *raw, size_t size,
			      struct buf *out);
