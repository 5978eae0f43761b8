/* SPDX-License-Identifier: MIT */
/* The ways that control can take through a routine. Instructions go by their indexes. */
#pragma once

#include "code/code_map.h"
#include "code/routine.h"

enum node_flag {
	NODE_TARGET = 1 << 0,  /* of a direct jump */
	NODE_ORPHAN = 1 << 1,  /* nothing leads to it directly: a switch's case, or a landing pad */
	NODE_REACHED = 1 << 2, /* by the last flow_graph_spread() */
	NODE_OWN_FLAG = 1 << 3, /* this one and those above are the caller's */
};

/* Start with its first two members. A Go program needs no `map` for its own code. */
struct flow_graph {
	const struct elf_file *file;
	const struct code_map *map;
	struct routine routine;
	bool is_go;
	bool has_switch;
	/* These have one more than the routine, which leads from indirect jumps to all orphans. */
	uint8_t *flags;
	uint32_t *jumps;   /* the target in this routine, or NO_NODE */
	uint32_t *parents; /* from which the last flow_graph_spread() came to each */
};

#define NO_NODE UINT32_MAX

/* Turns to the routine that holds an address, and clears the caller's flags. */
bool flow_graph_move(struct flow_graph *graph, uint64_t address);
void flow_graph_free(struct flow_graph *graph);

/*
 * Finds all that may run after `from`, going no further than those with one of the flags
 * `stops`.
 */
void flow_graph_spread(struct flow_graph *graph, size_t from, unsigned int stops);

/* Whether decoding shows that an instruction starts at an address, and not data among the code. */
bool flow_graph_has_instruction(struct flow_graph *graph, uint64_t address);
