/* SPDX-License-Identifier: MIT */
/* What bpf/returns.h needs to know of the sites of functions. */
#pragma once

#include "plan/plan.h"

/* For the plan's last site, which is a uprobe. May add another. */
void plan_role(struct plan *plan);

/*
 * Once all sites are there: finds the functions whose calls are filtered, and whose returns
 * stream.
 */
void plan_filtered_calls(struct plan *plan);
