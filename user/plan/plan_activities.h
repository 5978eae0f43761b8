/* SPDX-License-Identifier: MIT */
/* The sites of processes and disk requests, and what the spans of system calls need more. */
#pragma once

#include "plan/plan.h"

/* For an event whose activity is no system call. */
void plan_activity(struct plan *plan, const struct event *event);

/* After all streamed events have their sites. */
void plan_calls(struct plan *plan);
