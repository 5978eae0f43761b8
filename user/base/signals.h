/* SPDX-License-Identifier: MIT */
/*
 * The signals that end a run: SIGINT, SIGTERM and SIGHUP.
 *
 * While the tool has nothing to lose, one of them kills it, whatever it is busy with. After
 * signals_defer(), the first is only noted, for the tool to end in good order. A second kills the
 * command, and leaves the tool a moment to say what it could not finish.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct caught_signal {
	int number;	    /* or 0 if none has come */
	bool from_terminal; /* which sends it to the whole process group */
	bool is_repeated;   /* a second one has come */
	uint64_t time_ns;
};

/* A shell's background jobs start with SIGINT ignored. An ignored SIGHUP always stays so. */
void signals_catch(bool even_if_ignored);
/* For the child of a fork: puts the signals back as signals_catch() found them. */
void signals_restore(void);

void signals_defer(bool defer);
struct caught_signal signal_caught(void);
/* Once signals are deferred: readable from the first one on. */
int signals_fd(void);
/* Names the process that a second signal kills; -1 for none. */
void signals_guard(int pidfd);

/* From now on SIGUSR2 is a request, and does not kill. */
void signal_catch_request(void);
/* The time of the first that has come since the last call, or 0. */
uint64_t signal_take_request(void);

/* A shell stops its loop only for a command that died of SIGINT, not for a status of 130. */
void signals_die_at_exit(int number);
/* The last thing before the exit: dies of that signal, or of a repeated one, if there is any. */
void signals_exit(void);
