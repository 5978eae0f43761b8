/* SPDX-License-Identifier: MIT */
/*
 * What the stages would do with a stream's records, as far as the kernel may do it in their place.
 * A source is free to ignore any of it. Of a span that it drops or sums it gives no begin and no
 * end, and it may give any other begin late; see bpf/pads.h.
 */
#pragma once

#include "model/filter.h"

enum span_part {
	NO_SPAN_PART,
	BEGINS_SPANS,
	ENDS_SPANS,
	NEEDS_BEGINS, /* all of its thread's must come before its record */
};

/* Of an event's own field, in a table. */
enum field_use {
	FIELD_UNUSED,
	FIELD_TESTED,
	FIELD_IN_KEY,
};

/* How a number follows from the field that is read. */
enum derivation {
	AS_READ,
	/* Of a system call: */
	AS_DECLARED, /* with the field's type and width */
	AS_RESULT,   /* none if it is to be restarted */
	AS_ERRNO,
};

/* For an end, F_CARRIED stands for what the begin has in the same place. */
struct shortcut_field {
	bool is_there;
	struct field_ref ref;
	enum derivation derivation;
};

struct event_shortcut {
	enum span_part part;
	uint32_t family;
	bool by_call;
	const struct filter *filter;	 /* of its spans, if the kernel has all it tests; or NULL */
	struct shortcut_field *subjects; /* one for each test */
	bool is_summed;
	struct shortcut_field value;
	enum field_use *uses; /* by field; NULL if all may be shown */
};

struct shortcuts {
	struct event_shortcut *by_event;
	uint64_t slower_ns;
	bool selects_names;
	unsigned int key_fields; /* the common ones that set rows apart, or select them */
	uint64_t interval_ns;
	void (*free)(struct shortcuts *shortcuts);
};

struct shortcut_finder {
	/* May return NULL, and may be NULL. What it returns borrows `info`. */
	struct shortcuts *(*find)(const void *context, const struct stream_info *info);
	const void *context;
};
