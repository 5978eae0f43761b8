/* SPDX-License-Identifier: MIT */
/* The stage of --why. It takes the waits and samples that were brought for it, and shows none. */
#pragma once

#include "stages/stage.h"

#define WHY_COUNTERS "blocked-time,runq-wait,voluntary-switches,involuntary-switches"

struct why_options {
	bool is_wanted;
	uint64_t slower_ns; /* spans up to this are passed on as they are */
	/*
	 * Short waits may have no records. The last counters are WHY_COUNTERS, and tell their
	 * sums.
	 */
	bool has_counters;
};

/* Gives each span its `why`. It is to follow the pairing. */
void explain_append(struct chain *chain, const struct why_options *options);
