/* SPDX-License-Identifier: MIT */
/* The one chain of stages that records take, live and in a replay. */
#pragma once

#include "base/exposition.h"
#include "model/event.h"
#include "model/shortcuts.h"
#include "script/script.h"
#include "stages/deltas.h"
#include "stages/flight/windows.h"
#include "stages/selection.h"
#include "stages/spans/pairing.h"
#include "stages/tables/tabulate.h"
#include "stages/why/explain.h"

struct chain_options {
	struct span_options spans;
	struct why_options why;
	struct selection selection;
	struct flight_options flight;
	struct selection
		last_lines; /* --max-events, which counts what the flight recorder passes */
	struct delta_options deltas;
	struct table_options table;
	struct grid grid;
	struct exposition prometheus;
	struct script_options script;
	const char *recording; /* to write in place of lines; or NULL */
};

/* Has the stages provide what the style shows. */
void chain_options_fit(struct chain_options *options);

/*
 * Adds the stages that the options need, and the output. Returns what chain_end() does. The options
 * and the requests, which are those of -e, are borrowed.
 */
struct record_sink *chain_complete(struct chain *chain, const struct chain_options *options,
				   const struct event_requests *requests, struct error *err);

/* For a live run: what the kernel may do in the place of that chain. Borrows the options. */
struct shortcut_finder chain_shortcuts(const struct chain_options *options);
