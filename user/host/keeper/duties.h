/* SPDX-License-Identifier: MIT */
/* What runs inside the keeper. */
#pragma once

#include "host/keeper/keeper.h"

/*
 * Answers on `channel` with a struct error, whose status is 0 for success: once for the start, once
 * for each byte that asks for the shadowed batches, and after the end of input, once the target has
 * no breakpoints. `guards`, one for each batch, is shared with the tool.
 */
_Noreturn void keeper_main(struct keeper_job job, int channel, volatile enum guard *guards);
