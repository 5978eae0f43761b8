/* SPDX-License-Identifier: MIT */
/* Has the programs pair and sum what the stages allow; see bpf/shortcuts.h. */
#pragma once

#include "plan/plan.h"

/* Comes after the streamed sites have been laid out. */
void plan_shortcuts(struct plan *plan);
