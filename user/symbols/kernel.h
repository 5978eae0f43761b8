/* SPDX-License-Identifier: MIT */
/* Names for kernel addresses. Reading them takes a tenth of a second, so it waits for the first. */
#pragma once

#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/range_map.h"

/* Start with { .context = ... }. */
struct kernel {
	struct image_context *context;
	struct mapping mapping;	  /* as a perf.data gave it; else zeroed */
	struct range_map modules; /* the same; each value is a path */
	size_t nr_modules;
	struct kallsyms symbols;
	bool was_loaded;
	struct idmap frames; /* by address */
};

static inline bool is_kernel_address(uint64_t address)
{
	return address >> 63;
}

void kernel_free(struct kernel *kernel);
void kernel_map(struct kernel *kernel, const struct mapping *mapping);

/* The result lasts until the next call. */
const struct frame *kernel_frame(struct kernel *kernel, uint64_t address);

/* How many of the first frames of a stack only lead from a tracepoint to a BPF program. */
size_t kernel_dispatch_depth(struct kernel *kernel, const uint64_t *addresses, size_t depth);
