/* SPDX-License-Identifier: MIT */
/* A symbolizer as a stream's kernel_names. */
#pragma once

#include "model/tracepoint.h"
#include "symbols/kernel.h"
#include "symbols/symbolizer.h"

static inline const char *look_up_kernel_name(void *symbolizer, uint64_t address, uint64_t *offset)
{
	struct frame frame = { .ip = address };

	if (is_kernel_address(address))
		symbolizer_name(symbolizer, 0, &frame);
	*offset = frame.offset;
	return frame.sym;
}

static inline struct kernel_names kernel_names_from(struct symbolizer *symbolizer)
{
	return (struct kernel_names){ look_up_kernel_name, symbolizer };
}
