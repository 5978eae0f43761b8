// SPDX-License-Identifier: MIT
#include "base/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/new_syscalls.h"

/* timeout(1) and sudo deliver one signal twice: to the process, and to its group. */
#define ECHO_NS (100 * NSEC_PER_MSEC)
#define LAST_WORDS_US 300000

static const int ending[] = { SIGINT, SIGTERM, SIGHUP };

static struct {
	sigset_t blocked;
	struct sigaction actions[ARRAY_SIZE(ending)];
} inherited;

/* All that the handlers share with the rest. */
static struct {
	atomic_int owner;
	atomic_bool is_deferred;
	atomic_int first;
	atomic_bool from_terminal;
	atomic_bool is_repeated;
	_Atomic uint64_t time_ns;
	_Atomic uint64_t request_ns;
	atomic_int fatal; /* the second signal */
	atomic_int at_exit;
	atomic_int wake_fd;
	atomic_int guarded;
} state = { .wake_fd = -1, .guarded = -1 };

static void unblock(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static _Noreturn void die_of(int number)
{
	signal(number, SIG_DFL);
	unblock(number);
	raise(number);
	/* The first process of a pid namespace is immune. */
	_exit(STATUS_SIGNAL_BASE + number);
}

static void on_overdue(int number UNUSED)
{
	die_of(state.fatal);
}

static void take_second(int number)
{
	state.is_repeated = true;
	state.fatal = number;
	sys_pidfd_send_signal(state.guarded, SIGKILL);
	signal(SIGALRM, on_overdue);
	unblock(SIGALRM);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = LAST_WORDS_US }, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context UNUSED)
{
	int saved = errno;

	if (!state.is_deferred || getpid() != state.owner)
		die_of(number);
	if (!state.first) {
		state.time_ns = monotonic_ns();
		state.from_terminal = info->si_code == SI_KERNEL;
		state.first = number;
		eventfd_write(state.wake_fd, 1);
	} else if (!state.is_repeated &&
		   (number != state.first || monotonic_ns() - state.time_ns >= ECHO_NS) &&
		   number != SIGHUP) {
		take_second(number);
	}
	errno = saved;
}

void signals_catch(bool even_if_ignored)
{
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	state.owner = getpid();
	sigprocmask(SIG_BLOCK, NULL, &inherited.blocked);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&action.sa_mask, ending[i]);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++) {
		sigaction(ending[i], NULL, &inherited.actions[i]);
		if (inherited.actions[i].sa_handler != SIG_IGN ||
		    (even_if_ignored && ending[i] != SIGHUP)) {
			sigaction(ending[i], &action, NULL);
			unblock(ending[i]);
		}
	}
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaction(ending[i], &inherited.actions[i], NULL);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

void signals_defer(bool defer)
{
	/* Any sooner, and it could pass for a descriptor that a flag names and that is not open. */
	if (defer && state.wake_fd < 0)
		state.wake_fd = eventfd(0, EFD_CLOEXEC);
	state.is_deferred = defer;
}

struct caught_signal signal_caught(void)
{
	int number = state.first;

	return (struct caught_signal){ number, state.from_terminal, state.is_repeated,
				       state.time_ns };
}

int signals_fd(void)
{
	return state.wake_fd;
}

void signals_guard(int pidfd)
{
	state.guarded = pidfd;
}

static void on_request(int number UNUSED)
{
	if (!state.request_ns)
		state.request_ns = monotonic_ns();
}

void signal_catch_request(void)
{
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_request, .sa_flags = SA_RESTART },
		  NULL);
}

uint64_t signal_take_request(void)
{
	return state.request_ns ? atomic_exchange(&state.request_ns, 0) : 0;
}

void signals_die_at_exit(int number)
{
	state.at_exit = number;
}

void signals_exit(void)
{
	if (state.fatal || state.at_exit)
		die_of(state.fatal ?: state.at_exit);
}
