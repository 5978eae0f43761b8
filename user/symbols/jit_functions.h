/* SPDX-License-Identifier: MIT */
/* The functions that a file says a process has generated. Start with { .names.demangle = ... }. */
#pragma once

#include "symbols/names.h"
#include "symbols/range_map.h"

#define MAX_JIT_FUNCTIONS (1 << 22)

struct jit_functions {
	struct range_map by_address; /* each value is one of `names` */
	struct names names;
};

/* It replaces what it overlaps. Returns its name; NULL if it is empty, or there are too many. */
static inline const char *jit_functions_add(struct jit_functions *functions, uint64_t start,
					    uint64_t size, const char *name)
{
	if (!*name || !size || functions->by_address.count >= MAX_JIT_FUNCTIONS ||
	    functions->names.texts.count >= MAX_JIT_FUNCTIONS)
		return NULL;
	name = names_symbol(&functions->names, name);
	range_map_put(&functions->by_address,
		      (struct range){ .start = start, .end = start + size, .value = (void *)name });
	return name;
}

/* The names stay while a snapshot may need them. */
static inline void jit_functions_clear(struct jit_functions *functions)
{
	range_map_free(&functions->by_address);
	if (!functions->by_address.latest)
		names_free(&functions->names);
}
