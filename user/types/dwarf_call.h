/* SPDX-License-Identifier: MIT */
/*
 * Where a function's parameters are at its first instruction. Neither witness is enough alone.
 * DWARF often names a place in a frame that is not yet set up, or a value that the first statement
 * gives the parameter; and an optimiser may leave the calling convention without a word.
 */
#pragma once

#include "types/dwarf_function.h"

/*
 * The scope's parameters come with the convention's locations, and leave with those that are sure.
 * `entries` has the compiled function's entry for each, or a zeroed one.
 */
void settle_parameters(struct dwarf_function *function, const struct frame_view *view,
		       bool is_clone, Dwarf_Die *entries, struct variables *parameters);

/* Whether it is sure to take and return what its source says, by the convention. */
bool keeps_signature(struct dwarf_function *function, bool is_clone);
