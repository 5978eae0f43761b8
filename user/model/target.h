/* SPDX-License-Identifier: MIT */
/* What a run measures. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/number.h"

enum target_kind {
	TARGET_NONE,
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_SYSTEM,
	TARGET_CGROUP,
};

/* Which processes get a probe's breakpoint. */
enum probe_scope {
	PROBE_SCOPE_TARGET,
	PROBE_SCOPE_FILE, /* all that map the file */
};

struct target {
	enum target_kind kind;
	char **command;	     /* or NULL; beside another kind it only sets how long to run */
	struct id_list ids;  /* of the processes or threads, in our pid namespace */
	const char *cgroup;  /* for TARGET_CGROUP */
	struct id_list cpus; /* only what happens on these; empty for all */
	bool no_inherit;     /* follow new threads, but not new processes */
	bool children;	     /* of the processes, take in the descendants that exist already */
	enum probe_scope probe_scope;
	bool kernel_returns; /* the kernel's return probes are allowed where they may do harm */
	const char *symfs;   /* or NULL: a directory to look for debug files under */
};

/* Cgroups by name. A name goes on to mean whichever cgroup has it. */
struct cgroup_choice {
	const char *const *names;
	size_t count;
	const struct cgroup_patterns *patterns; /* which choose more as they are made; or NULL */
};

/* Work to be done when a command has been loaded, before any of its own code runs. */
struct load_hook {
	int (*run)(void *context, struct error *err); /* NULL if there is none */
	void *context;
};
