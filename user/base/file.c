// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/mem.h"

#define MAX_LINKS 40

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

char *read_text_at(int dir, const char *path_format, ...)
{
	enum {
		STEP = 4096,
	};
	struct buf path AUTO(buf_free) = { 0 };
	struct buf text = { 0 };
	va_list args;
	ssize_t got;

	va_start(args, path_format);
	buf_vprintf(&path, path_format, args);
	va_end(args);

	int fd AUTO_CLOSE = openat(dir, buf_string(&path), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	while ((got = read(fd, buf_room(&text, STEP), STEP)) > 0)
		text.len += got;
	if (got < 0) {
		buf_free(&text);
		return NULL;
	}
	if (text.len && text.data[text.len - 1] == '\n')
		text.len--;
	return buf_string(&text);
}

int open_temporary(struct error *err)
{
	const char *dir = getenv("TMPDIR") ?: "/tmp";
	char *path AUTO_FREE = xasprintf("%s/%s.XXXXXX", dir, program_invocation_short_name);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0) {
		error_set(err, STATUS_FAILED, errno, "cannot make a temporary file in %s", dir);
		return error_append(err, "; set TMPDIR to a directory with room");
	}
	unlink(path);
	return fd;
}

/* `name` in the directory of `path`, for the caller to free. */
static char *beside(const char *path, const char *name)
{
	const char *slash = *name == '/' ? NULL : strrchr(path, '/');

	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath(), also if the last link leads nowhere. For the caller to free. */
static char *follow_links(const char *path)
{
	char *current = xstrdup(path);
	char target[PATH_MAX];
	ssize_t len;

	for (int i = 0; i < MAX_LINKS && (len = readlink(current, target, PATH_MAX - 1)) > 0; i++) {
		char *link AUTO_FREE = current;

		target[len] = '\0';
		current = beside(link, target);
	}
	return current;
}

int try_creating(const char *path)
{
	char *target AUTO_FREE = follow_links(path);
	char *trial AUTO_FREE = beside(target, ".bt-XXXXXX");

	if (!*path)
		return ENOENT;

	int fd AUTO_CLOSE = mkostemp(trial, O_CLOEXEC);

	return fd < 0 || unlink(trial) ? errno : 0;
}
