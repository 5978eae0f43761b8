/* SPDX-License-Identifier: MIT */
/*
 * When a recording is trimmed, it is not known which arguments a replay will pair by. So a cut may
 * name a value that an event which was left out has in common with one that was kept. The hashes
 * are part of the recording's format.
 */
#pragma once

#include <endian.h>

#include "base/hashmap.h"
#include "model/goroutine.h"
#include "model/record.h"

/* As in keys, only a number's bits count. */
static inline uint64_t number_hash(uint64_t number)
{
	return hash_bytes(&(uint64_t){ htole64(number) }, sizeof(number));
}

static inline uint64_t value_hash(const struct value *value)
{
	return value->type == VALUE_STR || value->type == VALUE_BYTES
		       ? hash_bytes(value->bytes, value->len)
		       : number_hash(value->u);
}

/* 0 for an event outside Go code. */
static inline uint64_t goroutine_hash(const struct record *record)
{
	return record->event->parts & PART_GOROUTINE
		       ? number_hash(goroutine_of(record->entry_sp) + record->pid)
		       : 0;
}
