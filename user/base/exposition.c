// SPDX-License-Identifier: MIT
#include "base/exposition.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/output.h"

static bool has_label(const struct string_list *labels, const char *name, size_t len)
{
	for (size_t i = 0; i < labels->count; i++)
		if (!strncmp(labels->items[i], name, len) && labels->items[i][len] == '=')
			return true;
	return false;
}

int option_label(void *field, const char *value, struct error *err)
{
	size_t len = 0;

	while (isalnum((unsigned char)value[len]) || value[len] == '_')
		len++;
	if (!len || value[len] != '=' || isdigit((unsigned char)*value) || !strncmp(value, "__", 2))
		return fail_usage(err,
				  "'%s' is no label; write NAME=VALUE, with a NAME of letters, "
				  "digits and _ that starts with neither a digit nor __",
				  value);
	if (has_label(field, value, len))
		return fail_usage(err, "%.*s is given twice; keep one", (int)len, value);
	return option_strings(field, value, err);
}

int exposition_reserve(const struct exposition *file, const char *name, struct error *err)
{
	if (has_label(&file->labels, name, strlen(name)))
		return fail_usage(err, "--label: %s is a label of our own; choose another name",
				  name);
	return 0;
}

/* The format knows only the escapes \\, \" and \n, so ours are escaped once more. */
void exposition_label(struct buf *out, const char *name, const char *value, size_t len)
{
	struct buf text AUTO(buf_free) = { 0 };

	buf_printf(out, ",%.*s=", (int)strcspn(name, "="), name);
	escape_text(&text, value, len);
	escape_quoted(out, buf_string(&text), text.len);
}

void exposition_own_labels(const struct exposition *file, struct buf *out)
{
	for (size_t i = 0; i < file->labels.count; i++) {
		const char *value = strchrnul(file->labels.items[i], '=') + 1;

		exposition_label(out, file->labels.items[i], value, strlen(value));
	}
}

void exposition_family(struct buf *out, const char *name, const char *type, const char *help)
{
	buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void exposition_series(struct buf *out, const char *name, const char *labels)
{
	if (*labels)
		buf_printf(out, "%s{%s} ", name, labels + strlen(","));
	else
		buf_printf(out, "%s ", name);
}

static int check_replaceable(const char *path, struct error *err)
{
	struct stat existing;

	if (!lstat(path, &existing) && !S_ISREG(existing.st_mode))
		return fail(err, "cannot replace %s, which is not a regular file; name another",
			    path);
	return 0;
}

int exposition_check(const struct exposition *file, struct error *err)
{
	int code;

	if (check_replaceable(file->path, err))
		return -1;
	code = try_creating(file->path);
	return code ? fail_errno(err, code, "cannot write to %s", file->path) : 0;
}

int exposition_write(const struct exposition *file, const struct buf *text, struct error *err)
{
	const char *path = file->path;
	/* The collector reads only names that end in .prom. */
	char *temporary AUTO_FREE = xasprintf("%s.XXXXXX", path);
	struct output output;
	mode_t mask = umask(0);

	umask(mask);
	if (check_replaceable(path, err))
		return -1;
	output = output_to_fd(mkostemp(temporary, O_CLOEXEC), path);
	if (output.fd < 0)
		return fail_errno(err, errno, "cannot write to %s", path);
	output.owns_fd = true;
	fchmod(output.fd, 0666 & ~mask);
	buf_add(&output.buf, text->data, text->len);
	if (!output_close(&output, err)) {
		if (!rename(temporary, path))
			return 0;
		error_set(err, STATUS_FAILED, errno, "cannot replace %s", path);
	}
	unlink(temporary);
	return -1;
}
