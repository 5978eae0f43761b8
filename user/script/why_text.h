/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/why.h"
#include "script/layout.h"

/* The lines that go under a span or a row. */
void why_text(const struct layout *layout, const struct why *why, struct buf *out);
