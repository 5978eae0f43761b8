/* SPDX-License-Identifier: MIT */
#pragma once

#include "model/why.h"
#include "script/layout.h"

/* The parts as a JSON list. */
void why_json(const struct layout *layout, const struct why *why, struct buf *out);
