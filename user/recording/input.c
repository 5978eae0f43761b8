// SPDX-License-Identifier: MIT
#include "recording/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "base/output.h"

#define READ_SIZE (64 * 1024)
#define WAIT_MS 10
#define MAX_DAMAGES_LISTED 10

int input_open(struct input *input, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){ .name = is_stdin ? "standard input" : path };
	buf_room(&input->buf, READ_SIZE);
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status))
		return fail_errno(err, errno, "cannot read %s", input->name);
	if (S_ISDIR(status.st_mode))
		return fail(err,
			    "%s is a directory; if `perf record --threads` made it, record "
			    "again without that flag",
			    input->name);
	if (isatty(input->fd))
		return fail_usage(err, "%s is a terminal; give -i a file or a pipe", input->name);
	input->is_file = S_ISREG(status.st_mode);
	input->size = status.st_size;
	input->owner = status.st_uid;
	return 0;
}

void input_close(struct input *input)
{
	close_fd(&input->fd);
	buf_free(&input->buf);
	buf_free(&input->damages);
}

/* False if the wait was given up. */
static bool await_pipe(struct input *input)
{
	struct pollfd readable = { .fd = input->fd, .events = POLLIN };

	for (int timeout = 0;; timeout = WAIT_MS) {
		bool silent = poll(&readable, 1, timeout) <= 0;

		input->abandoned = input->on_wait && input->on_wait(input->wait_context, silent);
		if (input->abandoned || !silent)
			return !input->abandoned;
	}
}

void input_fill(struct input *input, size_t size)
{
	struct buf *buf = &input->buf;

	if (input->ended)
		return;
	buf->len -= input->used;
	memmove(buf->data, buf->data + input->used, buf->len);
	input->used = 0;
	while (buf->len < size && !input->ended) {
		size_t wanted = MAX(size - buf->len, READ_SIZE);
		uint64_t offset = input->offset + buf->len;
		char *room = buf_room(buf, wanted);
		ssize_t got = 0;

		if (input->is_file)
			got = pread(input->fd, room, wanted, offset);
		else if (await_pipe(input))
			got = read(input->fd, room, wanted);
		if (got < 0 && errno != EINTR && errno != EAGAIN) {
			input_damage(input, "cannot read at byte %" PRIu64 ": %s", offset,
				     strerror(errno));
			got = 0;
		}
		buf->len += MAX(got, 0);
		input->ended = !got;
	}
}

void input_seek(struct input *input, uint64_t offset)
{
	input->offset = offset;
	input->buf.len = input->used = 0;
	input->ended = offset > INT64_MAX;
}

bool input_skip(struct input *input, uint64_t size)
{
	while (size) {
		size_t step = MIN(input_peek(input, 1).left, size);

		if (!step)
			return false;
		input_consume(input, step);
		size -= step;
	}
	return true;
}

bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	errno = 0;
	return pread(fd, into, size, offset) == (ssize_t)size;
}

static int copy_rest(struct input *input, int fd, struct error *err)
{
	struct output copy = output_to_fd(fd, "a temporary file");
	int result = 0;

	for (struct cursor bytes; !result && (bytes = input_peek(input, 1)).left;) {
		buf_add(&copy.buf, bytes.at, bytes.left);
		input_consume(input, bytes.left);
		result = output_flush(&copy, err);
	}
	buf_free(&copy.buf);
	return result;
}

int input_make_file(struct input *input, struct error *err)
{
	int fd = open_temporary(err);

	if (fd < 0 || copy_rest(input, fd, err)) {
		close_fd(&fd);
		return -1;
	}
	close(input->fd);
	input->fd = fd;
	input->is_file = true;
	input->size = input->offset;
	input_seek(input, 0);
	return 0;
}

void input_damage(struct input *input, const char *format, ...)
{
	va_list args;

	if (input->abandoned)
		return;
	if (input->nr_damages++ >= MAX_DAMAGES_LISTED) {
		if (input->nr_damages == MAX_DAMAGES_LISTED + 1)
			buf_str(&input->damages, "there is more damage than is listed here\n");
		return;
	}
	va_start(args, format);
	buf_vprintf(&input->damages, format, args);
	va_end(args);
	buf_char(&input->damages, '\n');
}
