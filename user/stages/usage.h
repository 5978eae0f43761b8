/* SPDX-License-Identifier: MIT */
/* What a thread used of each counter between two records. */
#pragma once

#include "model/record.h"

/* Fills `count` values, which are unknown if either set of totals is NULL. */
void usage_between(const struct reading *before, const struct reading *now, size_t count,
		   struct value *used);
