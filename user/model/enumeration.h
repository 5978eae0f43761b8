/* SPDX-License-Identifier: MIT */
/* The names that an enum gives to numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_ENUMERATORS 65536

struct enumerator {
	uint64_t value; /* extended to 64 bits as its type's sign says */
	char *name;
	size_t order; /* in which it was added */
};

struct enumeration {
	struct enumerator *items;
	size_t count;
};

/* Copies the name. Leaves out what is past the limit, and a name that is no identifier. */
void enumeration_add(struct enumeration *enumeration, const char *name, uint64_t value);
/* After the last addition. */
void enumeration_sort(struct enumeration *enumeration);
void enumeration_free(struct enumeration *enumeration); /* and the struct; accepts NULL */

/* The first name that was added for the value, or NULL. */
const char *enumeration_name(const struct enumeration *enumeration, uint64_t value);
bool enumeration_value(const struct enumeration *enumeration, const char *name, uint64_t *value);
/* Either may be NULL. */
bool enumerations_equal(const struct enumeration *a, const struct enumeration *b);
