/* SPDX-License-Identifier: MIT */
/* Finds the sites for what uprobe: or uretprobe: names in one file. */
#pragma once

#include "code/passage.h"
#include "host/probes/return_sites.h"

/* The sites that go by one name. They have no file yet. */
struct placement {
	struct site_list sites;
	char *obstacle; /* or NULL: why it cannot be probed, as words that follow the name */
};

/* Start with its first three members. */
struct placer {
	struct return_placer returns; /* which has the file */
	const char *path;	      /* of that, as it was typed */
	enum probe_kind kind;
	struct strmap by_name; /* of struct placement */
};

void placer_free(struct placer *placer);

struct placement *placer_entry(struct placer *placer, const char *name);
void placer_add_function(struct placer *placer, const struct function *function);
/* Takes sites that have an address and an offset, but are at no function's start or return. */
void placer_add_inner(struct placer *placer, const char *name, enum site_place place,
		      struct site_list *sites);
/* Returns in how many of them the sites are in doubt. */
size_t placer_add_passages(struct placer *placer, const char *name, enum site_place place,
			   const struct passages *passages);

/* Makes ready to decode the file's Go or, with `needs_map`, all of its code. */
int placer_load_code(struct placer *placer, bool needs_map, struct error *err);
int fail_malformed_dwarf(const struct binary *binary, struct error *err);
