/* SPDX-License-Identifier: MIT */
/* The flags and the start-up that both tools share. */
#pragma once

#include "base/options.h"
#include "model/event.h"
#include "model/target.h"

struct common_options {
	struct event_requests events;
	struct id_list pids;
	struct id_list tids;
	bool all_cpus;
	bool no_inherit;
	bool children;
	enum probe_scope probe_scope;
	bool kernel_returns;
	const char *symfs;
	unsigned int timeout_ms;
	unsigned int max_threads;
	struct list_request {
		bool wanted;
		const char *glob;
	} list;
	bool help;
	bool version;
};

/* For the setters of flags that bring events for some use; see event_request. Returns 0. */
int option_events_for(struct event_requests *requests, const char *value, unsigned int use);
/* The same for a flag that may be given only once. */
int option_events_once(struct event_requests *requests, const char *value, unsigned int use,
		       struct error *err);
/* Removes the request with this use, which must be there. */
struct event_request requests_take_out(struct event_requests *requests, unsigned int use);

option_setter option_events;	  /* -e: struct event_requests */
option_setter option_filter;	  /* --filter: the same field */
option_setter option_list;	  /* --list [GLOB]: struct list_request */
option_setter option_separator;	  /* -x: const char * */
option_setter option_probe_scope; /* enum probe_scope */

/* Rows for both tables, each of which defines AT(), on how far probes reach. */
/* clang-format off */
#define REACH_OPTIONS \
	{ 0, "children", NULL, option_true, AT(common.children), \
	  "with -p, also the descendants that exist already" }, \
	{ 0, "probe-scope", "target|file", option_probe_scope, AT(common.probe_scope), \
	  "set probes in the target only, or wherever the file is mapped" }, \
	{ 0, "kernel-returns", NULL, option_true, AT(common.kernel_returns), \
	  "allow the kernel's return probes where they may do harm" }
/* clang-format on */

struct tool {
	const char *usage; /* what --help prints before the flags */
	struct option_table table;
};

enum parse_result {
	PARSE_FAILED = -1,
	PARSE_RUN,
	PARSE_DONE, /* --help, --version or --list was served */
};

/*
 * Parses the command line into `settings`, of which `common` is a member, and fills in `target`,
 * which borrows from both. The kind is TARGET_NONE if no flag here and no command names one.
 */
enum parse_result tool_parse(const struct tool *tool, int argc, char **argv, void *settings,
			     struct common_options *common, struct target *target,
			     struct error *err);

void common_options_free(struct common_options *common);

/* Ends main(): reports `err` if `status` is -1, and drains the output. It may die of a signal. */
int tool_exit(int status, const struct error *err);
