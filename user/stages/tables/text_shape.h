/* SPDX-License-Identifier: MIT */
/* KEY:shape: what is left of a statement or a path without its constants. */
#pragma once

#include "base/buf.h"

/* Appends the text with `?` for each number, each text in single quotes, and each list of these. */
void text_shape(const char *bytes, size_t len, struct buf *out);
