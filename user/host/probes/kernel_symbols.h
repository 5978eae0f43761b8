/* SPDX-License-Identifier: MIT */
/* The running kernel's symbols, to look up by name. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/hashmap.h"
#include "host/probes/kernel_types.h"

struct kernel_name {
	uint64_t address; /* 0 if the kernel hides it from us */
	const char *name;
	const char *module; /* NULL for the kernel itself */
	bool is_function;
};

/* A zeroed one has read nothing yet. */
struct kernel_symbols {
	char *text; /* that the names point into */
	struct kernel_name *items;
	size_t count;
	struct strmap traceable; /* as keys; empty if tracefs does not tell */
	bool knows_traceable;
	struct kernel_types types;
};

/* Does nothing the second time. */
int kernel_symbols_load(struct kernel_symbols *symbols, struct error *err);
void kernel_symbols_free(struct kernel_symbols *symbols);

/* False if the function is known to have no hook for tracing, without which it takes no kprobe. */
bool kernel_symbols_may_trace(struct kernel_symbols *symbols, const char *name);
