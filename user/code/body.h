/* SPDX-License-Identifier: MIT */
/* One function with the parts that the compiler has moved out of it, and the ways out of them. */
#pragma once

#include "code/listing.h"

struct body {
	enum doubt doubt; /* if there is any, it has no exits */
	size_t nr_exits;
	/* Returns, and jumps to the start of a region: another function's, or its own. */
	struct outlet exits[];
};

/* Of the function that starts with a region. The result belongs to the map. */
const struct body *body_of(struct code_map *map, struct region *head);
