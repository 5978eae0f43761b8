/* SPDX-License-Identifier: MIT */
/* The command line of btscript. */
#pragma once

#include "cmd/btscript_chain.h"
#include "cmd/common.h"
#include "run/replay.h"

enum btscript_job {
	JOB_TRACE,
	JOB_REPLAY,
	JOB_DESCRIBE, /* --header-only */
};

struct btscript_settings {
	enum btscript_job job;
	struct live_options live; /* its events and counters also select from files */
	struct replay_options replay;
	struct chain_options chain;

	/* As given, before they are worked into the above. */
	struct common_options common;
	const char *cgroup;
	const char *format;
	bool json;
	bool reltime;
	bool deltatime;
	bool no_inline;
	bool frame_pointers;
	bool python;
	bool header_only;
	struct call_graph_choice {
		enum call_graph mode;
		unsigned int stack_bytes;
	} call_graph;
};

extern const struct tool btscript_tool;

/* Decides what to do with the flags that were parsed, and refuses those that do not fit. */
int btscript_check(struct btscript_settings *settings, struct error *err);
