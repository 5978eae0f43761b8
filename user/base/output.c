// SPDX-License-Identifier: MIT
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/backlog.h"
#include "base/file.h"

struct output output_to_fd(int fd, const char *name)
{
	struct stat status;

	return (struct output){
		.fd = fd,
		.name = name,
		.may_stall = fd >= 0 && !fstat(fd, &status) && !S_ISREG(status.st_mode),
	};
}

int output_open(struct output *output, const char *path, int flags, unsigned int mode,
		struct error *err)
{
	if (!strcmp(path, "-")) {
		*output = output_to_fd(STDOUT_FILENO, "standard output");
		return 0;
	}
	*output = output_to_fd(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode), path);
	if (output->fd < 0)
		return fail_errno(err, errno, "cannot write to %s", path);
	output->owns_fd = true;
	return 0;
}

int output_reserve(struct output *output, const char *path, int flags, struct error *err)
{
	struct stat status;
	int code;

	if (!strcmp(path, "-"))
		return output_open(output, path, flags, 0, err);
	*output = output_to_fd(open(path, O_WRONLY | O_CLOEXEC | (flags & O_APPEND)), path);
	output->owns_fd = output->fd >= 0;
	code = output->owns_fd ? 0 : errno == ENOENT ? try_creating(path) : errno;
	if (code)
		return fail_errno(err, code, "cannot write to %s", path);
	output->is_reserved = !output->may_stall;
	/* What it has from here on is not old: /dev/stdout is the command's file too. */
	output->open_flags =
		output->owns_fd && !fstat(output->fd, &status) && !status.st_size ? 0 : flags;
	return 0;
}

/* Returns 0, or an errno. */
static int take_reserved(struct output *output)
{
	output->is_reserved = false;
	if (output->owns_fd)
		return output->open_flags & O_TRUNC && ftruncate(output->fd, 0) ? errno : 0;
	output->fd = open(output->name, O_WRONLY | O_CREAT | O_CLOEXEC | output->open_flags, 0666);
	output->owns_fd = output->fd >= 0;
	return output->owns_fd ? 0 : errno;
}

/* Returns 0, or an errno. */
static int write_all(int fd, const char *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t written = write(fd, bytes + done, len - done);

		if (written < 0)
			return errno;
		done += written;
	}
	return 0;
}

int output_flush(struct output *output, struct error *err)
{
	int code = output->is_reserved ? take_reserved(output) : 0;
	size_t len = output->buf.len;

	output->buf.len = 0;
	if (len && !code && !output->reader_left)
		code = output->may_stall
			       ? backlog_write(output->fd, output->name, output->buf.data, len)
			       : write_all(output->fd, output->buf.data, len);
	output->reader_left |= code == EPIPE;
	return code && code != EPIPE ? fail_errno(err, code, "cannot write to %s", output->name)
				     : 0;
}

int output_close(struct output *output, struct error *err)
{
	int result = output->is_reserved ? 0 : output_flush(output, err);

	if (output->owns_fd && close(output->fd) && !result)
		result = fail_errno(err, errno, "cannot write to %s", output->name);
	output->owns_fd = false;
	buf_free(&output->buf);
	return result;
}
