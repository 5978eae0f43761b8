/* SPDX-License-Identifier: MIT */
/* The keys of --by, bound to each event of a stream. */
#pragma once

#include "model/field.h"
#include "stages/recent.h"
#include "stages/tables/table.h"
#include "stages/tables/table_options.h"

enum key_source {
	KEY_MISSING,
	KEY_FIELD,
	KEY_STACK, /* the names of its functions, leaf first, each ending in a NUL */
	KEY_CALLER,
};

struct key_binding {
	enum key_source source;
	struct field_ref field;
};

struct table_key {
	const char *name;
	bool is_shaped;
	enum field named; /* F_THREAD or F_PROCESS if it is printed with a name; else F_OWN */
	bool is_stack;
	struct key_binding *by_event; /* by stream_event.index */
};

struct table_keys {
	const struct stream_info *info;
	struct table_key *items;
	size_t count;
	bool names_threads;
	bool names_processes;
	struct recent process_names;
	struct buf packed;
	struct buf text;
};

/* Where the names of keys and values are looked up. */
struct field_scope table_scope(const struct stream_info *info, const struct stream_event *event);
/* Fails with the names that are near to one that no event has. */
int table_lacks(const struct stream_info *info, const char *flag, const char *name,
		struct error *err);

/* Borrows its arguments. Needs table_keys_unbind(), whatever it returns. */
int table_keys_bind(struct table_keys *keys, const struct stream_info *info,
		    const struct table_key_names *names, struct error *err);
void table_keys_unbind(struct table_keys *keys);

/* Takes note of any record, for the names of processes. */
void table_keys_see(struct table_keys *keys, const struct record *record);
/* The row that an event belongs to. */
struct table_row *table_keys_row(struct table_keys *keys, struct table *table,
				 const struct record *record);

/* A value for each key, as it is shown. Strings last as long as the row and `text`. */
void table_keys_read(const struct table_keys *keys, const struct table_row *row,
		     struct value *values, struct buf *text);
/* The same for an event, with no table. They last until the next call. */
void table_keys_of(struct table_keys *keys, const struct record *record, struct value *values,
		   struct buf *text);
