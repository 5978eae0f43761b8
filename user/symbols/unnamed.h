/* SPDX-License-Identifier: MIT */
/* A record's addresses as they were captured, which a symbolizer names if they are asked for. */
#pragma once

#include "symbols/symbolizer.h"

struct unnamed {
	struct late_frames late;
	struct symbolizer *symbolizer;
	uint32_t pid;
	const struct raw_stack *raw; /* NULL if there is none, or once it is in `stack` */
	struct stack stack;
	struct frame location;
	bool is_at_leaf;	 /* `location` has yet to be taken from the stack */
	bool wants_name;	 /* and has yet to be named */
	bool may_be_interpreted; /* the leaf then stands for it */
};

enum unnamed_flags {
	NAME_LOCATION = 1 << 0,
	LOCATE_BY_LEAF = 1 << 1, /* the event has no address but that of its first frame */
};

void unnamed_init(struct unnamed *unnamed, struct symbolizer *symbolizer);

/*
 * Makes these the record's frames. `stack` may be NULL. It must last as long as the record, and the
 * symbolizer must be told nothing meanwhile.
 */
void unnamed_attach(struct unnamed *unnamed, struct record *record, const struct raw_stack *stack,
		    unsigned int flags);
