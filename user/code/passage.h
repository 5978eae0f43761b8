/* SPDX-License-Identifier: MIT */
/*
 * A passage is one copy of some source, an inlined call or a line, among the instructions of a
 * function. It has no first instruction of its own: the optimiser has mixed it with its neighbours.
 */
#pragma once

#include "code/flow_graph.h"

/* Addresses are as linked. */
struct stretch {
	uint64_t start;
	uint64_t end;
};

struct passage {
	struct stretch *stretches; /* the first is in the routine where the passage begins */
	size_t nr_stretches;
	/* Where gcc says that it begins: several after unrolling, and perhaps at one address. */
	uint64_t *marks;
	size_t nr_marks;
	void *die; /* as probe_site.inlined_die */
	/*
	 * Or NULL, for a compiler that does not copy or hoist: the line and column of an
	 * address.
	 */
	uint64_t (*position_of)(void *unit, uint64_t address);
	void *unit;
};

struct passages {
	struct passage *items;
	size_t count;
};

void passage_add_stretch(struct passage *passage, uint64_t start, uint64_t end);
/* An address just past a stretch counts, since the start of a passage may have no code. */
bool passage_touches(const struct passage *passage, uint64_t address);
void passages_free(struct passages *passages);

/*
 * Adds sites that are hit once each time the passage runs, with their role, address, offset and
 * `inlined_die`. Returns false if that is in doubt.
 */
bool passage_find_sites(const struct passage *passage, struct flow_graph *graph,
			struct site_list *sites);
