/* SPDX-License-Identifier: MIT */
/* The text of one --metric, taken apart. Nothing here knows which events exist. */
#pragma once

#include "base/error.h"
#include "model/formula.h"

/*
 * Appends the formula NAME=EXPR, which borrows `text`. A mistake is a usage error that points at
 * the place. `formulas` is to be freed in either case.
 */
int formula_parse(struct formulas *formulas, const char *text, struct error *err);
