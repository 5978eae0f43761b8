/* SPDX-License-Identifier: MIT */
/* The instructions of a region, while its listing is being made. For listing.c and switches.c. */
#pragma once

#include "code/listing.h"

struct sweep {
	struct code_map *map;
	const struct region *region;
	struct routine code;
	struct outlet *outlets;
	size_t nr_outlets;
	bool has_switch; /* so there is code that no direct jump leads to */
	bool has_data;	 /* it reads, or takes the address of, something among its instructions */
};

/* Whether the stack shrinks, or is exchanged, on the straight way to an instruction. */
bool sweep_follows_epilogue(const struct sweep *sweep, const struct instruction *instruction);

/*
 * Whether every indirect jump stays in the function, as that of a switch or a computed goto does.
 * Adds the OUTLET_CASEs, and sets `has_switch` and `has_data`.
 */
bool sweep_resolve_switches(struct sweep *sweep);
