/* SPDX-License-Identifier: MIT */
/* The fields that a span carries from its begin and from --from, and the filter that tests them. */
#pragma once

#include "stages/spans/as_printed.h"
#include "stages/spans/span_roles.h"

/* Where a carried field comes from. */
struct carried_source {
	size_t index; /* among its event's fields */
	struct printed_place printed;
};

struct span_fields {
	struct span_roles *roles;
	struct carried_field *carried;	/* those of earlier stages come first */
	struct carried_source *sources; /* beside `carried` */
	size_t count;
	size_t first_own;
	size_t nr_common;		     /* up to here, they are no one begin's */
	const struct carried_field *partial; /* with --unended */
	struct of_event {
		size_t first; /* what a begin, or a hit of --from, gives its span */
		size_t count;
		struct filter *filter; /* of one that stands for spans; or NULL */
	} * by_event;
	struct printed_text printed;
};

/* Adds the fields to roles->info. Needs span_fields_free(), whatever it returns. */
int span_fields_choose(struct span_fields *fields, struct span_roles *roles,
		       const struct span_options *options, struct error *err);
void span_fields_free(struct span_fields *fields);

/* Appends a carried_value for each that the record gives. They last until the next call. */
void span_fields_read(struct span_fields *fields, const struct record *record, struct buf *values);
