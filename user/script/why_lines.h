/* SPDX-License-Identifier: MIT */
/*
 * The parts of a `why` as people want them. A function that spends its time in a hundred callees is
 * one line, and not a hundred that each seem not to matter.
 */
#pragma once

#include "model/why.h"

struct why_line {
	const struct why_part *part; /* of waits, the largest of those that it stands for */
	uint64_t ns;
	/* Leaf first; see telling_frames(). A sample's leaf may be one with a kernel_errand(). */
	const struct frame **frames;
	size_t depth;
	uint64_t count;
	uint64_t others_ns; /* of samples, in callees of the leaf; of waits, in the smaller parts */
};

struct why_lines {
	struct why_line *items; /* by falling `ns` */
	size_t count;
	const struct frame **frames;
};

/* They borrow from `why`. */
struct why_lines why_lines_make(const struct why *why);
void why_lines_free(struct why_lines *lines);
