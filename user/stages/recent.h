/* SPDX-License-Identifier: MIT */
/* A table that stays small by forgetting the entries that have gone unused for longest. */
#pragma once

#include <stdbool.h>

#include "base/hashmap.h"

/* An entry is kept until at least this many others have been used after it. */
#define RECENT_LIMIT 65536

struct recent_entry {
	bool finished; /* forgetting it loses nothing */
	bool is_new;   /* set until the caller clears it */
	uint64_t data[];
};

/* Start with { .data_size = bytes }. */
struct recent {
	size_t data_size;
	void (*release)(void *data, size_t size); /* what an entry points to; or NULL */
	struct idmap young;
	struct idmap old;
	uint64_t forgotten; /* entries that were not finished */
};

/* Finds the entry, or adds a new one of zeros. It stays valid until the next call. */
struct recent_entry *recent_use(struct recent *recent, uint64_t key);
/* Marks the entry as finished, if there is one. */
void recent_finish(struct recent *recent, uint64_t key);
void recent_free(struct recent *recent);
