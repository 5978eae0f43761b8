/* SPDX-License-Identifier: MIT */
/* Rows by key, up to a limit. Further keys share one row, so totals stay exact. */
#pragma once

#include "base/hashmap.h"
#include "model/counts.h"
#include "model/key.h"
#include "model/summary.h"
#include "model/why.h"

#define DEFAULT_MAX_KEYS 262144
/* Stacks and long strings may reach this first. */
#define MAX_KEY_BYTES (256UL << 20)
#define MAX_WHY_BYTES (256UL << 20)

/* The sum of a number other than the value, such as a counter. */
struct side_sum {
	unsigned __int128 sum;
	uint64_t count; /* of the events for which it is known */
};

struct table_row {
	struct key key; /* without bytes in the row of other keys */
	/* The key has only the numbers of these, as their names may change. */
	char thread_name[COMM_SIZE];
	char process_name[COMM_SIZE];
	struct summary summary;
	struct why why; /* of all its spans */
	struct side_sum sides[];
};

/* Start with { .max_keys, .nr_sides }. */
struct table {
	size_t max_keys;
	size_t nr_sides;
	struct strmap rows;
	size_t key_bytes;
	size_t why_bytes;
	struct table_row *other; /* NULL until a key finds no room */
};

/* The row of that key, a new one, or `other`. It lasts as long as the table. */
struct table_row *table_row(struct table *table, struct key key);
void table_add_why(struct table *table, struct table_row *row, const struct why *why);
void table_free(struct table *table);

/* A row outside any table, with no key. */
struct table_row *row_new(size_t nr_sides);
void row_merge(struct table_row *row, const struct table_row *more, size_t nr_sides);
void row_free(void *row); /* accepts NULL */
