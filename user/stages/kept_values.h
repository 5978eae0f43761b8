/* SPDX-License-Identifier: MIT */
/* Makes the cuts of model/left_out.h, for a recording that leaves some threads out. */
#pragma once

#include "base/hashmap.h"
#include "stages/stage.h"

/* A zeroed one is empty. */
struct kept_values {
	struct idmap hashes; /* of those that a kept event has had since their last cut */
	bool has_forgotten;
};

void kept_values_add(struct kept_values *kept, const struct record *event);

/* Passes on a cut for each that `event`, which is left out, has too. Returns as a sink does. */
int kept_values_cut(struct kept_values *kept, const struct record *event, struct stage *stage,
		    struct error *err);

void kept_values_free(struct kept_values *kept);
