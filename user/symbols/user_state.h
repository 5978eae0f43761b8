/* SPDX-License-Identifier: MIT */
/* A thread's user registers, from a perf sample. */
#pragma once

#include "model/raw_stack.h"

/*
 * Fills `registers` for state->machine from those of a perf sample: `values`, which need not be
 * aligned, has one word for each bit of `mask`. False for a machine that cannot be unwound.
 */
bool user_state_from_perf(struct user_state *state, uint64_t mask, const void *values);
