/* SPDX-License-Identifier: MIT */
/* Lists of values as bytes that are equal if the values are; bpf/table_abi.h has the layout. */
#pragma once

#include "model/value.h"

/* It borrows its bytes. */
struct key {
	const char *bytes;
	size_t size;
};

static inline struct key key_in(struct buf *packed)
{
	return (struct key){ buf_string(packed), packed->len };
}

/* All values that are not known are alike, and so are signed and unsigned integers. */
void key_add(struct buf *packed, const struct value *value);
/* Takes the first value off a key that has one. A string points into the key. */
struct value key_take(struct key *key);

/* Value by value: numbers by size, then text by its bytes, and last what is not known. */
int key_compare(struct key left, struct key right);
