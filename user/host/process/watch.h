/* SPDX-License-Identifier: MIT */
/* The life of a run: the command that it starts, and everything that ends it. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"
#include "model/target.h"

#define MAX_WATCHED_FDS 4

struct watch_options {
	unsigned int timeout_ms; /* from watch_start(); 0 for none */
	bool stdout_to_stderr;	 /* the command's stdout */
	int output_fd;		 /* the run ends when this pipe's reader leaves; or -1 */
	bool is_cleanup;	 /* the command runs even though a signal has come */
};

enum run_end {
	END_NONE,
	END_TARGET_EXITED, /* the command, or the last -p or -t target */
	END_TIMEOUT,
	END_INTERRUPTED, /* SIGINT, SIGTERM or SIGHUP */
	END_READER_LEFT,
	END_BY_TOOL, /* watch_finish() came first: a count limit, or a failure */
};

struct run_outcome {
	enum run_end end;
	int status;	     /* to exit with */
	int signal;	     /* that killed the command before the tool ended the run; else 0 */
	struct rusage usage; /* of the command */
};

struct watch;

/*
 * Once, before all else: catches the signals that end a run, ignores SIGPIPE and raises the
 * limit on descriptors. Commands get all of these as the tool found them.
 */
void watch_prepare_process(void);

/* Checks that the -p and -t targets exist. Forks the command, which waits for watch_start(). */
struct watch *watch_open(const struct target *target, const struct watch_options *options,
			 struct error *err);
/* 0 if there is no command. */
pid_t watch_command_pid(const struct watch *watch);
/*
 * Lets the command exec, and returns once it has. Fails with status 126 or 127. From here on a
 * signal ends the run, not the tool. If one has come already, nothing starts.
 */
int watch_start(struct watch *watch, struct error *err);
bool watch_has_started(const struct watch *watch);
/* Has watch_start() run this hook. */
void watch_on_loaded(struct watch *watch, struct load_hook hook);

/*
 * Sleeps until `deadline_ns` (CLOCK_MONOTONIC, or NO_DEADLINE), until one of `fds` is readable, or
 * until the run ends. Negative fds are ignored. Sets bit i of *ready if fds[i] is readable.
 */
enum run_end watch_wait(struct watch *watch, uint64_t deadline_ns, const int *fds, size_t nr_fds,
			unsigned int *ready);

/* Tells a command that still runs to end: by SIGINT if that ended the run, else by SIGTERM. */
void watch_stop(struct watch *watch);
/* After watch_stop(): whether the command, if there is one, is gone by `deadline_ns`. */
bool watch_await_command(struct watch *watch, uint64_t deadline_ns);

/*
 * Stops, waits for the command and frees the watch. A command that was not started never is. After
 * SIGINT it may take its time, up to the timeout; SIGTERM is followed by SIGKILL after 2 s.
 *
 * A slow reader does not hold up the end of a run: the caller is to drain base/backlog.h.
 */
struct run_outcome watch_finish(struct watch *watch);
