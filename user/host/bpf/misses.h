/* SPDX-License-Identifier: MIT */
/* Works out whether a run has missed hits, and why. A cause ends with its remedy. */
#pragma once

#include "host/bpf/tracer.h"

struct misses;

/* Before anything is attached. Fails if the target does not run a probed file's own code. */
struct misses *misses_open(struct tracer *tracer, int programs_map, struct error *err);
void misses_close(struct misses *misses); /* accepts NULL */

/* Looks for new causes. It takes some microseconds for each probed file. */
void misses_update(struct misses *misses);

/* Why this event is known to have missed hits, as of the last update; or NULL. */
const char *misses_cause(const struct misses *misses, const struct event *event);

/* Calls `say` with a line for each reason why hits may have been missed. */
void misses_report_doubts(const struct misses *misses, void (*say)(void *context, const char *line),
			  void *context);
