// SPDX-License-Identifier: MIT
#include "host/process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/backlog.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/new_syscalls.h"
#include "base/signals.h"
#include "host/process/command.h"

/* Before Linux 6.9 no descriptor tells of one thread's exit, so threads are polled this often. */
#define THREAD_CHECK_NS (10 * NSEC_PER_MSEC)
#define EXPLAIN_WAIT_NS NSEC_PER_SEC

enum {
	POLL_SIGNALS,
	POLL_COMMAND,
	POLL_PROCESS,
	POLL_OUTPUT,
	POLL_CALLERS,
};

struct watch {
	struct watch_options options;
	struct command command;
	bool has_command;
	/* A pidfd for each -p target, or the stat file of each -t target, that may still live. */
	int *targets;
	size_t nr_targets;
	bool targets_are_threads;
	bool heeds_signal;
	bool has_started;
	uint64_t timeout_ns;
	enum run_end end;
	bool awaits_command; /* it has had the SIGINT, and its status is to be ours */
};

/* Signal actions and limits belong to the process, so their saved copies do too. */
static struct inherited_state inherited;

void watch_prepare_process(void)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	const struct sigaction standard = { .sa_handler = SIG_DFL };
	struct rlimit raised;

	signals_catch(true);
	sigaction(SIGPIPE, &ignore, &inherited.on_pipe);
	sigaction(SIGXFSZ, &ignore, &inherited.on_file_size);
	sigaction(SIGCHLD, &standard, &inherited.on_child);
	getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
	raised.rlim_cur = raised.rlim_max = inherited.descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &raised);
}

static int open_stat_file(uint32_t tid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/stat", tid, tid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool thread_is_alive(int stat_file)
{
	char line[128] = "";
	const char *name_end;

	if (pread(stat_file, line, sizeof(line) - 1, 0) <= 0)
		return false;
	name_end = strrchr(line, ')');
	return name_end && name_end[2] != 'Z' && name_end[2] != 'X';
}

static int open_target(uint32_t id, bool is_thread, struct error *err)
{
	const char *noun = is_thread ? "thread" : "process";
	int fd = is_thread ? open_stat_file(id) : sys_pidfd_open(id);
	int code = errno;

	if (fd >= 0)
		return fd;
	if (code != ENOENT && code != ESRCH && code != EINVAL)
		return fail_errno(err, code, "cannot watch %s %u", noun, id);

	int thread AUTO_CLOSE = open_stat_file(id);

	if (thread >= 0)
		return fail(err, "%u is a thread, not a process; use -t %u", id, id);
	return fail(err, "no such %s: %u; check the id with ps", noun, id);
}

static int watch_init(struct watch *watch, const struct target *target, struct error *err)
{
	watch->heeds_signal = !watch->options.is_cleanup || !signal_caught().number;
	watch->targets_are_threads = target->kind == TARGET_THREADS;
	for (size_t i = 0; i < target->ids.count; i++) {
		int fd = open_target(target->ids.ids[i], watch->targets_are_threads, err);

		if (fd < 0)
			return -1;
		*ARRAY_PUSH(watch->targets, watch->nr_targets) = fd;
	}
	if (target->command && command_fork(&watch->command, target->command, &inherited,
					    watch->options.stdout_to_stderr, err))
		return -1;
	watch->has_command = target->command != NULL;
	return 0;
}

struct watch *watch_open(const struct target *target, const struct watch_options *options,
			 struct error *err)
{
	struct watch *watch = xcalloc(1, sizeof(*watch));

	backlog_allow();
	watch->options = *options;
	watch->timeout_ns = NO_DEADLINE;
	if (!watch_init(watch, target, err))
		return watch;
	watch_finish(watch);
	return NULL;
}

pid_t watch_command_pid(const struct watch *watch)
{
	return watch->command.pid;
}

void watch_on_loaded(struct watch *watch, struct load_hook hook)
{
	watch->command.on_loaded = hook;
}

static bool is_interrupted(const struct watch *watch)
{
	return watch->heeds_signal && signal_caught().number;
}

static bool has_ended(void *watch)
{
	return watch_wait(watch, 0, NULL, 0, NULL) != END_NONE;
}

int watch_start(struct watch *watch, struct error *err)
{
	signals_defer(true);
	if (is_interrupted(watch)) {
		watch->end = END_INTERRUPTED;
		return 0;
	}
	if (watch->options.timeout_ms)
		watch->timeout_ns = monotonic_ns() + watch->options.timeout_ms * NSEC_PER_MSEC;
	if (watch->has_command && command_start(&watch->command, err))
		return -1;
	watch->has_started = true;
	backlog_allow_when(has_ended, watch);
	return 0;
}

bool watch_has_started(const struct watch *watch)
{
	return watch->has_started;
}

static void take_signal(struct watch *watch)
{
	struct caught_signal signal = signal_caught();

	watch->end = END_INTERRUPTED;
	watch->awaits_command = watch->has_command && signal.number == SIGINT;
	if (watch->awaits_command &&
	    (!signal.from_terminal || getpgid(watch->command.pid) != getpgrp()))
		kill(watch->command.pid, SIGINT);
}

/* Only the last target in the list is watched: the run goes on for as long as any one lives. */
static bool last_target_exited(struct watch *watch, bool process_exited)
{
	if (!watch->nr_targets)
		return false;
	if (process_exited)
		close(watch->targets[--watch->nr_targets]);
	while (watch->targets_are_threads && watch->nr_targets &&
	       !thread_is_alive(watch->targets[watch->nr_targets - 1]))
		close(watch->targets[--watch->nr_targets]);
	return !watch->nr_targets;
}

static void poll_until(struct watch *watch, uint64_t deadline_ns, struct pollfd *polled,
		       size_t count)
{
	bool polls_process = watch->nr_targets && !watch->targets_are_threads;
	struct timespec left;

	if (watch->targets_are_threads)
		deadline_ns = MIN(deadline_ns, monotonic_ns() + THREAD_CHECK_NS);
	left = time_until(MIN(deadline_ns, watch->timeout_ns));
	polled[POLL_SIGNALS].fd = watch->heeds_signal ? signals_fd() : -1;
	polled[POLL_COMMAND].fd = watch->has_command ? watch->command.pidfd : -1;
	polled[POLL_PROCESS].fd = polls_process ? watch->targets[watch->nr_targets - 1] : -1;
	polled[POLL_OUTPUT].fd = watch->options.output_fd;
	for (size_t i = 0; i < count; i++) {
		/* A pipe without a reader reports POLLERR unasked. */
		polled[i].events = i == POLL_OUTPUT ? 0 : POLLIN;
		polled[i].revents = 0;
	}
	ppoll(polled, count, &left, NULL);
}

static void check_for_end(struct watch *watch, const struct pollfd *polled)
{
	if (polled[POLL_COMMAND].revents) {
		command_reap(&watch->command);
		watch->end = END_TARGET_EXITED;
	} else if (is_interrupted(watch)) {
		take_signal(watch);
	} else if (last_target_exited(watch, polled[POLL_PROCESS].revents)) {
		watch->end = END_TARGET_EXITED;
	} else if (polled[POLL_OUTPUT].revents) {
		watch->end = END_READER_LEFT;
	} else if (monotonic_ns() >= watch->timeout_ns) {
		watch->end = END_TIMEOUT;
	}
}

enum run_end watch_wait(struct watch *watch, uint64_t deadline_ns, const int *fds, size_t nr_fds,
			unsigned int *ready)
{
	struct pollfd polled[POLL_CALLERS + MAX_WATCHED_FDS];
	unsigned int readable = 0;

	for (size_t i = 0; i < nr_fds; i++)
		polled[POLL_CALLERS + i].fd = fds[i];
	while (!watch->end) {
		poll_until(watch, deadline_ns, polled, POLL_CALLERS + nr_fds);
		check_for_end(watch, polled);
		for (size_t i = 0; i < nr_fds; i++)
			readable |= (unsigned int)!!polled[POLL_CALLERS + i].revents << i;
		if (readable || monotonic_ns() >= deadline_ns)
			break;
	}
	if (ready)
		*ready = readable;
	return watch->end;
}

void watch_stop(struct watch *watch)
{
	if (!watch->end)
		watch->end = END_BY_TOOL;
	if (watch->has_command && !watch->awaits_command)
		command_terminate(&watch->command);
}

bool watch_await_command(struct watch *watch, uint64_t deadline_ns)
{
	return !watch->has_command || command_await(&watch->command, deadline_ns);
}

/* A server may need long to shut down, and is not to be killed for it. */
static void await_interrupted_command(struct watch *watch)
{
	if (watch_await_command(watch, MIN(monotonic_ns() + EXPLAIN_WAIT_NS, watch->timeout_ns)))
		return;
	if (isatty(STDERR_FILENO))
		note("tracing has ended; waiting for %s, which a second signal kills",
		     watch->command.name);
	watch_await_command(watch, watch->timeout_ns);
}

struct run_outcome watch_finish(struct watch *watch)
{
	struct run_outcome outcome = { 0 };

	watch_stop(watch);
	backlog_allow();
	if (watch->awaits_command)
		await_interrupted_command(watch);
	outcome.end = watch->end;
	if (watch->command.reaped && !watch->command.kill_ns) {
		int status = watch->command.wait_status;

		outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		outcome.status =
			outcome.signal ? STATUS_SIGNAL_BASE + outcome.signal : WEXITSTATUS(status);
	}
	if (outcome.signal == SIGINT)
		signals_die_at_exit(SIGINT);
	if (watch->has_command)
		command_end(&watch->command);
	outcome.usage = watch->command.usage;

	while (watch->nr_targets)
		close(watch->targets[--watch->nr_targets]);
	free(watch->targets);
	free(watch);
	return outcome;
}
