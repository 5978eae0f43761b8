/* SPDX-License-Identifier: MIT */
/* From the text of a --filter to its tests. */
#pragma once

#include "base/error.h"
#include "model/filter.h"

/* A name that a filter may use. It hides comm, pid, tid or cpu if it is spelled the same. */
struct filter_field {
	const char *name;
	enum value_type type;
};

/* A mistake is a usage error that points at the place and suggests near names. */
struct filter *filter_parse(const char *text, const struct filter_field *fields, size_t nr_fields,
			    struct error *err);
void filter_free(struct filter *filter);
