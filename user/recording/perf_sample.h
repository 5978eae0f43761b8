/* SPDX-License-Identifier: MIT */
/* The layout of records in a perf.data. */
#pragma once

#include "recording/input.h"
#include "recording/perf_format.h"

/* What the event does not sample is -1 for an id or a CPU, and else 0 or empty. */
struct perf_sample {
	unsigned int mode; /* PERF_RECORD_MISC_KERNEL and its kin */
	uint64_t ip;
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t addr;
	uint32_t cpu;
	uint64_t period;
	struct cursor counts; /* for perf_sample_take_count() */
	struct cursor callchain;
	struct cursor raw;
	struct cursor branches;	      /* each is from, to and flags; the latest comes first */
	struct cursor user_registers; /* empty for a 32-bit thread */
	struct cursor user_stack;
	uint64_t cgroup;
};

static inline unsigned int stored_mode(const struct stored_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_guest_mode(unsigned int mode)
{
	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

/* perf record --call-graph lbr: the branches are the calls that have not returned. */
static inline bool branches_are_calls(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static inline struct cursor stored_body(const struct stored_record *record)
{
	return cursor_over(record->body, record->size - sizeof(*record));
}

/* The size that the record at the start of `bytes` claims; that of a header, if it is not there. */
static inline size_t stored_size_at(struct cursor bytes)
{
	const struct stored_record *record = (const void *)bytes.at;

	return bytes.left < sizeof(*record) ? sizeof(*record) : record->size;
}

/* The record at the start of `bytes`; NULL unless it is whole. */
static inline const struct stored_record *stored_record_at(struct cursor bytes)
{
	size_t size = stored_size_at(bytes);

	return size >= sizeof(struct stored_record) && size <= bytes.left ? (const void *)bytes.at
									  : NULL;
}

static inline const struct stored_record *peek_stored_record(struct input *input)
{
	size_t size = stored_size_at(input_peek(input, sizeof(struct stored_record)));

	return stored_record_at(input_peek(input, size));
}

/* Where the event's id is: from a sample's start, and from the end of others. 0 for nowhere. */
size_t perf_id_offset(const struct perf_event_attr *attr);
size_t perf_trailer_id_offset(const struct perf_event_attr *attr);

/* Of any record of the kernel's; 0 if it has none. */
uint64_t perf_record_id(const struct perf_event_attr *attr, const struct stored_record *record);
uint64_t perf_record_time(const struct perf_event_attr *attr, const struct stored_record *record);

/* False if it is malformed. The sample points into the record. */
bool perf_sample_parse(const struct perf_event_attr *attr, const struct stored_record *record,
		       struct perf_sample *sample);

/* Replaces thread, period and stack by those in the raw bytes. False if these are malformed. */
bool perf_sample_unwrap_off_cpu(struct perf_sample *sample);

/* Whether the call chain ends in a cookie, which stands for the user's frames. */
bool perf_sample_cookie(const struct perf_sample *sample, uint64_t *cookie);

/* Takes the next total that an event with :S has read, and the id of its counter. */
void perf_sample_take_count(const struct perf_event_attr *attr, struct cursor *counts,
			    uint64_t *total, uint64_t *id);
