/* SPDX-License-Identifier: MIT */
#pragma once

#include "plan/plan.h"

/* Adds a site for a streamed event of which event_is_waiting() is true. */
void plan_wait(struct plan *plan, const struct event *event);

/* Once all sites are there: finds the sampler that --wall has brought, if any. */
int plan_wall(struct plan *plan, struct error *err);
