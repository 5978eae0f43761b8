/* SPDX-License-Identifier: MIT */
#pragma once

#include "plan/plan.h"

/* Checks the number of kprobes, and chains the sites of the uprobes that others have defined. */
int plan_kprobes(struct plan *plan, struct error *err);
