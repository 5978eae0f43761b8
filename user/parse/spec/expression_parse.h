/* SPDX-License-Identifier: MIT */
/* The expressions of an argument list: req->peer.port, ((struct T *)arg1)->id, +8(arg2). */
#pragma once

#include "model/expression.h"
#include "parse/scanner.h"

/* Also moves past the blanks after it. */
struct expression *expression_parse(struct scanner *scanner);
void expression_free(struct expression *expression); /* accepts NULL */

/* Its last member, or else what it starts from. */
const char *expression_name(const struct expression *expression);
