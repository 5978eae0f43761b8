// SPDX-License-Identifier: MIT
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/backlog.h"
#include "base/buf.h"
#include "base/escape.h"

static void append(struct error *err, const char *format, va_list args)
{
	size_t used = strlen(err->text);

	vsnprintf(err->text + used, sizeof(err->text) - used, format, args);
}

void error_set(struct error *err, int status, int code, const char *format, ...)
{
	va_list args;

	*err = (struct error){ .status = status, .code = code };
	va_start(args, format);
	append(err, format, args);
	va_end(args);
	if (code)
		error_append(err, ": %s", strerror(code));
}

int error_append(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(err, format, args);
	va_end(args);
	return -1;
}

int error_prepend(struct error *err, const char *format, ...)
{
	struct error inner = *err;
	va_list args;

	err->text[0] = '\0';
	va_start(args, format);
	append(err, format, args);
	va_end(args);
	return error_append(err, "%s", inner.text);
}

int error_point_at(struct error *err, const char *input, size_t offset)
{
	enum {
		BEFORE = 60,
		SHOWN = 100,
	};
	size_t start = offset > BEFORE ? offset - BEFORE : 0;

	return error_append(err, "\n  %.*s\n  %*s^", SHOWN, input + start, (int)(offset - start),
			    "");
}

int error_report(const struct error *err)
{
	note("%s", err->text);
	return err->status;
}

void note(const char *format, ...)
{
	struct buf message AUTO(buf_free) = { 0 };
	struct buf shown AUTO(buf_free) = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&message, format, args);
	va_end(args);

	buf_printf(&shown, "%s: ", program_invocation_short_name);
	for (char *rest = buf_string(&message), *line; (line = strsep(&rest, "\n"));) {
		escape_text(&shown, line, strlen(line));
		buf_char(&shown, '\n');
	}
	stderr_printf("%s", buf_string(&shown));
}

void stderr_printf(const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	backlog_write(STDERR_FILENO, "standard error", text.data, text.len);
}
