/* SPDX-License-Identifier: MIT */
/* The stage that takes begins and ends, and gives out a record for each span. */
#pragma once

#include "stages/spans/span_roles.h"
#include "stages/stage.h"

/* Adds nothing unless the options have spans. The stage reports what was not paired. */
int pairing_append(struct chain *chain, const struct span_options *options, struct error *err);
