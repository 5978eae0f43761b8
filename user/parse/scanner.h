/* SPDX-License-Identifier: MIT */
/* A place in the text of an -e or a --filter, for parsers whose errors point at it. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

struct scanner {
	const char *text;
	const char *at;
	struct error *err;
};

static inline struct scanner scanner_over(const char *text, struct error *err)
{
	return (struct scanner){ .text = text, .at = text, .err = err };
}

static inline size_t scan_offset(const struct scanner *scanner)
{
	return scanner->at - scanner->text;
}

/* Moves past `token` if that is what comes next. */
static inline bool scan_accept(struct scanner *scanner, const char *token)
{
	size_t len = strlen(token);

	if (strncmp(scanner->at, token, len) != 0)
		return false;
	scanner->at += len;
	return true;
}

static inline void scan_blanks(struct scanner *scanner)
{
	scanner->at += strspn(scanner->at, " \t\n");
}

/* These two return what they moved past, which may be "", for the caller to free. */
char *scan_identifier(struct scanner *scanner);
/* A backslash hides the next character from `stops`. Both stay in the result. */
char *scan_until(struct scanner *scanner, const char *stops);

/*
 * Undoes backslashes in place: \n, \t, \r and \xHH are as the tools print them, and any other
 * character stands for itself. Returns false if that gives a NUL.
 */
bool unquote(char *text);

/* Adds to the error a caret under `place`. Is -1. */
#define scan_point_at(scanner, place) \
	(error_point_at((scanner)->err, (scanner)->text, (place) - (scanner)->text), -1)

/* A usage error that points at `place`, or at where the scanner stands. Each is -1. */
#define scan_fail_at(scanner, place, ...) \
	(error_set((scanner)->err, STATUS_USAGE, 0, __VA_ARGS__), scan_point_at(scanner, place))
#define scan_fail(scanner, ...) scan_fail_at(scanner, (scanner)->at, __VA_ARGS__)
