/* SPDX-License-Identifier: MIT */
/* A function's name stands for every call of it, once: its clones and inlined copies too. */
#pragma once

#include "host/probes/placement.h"

/* By a name or a glob. To find nothing is no failure. The file's symbols must be loaded. */
int place_by_name(struct placer *placer, const char *typed, struct error *err);
