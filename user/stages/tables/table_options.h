/* SPDX-License-Identifier: MIT */
/* What a table is asked to be. A zero is the default. */
#pragma once

#include "base/options.h"

struct table_key_name {
	char *name;
	bool is_shaped;
};

/* --by. It has none for `all`. */
struct table_key_names {
	struct table_key_name *items;
	size_t count;
	bool are_given;
};

struct table_options {
	bool is_wanted;
	bool is_bare_histogram; /* --hist with nothing else: of durations, in a form of its own */
	struct table_key_names keys;
	const char *value;
	const char *sort;
	bool has_histogram;
	unsigned int top;
	unsigned int max_keys;
	unsigned int interval_ms;
	unsigned int interval_count;
	bool fits_terminal; /* has no more rows than that of stdout shows */
	bool is_live;	    /* only a flush ends an interval */
};

option_setter option_table_keys; /* struct table_key_names, added to */

bool table_keys_have(const struct table_key_names *keys, const char *name);
bool table_needs_stacks(const struct table_options *options);
/* The common fields that the keys and the value are named after, and that of a stack's names. */
unsigned int table_fields_asked(const struct table_options *options);
void table_keys_free(struct table_key_names *keys);
