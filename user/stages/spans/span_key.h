/* SPDX-License-Identifier: MIT */
/* What a begin and its end have in common: their thread, their call, or some arguments. */
#pragma once

#include "base/hashmap.h"
#include "model/field.h"

#define MAX_SPAN_KEY_FIELDS 12

enum span_tie {
	TIED_BY_THREAD,
	TIED_BY_GOROUTINE,
	TIED_BY_CALL, /* on whichever thread it goes on */
	TIED_BY_FIELDS,
};

/* Spans of different families never pair. */
struct span_key {
	enum span_tie tie;
	uint64_t id; /* of the thread and family, or a hash of the bytes */
	const char *bytes;
	size_t len;
};

struct key_fields {
	struct field_ref *items;
	size_t count;
};

/* Binds "A" or "A+B", of `len` bytes, to the event's own fields. Leaves none if it fails. */
int key_fields_bind(struct key_fields *fields, const struct stream_event *event, const char *names,
		    size_t len, struct error *err);
void key_fields_free(struct key_fields *fields);

/* What calls nest in: the goroutine if the record has one, and else the thread. */
uint64_t strand_of(const struct stream_info *info, const struct record *record);

/* The bytes of a key are in `room`, which is emptied first. */
struct span_key span_key_of_thread(uint64_t thread, uint32_t family);
struct span_key span_key_of_goroutine(uint64_t process, const struct record *record,
				      uint32_t family, struct buf *room);
struct span_key span_key_of_call(uint64_t process, const struct record *record, uint32_t family,
				 struct buf *room);
/* Of a key of fields: whether each value's value_hash() has a number above `least` in `marks`. */
bool span_key_is_marked(struct span_key key, const struct idmap *marks, uint64_t least);
/* False if one of them is unreadable or cut. */
bool span_key_of_fields(const struct key_fields *fields, const struct record *record,
			uint32_t family, struct buf *room, struct span_key *key);
