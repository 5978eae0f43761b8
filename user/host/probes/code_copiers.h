/* SPDX-License-Identifier: MIT */
/*
 * Programs that are known to copy their own code. A breakpoint is copied with it, the kernel knows
 * only those in mappings of the file, and the process dies of SIGTRAP. Nothing tells of a copy
 * before it runs, so the only safe course is not to probe such code.
 */
#pragma once

#include "host/probes/binary.h"
#include "model/target.h"

/* The offsets in a file that are going to be copied, and what to say of a probe there. */
struct copy_forecast {
	uint64_t start;
	uint64_t end; /* 0 if there are none */
	const char *reason;
};

struct copy_forecast forecast_copy(struct binary *binary, const struct target *target);
