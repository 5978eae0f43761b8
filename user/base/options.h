/* SPDX-License-Identifier: MIT */
/*
 * Command lines described by tables, which also feed --help. Long names must be typed in full: an
 * abbreviation would stop working on the day a new flag shares it.
 */
#pragma once

#include <stdbool.h>

#include "base/buf.h"
#include "base/error.h"

/* Stores `value` (NULL if there is none) in `field`. The flag's name is put before a failure. */
typedef int option_setter(void *field, const char *value, struct error *err);

struct option_spec {
	char letter;	  /* or 0 */
	const char *name; /* NULL makes `help` a heading */
	/* Its name in the help, or NULL. "[X]" is optional; "[=X]" too, and must be attached. */
	const char *value;
	option_setter *set;
	size_t offset;	  /* of the field in the settings */
	const char *help; /* NULL keeps the flag out of --help */
};

#define HEADING(text)          \
	{                      \
		.help = (text) \
	}

/* A relation between two flags, by long name. */
struct option_rule {
	const char *name;
	enum {
		OPTION_EXCLUDES,
		OPTION_NEEDS,
	} relation;
	const char *other;
	const char *remedy; /* or NULL */
};

/* A flag that users know from a similar tool, and that is refused with an explanation. */
struct option_absent {
	char letter;
	const char *name;
	const char *why;
};

/* Each array ends with a zeroed entry; the last two may be NULL. */
struct option_table {
	const struct option_spec *options;
	const struct option_rule *rules;
	const struct option_absent *absent;
};

/* Returns the index of the first word that is not a flag (argc if there is none), or -1. */
int options_parse(const struct option_table *table, int argc, char **argv, void *settings,
		  struct error *err);
void options_help(const struct option_table *table, struct buf *out);

option_setter option_true, option_false; /* bool */
option_setter option_string;		 /* const char *, borrowed from argv */
option_setter option_increment;		 /* unsigned int */
option_setter option_uint;		 /* unsigned int */
option_setter option_positive;		 /* unsigned int, at least 1 */
option_setter option_u64;		 /* uint64_t, at least 1 */
option_setter option_size;		 /* uint64_t, in bytes */
option_setter option_duration;		 /* uint64_t, in nanoseconds */
option_setter option_ids;		 /* struct id_list, added to */
option_setter option_strings;		 /* struct string_list, added to */

struct string_list {
	const char **items; /* borrowed from argv */
	size_t count;
};
