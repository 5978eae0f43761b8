/* SPDX-License-Identifier: MIT */
/* Keeps the part of a line that tells whose it is, which repeats from line to line. */
#pragma once

#include "script/line.h"

#define HEAD_CACHE_SIZE 256

struct head {
	struct head_key {
		char comm[COMM_SIZE];
		const struct stream_host *host;
		uint32_t pid;
		uint32_t tid;
		uint32_t cpu;
		uint32_t variant; /* 0 in an unused entry */
	} key;
	struct buf text;
};

/* A zeroed one is empty. */
struct head_cache {
	struct head heads[HEAD_CACHE_SIZE];
};

typedef void head_formatter(const struct line *line, struct buf *out);

#define HEAD_FIELDS (FIELD(HOST) | FIELD(COMM) | FIELD(PID) | FIELD(TID) | FIELD(CPU))

/* Appends what `format` does, which may depend on HEAD_FIELDS and on whether a stack follows. */
static inline void head_cache_add(struct head_cache *cache, const struct line *line,
				  head_formatter *format, struct buf *out)
{
	const struct record *record = line->record;
	struct head *head = &cache->heads[(record->tid + 31 * record->cpu) % HEAD_CACHE_SIZE];
	struct head_key *key = &head->key;
	uint32_t variant = (line->fields & HEAD_FIELDS) << 2 |
			   (line->event && line->event->shows_stack) << 1 | 1;

	if (key->tid != record->tid || key->cpu != record->cpu || key->pid != record->pid ||
	    key->variant != variant || key->host != record->host ||
	    memcmp(key->comm, record->comm, COMM_SIZE) != 0) {
		*key = (struct head_key){ "",	       record->host, record->pid,
					  record->tid, record->cpu,  variant };
		memcpy(key->comm, record->comm, COMM_SIZE);
		head->text.len = 0;
		format(line, &head->text);
	}
	buf_append(out, &head->text);
}

static inline void head_cache_free(struct head_cache *cache)
{
	for (size_t i = 0; i < HEAD_CACHE_SIZE; i++)
		buf_free(&cache->heads[i].text);
}
