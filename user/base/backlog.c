// SPDX-License-Identifier: MIT
#include "base/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/brief_write.h"
#include "base/error.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/signals.h"
#include "base/spool.h"

#define DRAIN_SECONDS 2

/* One for each reader, however many descriptors lead to it, so that its bytes stay in order. */
struct backlog {
	struct backlog *next;
	int fd;
	char *name;
	struct spool spool;
};

static struct {
	struct backlog *backlogs;
	bool (*is_over)(void *context);
	void *context;
	uint64_t waited_ns; /* since `is_over` was last asked */
	bool has_untold_loss;
} state;

void backlog_allow_when(bool (*is_over)(void *context), void *context)
{
	state.is_over = is_over;
	state.context = context;
}

static bool always(void *context UNUSED)
{
	return true;
}

void backlog_allow(void)
{
	backlog_allow_when(always, NULL);
}

static bool is_same_file(int fd, int other)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct backlog **link_to_backlog(int fd)
{
	struct backlog **link = &state.backlogs;

	while (*link && !is_same_file(fd, (*link)->fd))
		link = &(*link)->next;
	return link;
}

static struct backlog *backlog_new(int fd, const char *name)
{
	struct backlog *backlog = xcalloc(1, sizeof(*backlog));

	*backlog = (struct backlog){
		.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
		.name = xstrdup(name),
		.spool = EMPTY_SPOOL,
	};
	return backlog;
}

static void backlog_free(struct backlog *backlog)
{
	close_fd(&backlog->fd);
	spool_free(&backlog->spool);
	free(backlog->name);
	free(backlog);
}

static bool must_not_wait(void)
{
	return signal_caught().number || (state.is_over && state.is_over(state.context));
}

/* Returns 0, or an errno. */
static int write_some(struct backlog *backlog)
{
	const char *bytes;
	ssize_t len = spool_peek(&backlog->spool, &bytes);

	if (len > 0)
		len = brief_write(backlog->fd, bytes, len);
	if (len < 0)
		return errno;
	spool_consume(&backlog->spool, len);
	return 0;
}

/* What was held while the run was set up goes first. Returns 0, or an errno. */
static int catch_up(struct backlog **link)
{
	struct backlog *backlog = *link;
	int code = 0;

	while (!code && spool_size(&backlog->spool) && !must_not_wait())
		code = write_some(backlog);
	if (code || (!spool_size(&backlog->spool) && !must_not_wait())) {
		*link = backlog->next;
		backlog_free(backlog);
	}
	return code;
}

/* Short waits add up, or a reader that takes a little at a time could hold the tool for minutes. */
static bool must_stop_waiting(void)
{
	if (state.waited_ns < BRIEF_WRITE_NS)
		return false;
	state.waited_ns = 0;
	return must_not_wait();
}

int backlog_write(int fd, const char *name, const char *bytes, size_t len)
{
	struct backlog **link = link_to_backlog(fd);
	int code = *link ? catch_up(link) : 0;

	if (code)
		return code;
	link = link_to_backlog(fd);
	while (len && !*link) {
		uint64_t start_ns = monotonic_ns();
		ssize_t written = brief_write(fd, bytes, len);

		if (written < 0)
			return errno;
		bytes += written;
		len -= written;
		state.waited_ns += monotonic_ns() - start_ns;
		if (must_stop_waiting())
			*link = backlog_new(fd, name);
	}
	if (len)
		spool_add(&(*link)->spool, bytes, len);
	return 0;
}

static bool is_out_of_time(uint64_t start_ns)
{
	struct caught_signal signal = signal_caught();

	return signal.is_repeated ||
	       (signal.number &&
		monotonic_ns() >= MAX(start_ns, signal.time_ns) + DRAIN_SECONDS * NSEC_PER_SEC);
}

/* `code` is the errno of a failed write, or 0. */
static void report_drop(const struct backlog *backlog, int code)
{
	if (is_same_file(backlog->fd, STDERR_FILENO)) {
		state.has_untold_loss = true;
		return;
	}
	note("dropped the last %" PRIu64 " bytes for %s: %s; write to a file to keep all",
	     spool_size(&backlog->spool), backlog->name,
	     code ? strerror(code) : "its reader did not take them in time after the signal");
}

/* The readers take turns, so that one that has stalled costs the others nothing. */
bool backlog_drain(void)
{
	uint64_t start_ns = monotonic_ns();

	while (state.backlogs) {
		struct backlog *backlog = state.backlogs;
		int code = write_some(backlog);
		bool has_more = spool_size(&backlog->spool) && code != EPIPE;

		state.backlogs = backlog->next;
		backlog->next = NULL;
		if (has_more && !code && !is_out_of_time(start_ns)) {
			*link_to_backlog(backlog->fd) = backlog;
			continue;
		}
		if (has_more)
			report_drop(backlog, code);
		backlog_free(backlog);
	}
	backlog_allow_when(NULL, NULL);
	return !state.has_untold_loss;
}
