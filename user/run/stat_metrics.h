/* SPDX-License-Identifier: MIT */
/* Finds the events that the formulas of --metric name, and adds those that are not yet counted. */
#pragma once

#include "run/stat_events.h"

/* Fills in chosen->own. */
int stat_metrics_bind(struct stat_events *chosen, struct error *err);
void stat_metrics_free(struct stat_events *chosen);

/* Fails for a name that a line of this style has already, as a key or a heading. */
int stat_metrics_check_names(const struct shape *shape, const struct report_style *style,
			     struct error *err);
