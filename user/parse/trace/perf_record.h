/* SPDX-License-Identifier: MIT */
/* The records in which perf events tell of mappings, threads and losses, in a ring or a file. */
#pragma once

#include <linux/perf_event.h>

#include "model/mapping.h"
#include "model/record.h"

/* What `sample_id_all` appends to every record but a sample. Absent members are 0. */
struct perf_trailer {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t id;
	uint32_t cpu;
};

enum perf_record_kind {
	PERF_KIND_OTHER, /* only `trailer` is set */
	PERF_KIND_CODE_MAPPING,
	PERF_KIND_DATA_MAPPING,
	PERF_KIND_TASK, /* FORK, COMM or EXIT */
	PERF_KIND_LOST, /* LOST or LOST_SAMPLES */
};

struct perf_record {
	enum perf_record_kind kind;
	struct perf_trailer trailer;
	struct mapping mapping; /* its path points into the parsed bytes */
	/* For a task or a loss. Only a COMM has `comm`, and `host` is the caller's to set. */
	struct record record;
	/* A FORK that perf made up for a process that already ran: it inherits no mappings. */
	bool predates_run;
};

/*
 * Parses a record of the kernel's other than a sample, from its perf_event_header on. `sample_type`
 * is the event's, or 0 without `sample_id_all`. The bytes are untrusted; false if they are
 * malformed.
 */
bool perf_record_parse(const void *bytes, size_t size, uint64_t sample_type,
		       struct perf_record *parsed);
