/* SPDX-License-Identifier: MIT */
/* The units that -gsplit-dwarf leaves in .dwo files, or that dwp has packed into a .dwp file. */
#pragma once

#include "symbols/debug_file.h"
#include "symbols/dwarf_copy.h"
#include "symbols/libdw.h"

/* A dwarf_copy in a memfd, since libdw takes a split unit only by a path. */
struct split_file {
	int fd; /* or -1 */
	struct dwarf_head head;
	struct buf index; /* of a package */
};

struct split_units {
	const struct debug_search *search;
	char *debug_path; /* of the file that has the skeletons */
	unsigned int sections;
	struct split_file package;
	bool has_sought_package;
	uint64_t size; /* of all that was loaded, which MAX_DWARF_SIZE bounds */
};

void split_units_init(struct split_units *units, const struct debug_search *search,
		      const char *debug_path, unsigned int sections);
void split_units_free(struct split_units *units);

/* Replaces the root of a skeleton in `copy` with that of its split unit, if that is found. */
void split_units_load(struct split_units *units, struct buf *copy, Dwarf_Die *root);
