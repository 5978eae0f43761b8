/* SPDX-License-Identifier: MIT */
/* The part of a plan that says how BPF reads a site's arguments, and how it tests them. */
#pragma once

#include "plan/plan.h"

/* Fills in the arguments of a site whose event, place and hook are set. */
void plan_args(struct plan *plan, struct plan_site *site);

/* Also gives a tracepoint's site the fields that the filter uses. */
int plan_filter(struct plan_site *site, struct bt_filter *filter, struct error *err);

/* All of a test but its subject. */
struct bt_test plan_comparison(const struct filter_test *test);
