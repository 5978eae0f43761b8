/* SPDX-License-Identifier: MIT */
#pragma once

#include "plan/plan.h"

/* Once all sites are there: chains those that share an instruction, and fills in plan->batches. */
void plan_uprobes(struct plan *plan);
