/* SPDX-License-Identifier: MIT */
/*
 * The calls that a filter has dropped in a replay. Their returns must not pair with an earlier call
 * at the same stack pointer, which longjmp() or an exception has left open.
 */
#pragma once

#include "base/hashmap.h"
#include "model/record.h"

/* A zeroed one is empty. */
struct dropped_calls {
	struct idmap calls;
};

/* Is to see each event that is chosen, and whether it passed. May set a return's `entry_sp`. */
void dropped_calls_see(struct dropped_calls *dropped, struct record *record, bool passed);
void dropped_calls_free(struct dropped_calls *dropped);
