/* SPDX-License-Identifier: MIT */
/* What decoding one region shows: where its instructions start, and how control leaves it. */
#pragma once

#include "code/code_map.h"
#include "code/doubt.h"
#include "code/routine.h"

enum outlet_kind {
	OUTLET_RETURN,
	OUTLET_JUMP, /* to another region, or to the start of this one */
	OUTLET_CALL, /* to the middle of another region */
	OUTLET_CASE, /* of a switch, in another region; or a word that follows its table */
};

struct outlet {
	enum outlet_kind kind;
	uint32_t taken_if;
	uint64_t address;
	uint64_t target;
	bool follows_epilogue; /* the stack shrinks on the straight way to it */
};

struct listing {
	enum doubt doubt;      /* if there is any, the rest is only a good guess */
	bool is_epilogue;      /* it starts by releasing stack that it has not taken */
	bool has_unreached;    /* an outlet that nothing in this region is known to lead to */
	const uint8_t *starts; /* a bit for each byte of the region */
	size_t nr_outlets;
	struct outlet outlets[];
};

/* Decodes a region only once. The result belongs to the map. */
const struct listing *listing_of(struct code_map *map, struct region *region);

/* Whether an instruction starts at an address that the region holds. */
bool starts_instruction(struct code_map *map, struct region *region, uint64_t address);
