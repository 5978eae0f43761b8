/* SPDX-License-Identifier: MIT */
/* Shows each record to a second chain, and then passes it on. */
#pragma once

#include "stages/stage.h"

/* Takes `side`, which was started with the same stream_info as `chain` now has, and ends it. */
void tee_append(struct chain *chain, struct chain *side);
