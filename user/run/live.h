/* SPDX-License-Identifier: MIT */
/* A live stream: from probes, tracepoints and samples to a sink. */
#pragma once

#include "base/options.h"
#include "model/event.h"
#include "model/record.h"
#include "model/shortcuts.h"
#include "model/target.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_ANY, /* by frame pointers, unless there are waits */
};

/* A zero means the default. */
struct live_options {
	struct target target;
	struct event_requests events; /* none for the target's USDT probes */
	struct string_list counters;  /* each is an event list */
	uint64_t frequency_hz;
	uint64_t period;
	enum call_graph call_graph;
	unsigned int stack_bytes;  /* --call-graph dwarf,SIZE */
	uint64_t shortest_wait_ns; /* that is of any use */
	uint64_t shortest_for_why_ns;
	struct naming naming;
	struct shortcut_finder shortcuts;
	uint64_t buffer_bytes;	  /* --buffer-size */
	unsigned int max_threads; /* --max-threads */
	unsigned int max_string;  /* --strlen */
	unsigned int timeout_ms;
	unsigned int owner_parts;
	bool waker_stacks;
	bool stacks_only_for_why;
	bool sees_parking;   /* of goroutines, as spans are to tell what their threads did */
	bool marks_cuts;     /* the sink must see the hits on other CPUs than the target's too */
	bool task_events;    /* also give RECORD_FORK, RECORD_COMM and RECORD_EXIT */
	bool to_stdout;	     /* the sink writes there, so the command must not */
	bool empties_output; /* as opposed to setting the old file aside */
	const char *output_path; /* the one file that the sink writes; or NULL */
	const char *command_line;
};

/*
 * Called once all is attached, before the command starts. The sink is to leave its files alone
 * until it is flushed or has an event to write, which a run that does not start never does.
 */
typedef struct record_sink *sink_opener(void *context, const struct stream_info *info,
					struct error *err);

/* Closes the sink, reports losses, and returns the status to exit with; or -1. */
int run_live(const struct live_options *options, sink_opener *open_sink, void *context,
	     struct error *err);
