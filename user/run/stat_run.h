/* SPDX-License-Identifier: MIT */
/* One counted run: from starting the target, through its intervals, to its totals. */
#pragma once

#include "host/process/watch.h"
#include "run/control.h"
#include "run/stat_sources.h"

struct run_request {
	const struct stat_events *chosen;
	struct timing timing;
	struct watch_options watch; /* but for the timeout */
	struct control *control;
	struct notes *notes;
	bool wants_total; /* besides the intervals */

	/* All is attached, and the command is about to start. */
	void (*on_ready)(void *context);
	/* It has started. This comes once, before any results, and may take time. */
	int (*on_started)(void *context, struct error *err);
	/* `number` counts from 0, and `time_ns` from the start of counting. */
	int (*on_interval)(void *context, const struct tally *tally, unsigned int number,
			   uint64_t time_ns, struct error *err);
	void *context;
};

struct counted_run {
	struct tally total;
	struct run_outcome outcome;
	bool has_started;	/* a signal may come first, and there are then no totals */
	bool was_stopped;	/* through --control */
	struct sources sources; /* left open, as closing can be slow and results come first */
};

/*
 * The run is to be freed even after a failure. A callback's failure does not cut a command
 * short.
 */
int count_run(const struct run_request *request, struct counted_run *run, struct error *err);
void counted_run_free(struct counted_run *run);
