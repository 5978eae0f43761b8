/* SPDX-License-Identifier: MIT */
/* Which events begin and end spans, and what ties them together. */
#pragma once

#include "base/hashmap.h"
#include "model/event.h"
#include "stages/spans/span_key.h"

struct span_options {
	bool has_spans;	   /* by --begin or by --span */
	const char *begin; /* an event list as -e takes it; or NULL */
	const char *end;
	const char *key;  /* "NAMES" or "BEGIN_NAMES,END_NAMES", as key_fields_bind() takes them */
	bool unended;	  /* give out only those that never end */
	uint64_t last_ns; /* for those, the end of --time; or 0 */
	bool for_why;	  /* set `busy_since_ns`, and pass on all that --why has brought */
	bool as_printed;  /* carry a tracepoint's flags and pointers as its own text has them */
};

struct span_role {
	bool begins;
	bool ends;
	bool enqueues;	 /* it is an event of --from */
	uint32_t family; /* 0 for --begin and --end; each name of a --span has its own */
	enum span_tie tie;
	bool is_queued;		     /* its family's spans start at a hit of --from */
	struct key_fields begin_key; /* also of one that enqueues */
	struct key_fields end_key;
};

struct span_roles {
	struct span_role *by_event;
	struct stream_info info; /* the same events, of which some now stand for spans */
	struct stream_event *events;
	struct strmap titles; /* of each family but the first */
	bool ends_at_exit;    /* on some kernels, that event comes after its thread's RECORD_EXIT */
	bool ends_are_returns; /* all of the first family's */
};

/* Borrows `info`. Needs span_roles_free(), whatever it returns. */
int span_roles_find(struct span_roles *roles, const struct stream_info *info,
		    const struct span_options *options, struct error *err);
void span_roles_free(struct span_roles *roles);
