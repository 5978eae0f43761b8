/* SPDX-License-Identifier: MIT */
/* Hands the mappings and call chains of a perf.data to a symbolizer. */
#pragma once

#include "recording/perf_header.h"
#include "recording/perf_sample.h"
#include "symbols/symbolizer.h"

struct perf_names {
	const struct perf_header *header;
	struct symbolizer *symbolizer;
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

/* Fills in the names of record->ip. */
void perf_names_ip(struct perf_names *names, const struct perf_sample *sample,
		   struct record *record);

/*
 * Sets the record's stack, which lasts until the next call. `deferred` is the call chain that the
 * sample's cookie stands for, or NULL.
 */
void perf_names_stack(struct perf_names *names, const struct perf_event_attr *attr,
		      const struct perf_sample *sample, const struct cursor *deferred,
		      struct record *record);
