/* SPDX-License-Identifier: MIT */
/*
 * What a record takes from earlier ones: relative times, and the counters used in between. Only
 * events are counted from. A record that is older than the one it is counted from gets zero.
 */
#pragma once

#include "model/field.h"
#include "stages/stage.h"

struct delta_options {
	bool has_times; /* something reads reltime or deltatime */
	bool is_scoped;
	enum field scope; /* a delta is from the previous event with the same record_identity() */
};

/* Where there are spans, they have the counters. The stage reports what it had to forget. */
int deltas_append(struct chain *chain, const struct delta_options *options, struct error *err);
