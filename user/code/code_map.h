/* SPDX-License-Identifier: MIT */
/* All the code of a file, cut into regions: functions, parts of them, and what lies between. */
#pragma once

#include "symbols/cfi.h"

/* Bytes in a region that leads to another, which would be a jump or call if they are code. */
struct inlet {
	struct region *from;
	bool to_middle;
};

/* Addresses are as linked. */
struct region {
	uint64_t start;
	uint64_t end;
	uint64_t handlers; /* as in its unwind_range */
	bool is_delimited; /* by unwind rules or a symbol's size; else it is just a gap */
	bool is_plt;
	bool is_named;	      /* a function's symbol has its start */
	bool is_named_cold;   /* as a part that the compiler has moved out of a function */
	bool is_named_part;   /* as the rest of a function that the compiler has split */
	bool has_inner_entry; /* a function's symbol is in its middle */
	bool is_called;
	struct inlet *inlets; /* without the calls of its start, unless `is_named_part` */
	size_t nr_inlets;

	/* Kept here by listing.c and body.c. Each is one block, or NULL until it is needed. */
	struct listing *listing;
	struct body *body;
};

struct code_map {
	const struct elf_file *file;
	struct region *regions; /* by address */
	size_t nr_regions;
	struct cfi cfi;
};

/* Reads all of the code once, without decoding it. The file's symbols must be loaded. */
struct code_map *code_map_new(const struct elf_file *file, struct error *err);
void code_map_free(struct code_map *map); /* accepts NULL */

/* The region that holds an address, or NULL. */
struct region *code_map_find(const struct code_map *map, uint64_t address);

static inline bool region_holds(const struct region *region, uint64_t address)
{
	return address >= region->start && address < region->end;
}

/* Whether all that is known of it would fit a part that was moved out of a function. */
static inline bool region_may_be_part(const struct region *region)
{
	return region->is_delimited && !region->is_plt && !region->is_called &&
	       (region->is_named_cold || !region->is_named);
}

/* What the unwind rules say of the stack at an instruction. */
enum frame_state {
	FRAME_UNKNOWN,
	FRAME_NONE, /* it is as the call left it */
	FRAME_SET_UP,
};

enum frame_state code_map_frame_at(struct code_map *map, uint64_t address);
