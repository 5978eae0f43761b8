/* SPDX-License-Identifier: MIT */
/* Which events begin and end spans, and which of their fields matter. */
#pragma once

#include "model/field.h"
#include "stages/as_printed.h"

struct span_options {
	const char *begin; /* an event list as -e takes it; NULL for no spans */
	const char *end;
	const char *key; /* "ARG" or "BEGIN_ARG,END_ARG"; NULL pairs within each thread */
	bool as_printed; /* carry a tracepoint's flags and pointers as its own text has them */
};

/* Where a carried field comes from. */
struct carried_source {
	size_t index; /* among the begin's fields */
	struct printed_place printed;
};

struct span_role {
	bool begins;
	bool ends;
	bool spans_calls; /* the begins have a function's probe, and the ends its return probe */
	struct field_ref begin_key; /* with a key */
	struct field_ref end_key;
	size_t first_carried; /* what a begin gives its span, in info.carried */
	size_t nr_carried;
};

struct span_roles {
	bool has_key;
	struct span_role *by_event;
	struct stream_info info; /* the same events, of which the ends now stand for spans */
	struct stream_event *events;
	struct carried_field *carried;
	struct carried_source *sources; /* beside `carried` */
	size_t nr_sources;
};

/* Borrows `info`. Needs span_roles_free(), whatever it returns. */
int span_roles_find(struct span_roles *roles, const struct stream_info *info,
		    const struct span_options *options, struct error *err);
void span_roles_free(struct span_roles *roles);
