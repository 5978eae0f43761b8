/* SPDX-License-Identifier: MIT */
/* From the text of a --filter to its tests. */
#pragma once

#include "base/error.h"
#include "model/filter.h"

/*
 * A mistake is a usage error that points at the place and suggests near names. A test of a field
 * with VALUE_ANY may have any operator, and goes by the type of each value.
 */
struct filter *filter_parse(const char *text, const struct field_scope *scope, struct error *err);
void filter_free(struct filter *filter);
