/* SPDX-License-Identifier: MIT */
/* The command of a run: forked early so that it can be attached to, and held until all is ready. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "model/target.h"

/* What the tool changes about its own process, and a command must get as the tool found it. */
struct inherited_state {
	struct sigaction on_pipe;
	struct sigaction on_file_size;
	struct sigaction on_child;
	struct rlimit descriptors;
};

struct command {
	const char *name;
	pid_t pid;
	int pidfd;	  /* readable once it has exited */
	int channel;	  /* carries the word to start, and then the errno of a failed exec */
	uint64_t kill_ns; /* when it is due SIGKILL; 0 until it has been told to end */
	bool reaped;
	int wait_status;
	struct rusage usage;
	struct load_hook on_loaded;
};

int command_fork(struct command *command, char **argv, const struct inherited_state *state,
		 bool stdout_to_stderr, struct error *err);
/* Returns once the exec is done. Fails with status 126 or 127. */
int command_start(struct command *command, struct error *err);
/* Fills in the failure for an exec that gave, or would give, this errno. Returns -1. */
int command_explain(const char *name, int code, struct error *err);
/* Waits for the exit. */
void command_reap(struct command *command);
/* Reaps it if it exits before `deadline_ns`, and says whether it is reaped. */
bool command_await(struct command *command, uint64_t deadline_ns);
/* Sends SIGTERM, once. One that was held never starts. */
void command_terminate(struct command *command);
/* Makes sure that it is gone: SIGKILL follows 2 s after the SIGTERM. */
void command_end(struct command *command);
