// SPDX-License-Identifier: MIT
#include "base/brief_write.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/macros.h"

/* It is ignored by default, so nobody sends it to any end. */
#define INTERRUPTER SIGURG

static void on_interrupt(int number UNUSED)
{
}

static bool make_timer(timer_t *timer)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = INTERRUPTER };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, INTERRUPTER);
	sigaction(INTERRUPTER, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	return !timer_create(CLOCK_MONOTONIC, &event, timer);
}

/* It repeats, since the first signal may come before the call that it is to interrupt. */
static void interrupt_every(long period_ns)
{
	static timer_t timer;
	static bool has_timer;
	const struct timespec period = { .tv_nsec = period_ns };

	has_timer = has_timer || make_timer(&timer);
	if (has_timer)
		timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
}

ssize_t brief_write(int fd, const void *bytes, size_t len)
{
	ssize_t written;
	int code;

	interrupt_every(BRIEF_WRITE_NS);
	written = write(fd, bytes, len);
	code = written < 0 ? errno : 0;
	/* A program that shares the descriptor has made it non-blocking. */
	if (code == EAGAIN)
		poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
	interrupt_every(0);
	errno = code;
	return code == EAGAIN || code == EINTR ? 0 : written;
}
