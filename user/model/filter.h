/* SPDX-License-Identifier: MIT */
/* --filter expressions, as a list of comparisons that jump forwards: the form BPF can run. */
#pragma once

#include <stdbool.h>

#include "model/field.h"

#define MAX_FILTER_TESTS 32
#define MAX_FILTER_TEXT 127
/* What the kernel can test. */
#define FILTER_FIELDS \
	(FIELD(OWN) | FIELD(COMM) | FIELD(PID) | FIELD(TID) | FIELD(CPU) | FIELD(PPID) | FIELD(UID))
/* A wait is tested in user space. */
#define WAIT_FILTER_FIELDS (FILTER_FIELDS | FIELD(DURATION))

enum filter_op {
	FILTER_EQ,
	FILTER_NE,
	FILTER_LT,
	FILTER_LE,
	FILTER_GT,
	FILTER_GE,
	FILTER_BITS,
	FILTER_PREFIX, /* `text` has lost its star */
};

/* Where a test leads: the index of a later test, or one of these. */
enum {
	FILTER_ACCEPT = MAX_FILTER_TESTS,
	FILTER_REJECT,
};

/*
 * Numbers compare by value, whatever their width and sign: no unsigned argument is below -1. A test
 * of an argument that is unreadable, NULL or absent is false, whatever its operator.
 */
struct filter_test {
	struct field_ref subject;
	enum filter_op op;
	char *text;	 /* what a string is compared with; NULL for a number */
	uint64_t number; /* two's complement if `negative` */
	bool negative;
	bool is_number_too; /* beside `text`, for a field of no known type */
	uint8_t if_true;
	uint8_t if_false;
};

/* An IPv6 address is compared as a string that may hold NULs. */
static inline size_t filter_text_length(const struct filter_test *test)
{
	return test->subject.about.look == LOOK_IPV6 ? IPV6_SIZE : strlen(test->text);
}

struct filter {
	struct filter_test tests[MAX_FILTER_TESTS];
	size_t count;
};

/* The set of those that it tests. */
static inline unsigned int filter_fields(const struct filter *filter)
{
	unsigned int fields = 0;

	for (size_t i = 0; i < filter->count; i++)
		fields |= 1U << filter->tests[i].subject.field;
	return fields;
}

/* Decides as the kernel does. */
bool filter_accepts(const struct filter *filter, const struct record *record);
