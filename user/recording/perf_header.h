/* SPDX-License-Identifier: MIT */
/* What a perf.data says of itself, in the layout for files or in the one for pipes. */
#pragma once

#include "base/hashmap.h"
#include "model/mapping.h"
#include "model/record.h"
#include "recording/input.h"
#include "recording/perf_format.h"

struct perf_header_event {
	struct perf_event_attr attr;
	size_t index;
	char *name; /* or NULL */
};

struct perf_tracepoint {
	char *name; /* SYSTEM:EVENT */
	char *format;
};

struct perf_build_id {
	uint8_t bytes[MAX_BUILD_ID];
	uint8_t size;
};

#define UNKNOWN_END UINT64_MAX

/* Start with a zeroed one. */
struct perf_header {
	struct perf_header_event **events;
	size_t nr_events;
	struct idmap events_by_id;
	struct idmap tracepoints; /* by attr.config */
	struct strmap build_ids;  /* by path */
	struct stream_host host;  /* owns its text */
	uint16_t machine;	  /* EM_..., or 0 if it is not said */
	size_t text_bytes;	  /* of all the names, paths and formats */
	uint64_t data_end;	  /* or UNKNOWN_END */
};

/* Leaves the input at the first record. The header is to be freed whatever this returns. */
int perf_header_read(struct perf_header *header, struct input *input, struct error *err);
void perf_header_free(struct perf_header *header);

static inline bool is_bpf_output(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT;
}

/* The newer form of perf record --off-cpu, whose samples are inside those of a BPF program. */
static inline bool wraps_off_cpu(const struct perf_header_event *event)
{
	return is_bpf_output(&event->attr) && event->attr.sample_type & PERF_SAMPLE_RAW &&
	       event->name && !strncmp(event->name, OFF_CPU_EVENT, strlen(OFF_CPU_EVENT));
}

/* The event that a record of the kernel's belongs to, or NULL. */
const struct perf_header_event *perf_header_event_of(const struct perf_header *header,
						     const struct stored_record *record);
