// SPDX-License-Identifier: MIT
#include "recording/perf_sample.h"

#define WORD sizeof(uint64_t)
#define BRANCH_WORDS 3
/* These are newer than some kernel headers that we build with. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HAS_COUNTERS (1U << 19)

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The size of fields that take a word each. There are few, and POPCNT is not a given. */
static size_t size_of(uint64_t fields)
{
	size_t size = 0;

	for (; fields; fields &= fields - 1)
		size += WORD;
	return size;
}

static uint64_t word_at(const struct stored_record *record, size_t offset)
{
	struct cursor bytes = cursor_over(record, record->size);

	cursor_take(&bytes, offset);
	return cursor_u64(&bytes);
}

size_t perf_id_offset(const struct perf_event_attr *attr)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return WORD;
	return attr->sample_type & PERF_SAMPLE_ID ? WORD + size_of(attr->sample_type & before) : 0;
}

size_t perf_trailer_id_offset(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_id_all ? attr->sample_type : 0;

	if (type & PERF_SAMPLE_IDENTIFIER)
		return WORD;
	if (type & PERF_SAMPLE_ID)
		return WORD + size_of(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	return 0;
}

uint64_t perf_record_id(const struct perf_event_attr *attr, const struct stored_record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return word_at(record, perf_id_offset(attr));
	return word_at(record, record->size - perf_trailer_id_offset(attr));
}

uint64_t perf_record_time(const struct perf_event_attr *attr, const struct stored_record *record)
{
	const uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t after =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	/* If only samples had times, they would be sorted away from their mappings. */
	if (!(attr->sample_type & PERF_SAMPLE_TIME) || !attr->sample_id_all)
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return word_at(record, WORD + size_of(attr->sample_type & before));
	return word_at(record, record->size - WORD - size_of(attr->sample_type & after));
}

static struct cursor take_array(struct cursor *in, uint64_t count, size_t size)
{
	if (count > in->left)
		cursor_fail(in);
	return cursor_slice(in, count * size);
}

static struct cursor take_counts(struct cursor *in, uint64_t format)
{
	size_t each = WORD + size_of(format & (PERF_FORMAT_ID | FORMAT_LOST));
	uint64_t count;

	if (!(format & PERF_FORMAT_GROUP))
		return cursor_slice(in, each + size_of(format & FORMAT_TIMES));
	count = cursor_u64(in);
	cursor_take(in, size_of(format & FORMAT_TIMES));
	return take_array(in, count, each);
}

void perf_sample_take_count(const struct perf_event_attr *attr, struct cursor *counts,
			    uint64_t *total, uint64_t *id)
{
	*total = cursor_u64(counts);
	if (!(attr->read_format & PERF_FORMAT_GROUP))
		cursor_take(counts, size_of(attr->read_format & FORMAT_TIMES));
	*id = attr->read_format & PERF_FORMAT_ID ? cursor_u64(counts) : 0;
	cursor_take(counts, size_of(attr->read_format & FORMAT_LOST));
}

static struct cursor take_branches(struct cursor *in, uint64_t branch_type)
{
	uint64_t count = cursor_u64(in);
	struct cursor branches;

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(in);
	branches = take_array(in, count, BRANCH_WORDS * WORD);
	if (branch_type & BRANCH_HAS_COUNTERS)
		take_array(in, count, WORD);
	return branches;
}

static struct cursor take_registers(struct cursor *in, uint64_t mask)
{
	uint64_t abi = cursor_u64(in);
	struct cursor registers = cursor_slice(in, abi ? size_of(mask) : 0);

	return abi == PERF_SAMPLE_REGS_ABI_64 ? registers : (struct cursor){ 0 };
}

static struct cursor take_stack(struct cursor *in)
{
	struct cursor stack = cursor_slice(in, cursor_u64(in));
	uint64_t filled = stack.left ? cursor_u64(in) : 0;

	stack.left = MIN(stack.left, filled);
	return stack;
}

static void take_words(const struct perf_event_attr *attr, struct cursor *in,
		       struct perf_sample *sample)
{
	uint64_t type = attr->sample_type;
	uint64_t thread;

	cursor_take(in, size_of(type & PERF_SAMPLE_IDENTIFIER));
	sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(in) : 0;
	thread = type & PERF_SAMPLE_TID ? cursor_u64(in) : UINT64_MAX;
	sample->pid = thread;
	sample->tid = thread >> 32;
	sample->time_ns = type & PERF_SAMPLE_TIME ? cursor_u64(in) : 0;
	sample->addr = type & PERF_SAMPLE_ADDR ? cursor_u64(in) : 0;
	cursor_take(in, size_of(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	sample->cpu = type & PERF_SAMPLE_CPU ? (uint32_t)cursor_u64(in) : UINT32_MAX;
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(in) : attr->sample_period;
}

static uint64_t take_cgroup(const struct perf_event_attr *attr, struct cursor *in)
{
	uint64_t type = attr->sample_type;

	cursor_take(in, type & PERF_SAMPLE_WEIGHT_TYPE ? WORD : 0);
	cursor_take(in, size_of(type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)));
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(in, attr->sample_regs_intr);
	cursor_take(in, size_of(type & PERF_SAMPLE_PHYS_ADDR));
	return cursor_u64(in);
}

bool perf_sample_parse(const struct perf_event_attr *attr, const struct stored_record *record,
		       struct perf_sample *sample)
{
	static const struct cursor none = { .at = (const uint8_t *)"" };
	struct cursor in = stored_body(record);
	uint64_t type = attr->sample_type;

	sample->mode = stored_mode(record);
	take_words(attr, &in, sample);
	sample->counts = type & PERF_SAMPLE_READ ? take_counts(&in, attr->read_format) : none;
	sample->callchain =
		type & PERF_SAMPLE_CALLCHAIN ? take_array(&in, cursor_u64(&in), WORD) : none;
	sample->raw = type & PERF_SAMPLE_RAW ? cursor_slice(&in, cursor_u32(&in)) : none;
	sample->branches = type & PERF_SAMPLE_BRANCH_STACK
				   ? take_branches(&in, attr->branch_sample_type)
				   : none;
	sample->user_registers =
		type & PERF_SAMPLE_REGS_USER ? take_registers(&in, attr->sample_regs_user) : none;
	sample->user_stack = type & PERF_SAMPLE_STACK_USER ? take_stack(&in) : none;
	sample->cgroup = type & PERF_SAMPLE_CGROUP ? take_cgroup(attr, &in) : 0;
	return !in.failed;
}

bool perf_sample_unwrap_off_cpu(struct perf_sample *sample)
{
	struct cursor in = sample->raw;
	struct cursor chain;

	sample->mode = PERF_RECORD_MISC_USER;
	sample->pid = cursor_u32(&in);
	sample->tid = cursor_u32(&in);
	sample->period = cursor_u64(&in);
	chain = sample->callchain = take_array(&in, cursor_u64(&in), WORD);
	do
		sample->ip = cursor_u64(&chain);
	while (sample->ip >= PERF_CONTEXT_MAX);
	sample->cgroup = in.left >= WORD ? cursor_u64(&in) : 0;
	/* These belong to the thread that was running. */
	sample->branches.left = sample->user_registers.left = sample->user_stack.left = 0;
	return !in.failed;
}

bool perf_sample_cookie(const struct perf_sample *sample, uint64_t *cookie)
{
	struct cursor chain = sample->callchain;

	if (chain.left < 2 * WORD)
		return false;
	cursor_take(&chain, chain.left - 2 * WORD);
	if (cursor_u64(&chain) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie = cursor_u64(&chain);
	return true;
}
