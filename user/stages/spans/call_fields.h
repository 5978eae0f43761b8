/* SPDX-License-Identifier: MIT */
/* The fields of a system call's span, and where in its entry and its exit each is found. */
#pragma once

#include "model/record.h"

#define MAX_CALL_ARGS 6
#define NOWHERE (-1)

/* These follow the arguments; the last two only if one of those is a socket's address. */
enum {
	CALL_RET,
	CALL_ERRNO,
	CALL_FAMILY,
	CALL_PORT,
	NR_CALL_RESULTS
};

struct call_fields {
	struct stream_field items[MAX_CALL_ARGS + NR_CALL_RESULTS];
	size_t count;
	size_t nr_args;
	int address;	   /* which argument that is; or NOWHERE */
	bool is_filled_in; /* by the kernel */
	int room;	   /* where the entry has the size of its buffer; or NOWHERE */
};

/* `exit` may be NULL. Borrows names from the events, and `errors`. */
void call_fields_init(struct call_fields *fields, const struct stream_event *entry,
		      const struct stream_event *exit, const struct enumeration *errors);

/* For each of `count` fields, the index of its value among those of `event`; or NOWHERE. */
void call_fields_locate(const struct stream_field *fields, size_t count,
			const struct stream_event *event, int *places);
