/* SPDX-License-Identifier: MIT */
/* One copy of each name that was handed out, which lasts as long as the owner of these. */
#pragma once

#include <stdbool.h>

#include "base/hashmap.h"

struct names {
	struct strmap texts; /* a symbol's value is the text that it is shown as */
	bool demangle;
};

const char *names_text(struct names *names, const char *text);
/* The same, demangled if that is wanted. */
const char *names_symbol(struct names *names, const char *symbol);
void names_free(struct names *names);
