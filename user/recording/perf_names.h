/* SPDX-License-Identifier: MIT */
/* Hands the mappings and call chains of a perf.data to a symbolizer. */
#pragma once

#include "recording/perf_header.h"
#include "recording/perf_sample.h"
#include "symbols/unnamed.h"

struct perf_names {
	const struct perf_header *header;
	struct symbolizer *symbolizer;
	bool names_all; /* the addresses of other events than samples too */
	struct unnamed unnamed;
	struct raw_stack stack;
	struct user_state state;
	struct buf addresses;
	struct frame lone_frame;
	uint64_t nr_without_user; /* stacks whose deferred part never came */
};

/* The header and the opener are borrowed. */
void perf_names_init(struct perf_names *names, const struct perf_header *header,
		     const struct naming *naming, struct file_opener *opener);
void perf_names_free(struct perf_names *names);

/* Adds the build id that the header has for the mapping's file. */
void perf_names_map(struct perf_names *names, struct mapping *mapping);

/*
 * Gives the record its frames, which last until the next call. `deferred` is the call chain that
 * the sample's cookie stands for, or NULL.
 */
void perf_names_attach(struct perf_names *names, const struct perf_event_attr *attr,
		       const struct perf_sample *sample, const struct cursor *deferred,
		       struct record *record);
