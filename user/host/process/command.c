// SPDX-License-Identifier: MIT
#include "host/process/command.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/new_syscalls.h"
#include "base/signals.h"
#include "host/process/loading.h"

#define GRACE_NS (2 * NSEC_PER_SEC)

static _Noreturn void exec_when_told(int channel, char **argv, const struct inherited_state *state,
				     bool stdout_to_stderr)
{
	char word;

	signals_restore();
	if (read(channel, &word, 1) != 1)
		_exit(STATUS_FAILED);
	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	setrlimit(RLIMIT_NOFILE, &state->descriptors);
	sigaction(SIGPIPE, &state->on_pipe, NULL);
	sigaction(SIGXFSZ, &state->on_file_size, NULL);
	sigaction(SIGCHLD, &state->on_child, NULL);
	execvp(argv[0], argv);
	send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	_exit(STATUS_NOT_FOUND);
}

int command_fork(struct command *command, char **argv, const struct inherited_state *state,
		 bool stdout_to_stderr, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, errno, "cannot start %s", argv[0]);
	*command = (struct command){ .name = argv[0], .pid = fork(), .channel = ends[0] };
	if (!command->pid) {
		close(ends[0]);
		exec_when_told(ends[1], argv, state, stdout_to_stderr);
	}
	close_fd(&ends[1]);
	command->pidfd = command->pid > 0 ? sys_pidfd_open(command->pid) : -1;
	signals_guard(command->pidfd);
	if (command->pidfd >= 0)
		return 0;

	error_set(err, STATUS_FAILED, errno, "cannot start %s", argv[0]);
	close_fd(&command->channel);
	if (command->pid > 0)
		command_reap(command);
	return -1;
}

/* Lets it go, and runs its hook as late as it can be stopped again. */
static int release(struct command *command, struct error *err)
{
	struct load_hook hook = command->on_loaded;
	bool is_followed = hook.run && loading_follow(command->pid);

	if (hook.run && !is_followed && hook.run(hook.context, err))
		return -1;
	send(command->channel, "", 1, MSG_NOSIGNAL);
	if (!is_followed)
		return 0;
	loading_wait(command->pid);
	if (hook.run(hook.context, err))
		return -1;
	loading_release(command->pid);
	return 0;
}

int command_explain(const char *name, int code, struct error *err)
{
	error_set(err, code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, code, "cannot run %s",
		  name);
	return error_append(err, code == ENOENT ? "; check its name and PATH"
						: "; check that it is an executable file");
}

int command_start(struct command *command, struct error *err)
{
	bool failed;
	int code;

	if (release(command, err))
		return -1;
	failed = recv(command->channel, &code, sizeof(code), 0) == sizeof(code);
	close_fd(&command->channel);
	if (!failed)
		return 0;
	command_reap(command);
	return command_explain(command->name, code, err);
}

void command_reap(struct command *command)
{
	wait4(command->pid, &command->wait_status, 0, &command->usage);
	command->reaped = true;
}

bool command_await(struct command *command, uint64_t deadline_ns)
{
	struct pollfd exited = { .fd = command->pidfd, .events = POLLIN };

	while (!command->reaped) {
		struct timespec left = time_until(deadline_ns);
		int ready = ppoll(&exited, 1, &left, NULL);

		if (!ready)
			return false;
		if (ready > 0)
			command_reap(command);
	}
	return true;
}

void command_terminate(struct command *command)
{
	if (command->reaped || command->kill_ns)
		return;
	kill(command->pid, command->channel >= 0 ? SIGKILL : SIGTERM);
	command->kill_ns = monotonic_ns() + GRACE_NS;
}

void command_end(struct command *command)
{
	command_terminate(command);
	if (!command_await(command, command->kill_ns)) {
		kill(command->pid, SIGKILL);
		command_reap(command);
	}
	signals_guard(-1);
	close_fd(&command->channel);
	close_fd(&command->pidfd);
}
