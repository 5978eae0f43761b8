/* SPDX-License-Identifier: MIT */
/*
 * Failures that carry their message and exit status up to main(), and notes for the user.
 *
 * A function that can fail takes a `struct error *` last, and returns -1 or NULL once it has filled
 * it in. A message names the cause and then, after a semicolon, the remedy.
 */
#pragma once

#include "base/macros.h"

enum exit_status {
	STATUS_USAGE = 2,
	STATUS_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

struct error {
	int status; /* to exit with */
	int code;   /* the errno behind it, or 0 */
	char text[2048];
};

void error_set(struct error *err, int status, int code, const char *format, ...) PRINTF_LIKE(4, 5);

/* Each is -1, so that `return fail(...)` reads well. fail_errno() appends strerror(code). */
#define fail(err, ...) (error_set(err, STATUS_FAILED, 0, __VA_ARGS__), -1)
#define fail_errno(err, code, ...) (error_set(err, STATUS_FAILED, code, __VA_ARGS__), -1)
#define fail_usage(err, ...) (error_set(err, STATUS_USAGE, 0, __VA_ARGS__), -1)

/* These extend a message with context or with a remedy, and return -1. */
int error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
int error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends two lines: `input`, and a caret under its byte `offset`. Returns -1. */
int error_point_at(struct error *err, const char *input, size_t offset);

/* Prints the message and returns the exit status. */
int error_report(const struct error *err);

/* Prints "TOOL: message" on stderr, with control bytes other than newlines escaped. */
void note(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints the text as it is. Unlike stdio, it does not hang on to a stalled reader. */
void stderr_printf(const char *format, ...) PRINTF_LIKE(1, 2);
