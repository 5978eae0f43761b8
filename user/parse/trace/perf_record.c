// SPDX-License-Identifier: MIT
#include "parse/trace/perf_record.h"

#include "base/cursor.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct perf_trailer read_trailer(struct cursor *in, uint64_t sample_type)
{
	struct perf_trailer trailer = { 0 };

	if (sample_type & PERF_SAMPLE_TID) {
		trailer.pid = cursor_u32(in);
		trailer.tid = cursor_u32(in);
	}
	if (sample_type & PERF_SAMPLE_TIME)
		trailer.time_ns = cursor_u64(in);
	if (sample_type & PERF_SAMPLE_ID)
		trailer.id = cursor_u64(in);
	if (sample_type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(in);
	if (sample_type & PERF_SAMPLE_CPU)
		trailer.cpu = (uint32_t)cursor_u64(in);
	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		trailer.id = cursor_u64(in);
	return trailer;
}

static void read_file_identity(struct cursor *in, uint16_t misc, struct mapping *mapping)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)cursor_u32(in);
		const void *id = cursor_take(in, MAX_BUILD_ID);

		if (id && size <= MAX_BUILD_ID) {
			memcpy(mapping->build_id, id, size);
			mapping->build_id_size = size;
		}
		return;
	}
	mapping->major = cursor_u32(in);
	mapping->minor = cursor_u32(in);
	mapping->inode = cursor_u64(in);
	cursor_u64(in); /* the inode's generation */
}

static void read_mapping(struct cursor *in, const struct perf_event_header *header,
			 struct perf_record *parsed)
{
	struct mapping *mapping = &parsed->mapping;

	parsed->kind = header->misc & PERF_RECORD_MISC_MMAP_DATA ? PERF_KIND_DATA_MAPPING
								 : PERF_KIND_CODE_MAPPING;
	mapping->pid = cursor_u32(in);
	cursor_u32(in); /* tid */
	mapping->start = cursor_u64(in);
	if (__builtin_add_overflow(mapping->start, cursor_u64(in), &mapping->end))
		mapping->end = UINT64_MAX;
	mapping->file_offset = cursor_u64(in);
	if (header->type == PERF_RECORD_MMAP2) {
		read_file_identity(in, header->misc, mapping);
		cursor_u64(in); /* protection and flags */
	}
	mapping->path = cursor_string(in);
}

static void read_comm(struct cursor *in, uint16_t misc, struct perf_record *parsed)
{
	struct record *record = &parsed->record;
	const char *comm;

	parsed->kind = PERF_KIND_TASK;
	record->kind = RECORD_COMM;
	record->by_exec = misc & PERF_RECORD_MISC_COMM_EXEC;
	record->pid = cursor_u32(in);
	record->tid = cursor_u32(in);
	comm = cursor_string(in);
	memcpy(record->comm, comm, strnlen(comm, COMM_SIZE - 1));
}

static void read_task(struct cursor *in, enum record_kind kind, struct perf_record *parsed)
{
	struct record *record = &parsed->record;
	uint64_t time_ns;

	parsed->kind = PERF_KIND_TASK;
	record->kind = kind;
	record->pid = cursor_u32(in);
	record->parent_pid = cursor_u32(in);
	record->tid = cursor_u32(in);
	record->parent_tid = cursor_u32(in);
	time_ns = cursor_u64(in);
	if (!record->time_ns)
		record->time_ns = time_ns;
}

static void read_loss(struct cursor *in, uint32_t type, struct perf_record *parsed)
{
	parsed->kind = PERF_KIND_LOST;
	parsed->record.kind = RECORD_LOST;
	if (type == PERF_RECORD_LOST)
		parsed->trailer.id = cursor_u64(in);
	parsed->record.lost = cursor_u64(in);
}

static void read_body(struct cursor *in, const struct perf_event_header *header,
		      struct perf_record *parsed)
{
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_mapping(in, header, parsed);
		break;
	case PERF_RECORD_COMM:
		read_comm(in, header->misc, parsed);
		break;
	case PERF_RECORD_FORK:
		read_task(in, RECORD_FORK, parsed);
		parsed->predates_run = header->misc & PERF_RECORD_MISC_FORK_EXEC;
		break;
	case PERF_RECORD_EXIT:
		read_task(in, RECORD_EXIT, parsed);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		read_loss(in, header->type, parsed);
		break;
	default:
		break;
	}
}

bool perf_record_parse(const void *bytes, size_t size, uint64_t sample_type,
		       struct perf_record *parsed)
{
	size_t trailer_size = sizeof(uint64_t) * __builtin_popcountll(sample_type & TRAILER_FIELDS);
	struct cursor in = cursor_over(bytes, size);
	struct perf_event_header header;
	struct cursor body;

	header.type = cursor_u32(&in);
	header.misc = cursor_u16(&in);
	header.size = cursor_u16(&in);
	if (header.size > size || header.size < sizeof(header) + trailer_size)
		return false;
	body = cursor_slice(&in, header.size - sizeof(header) - trailer_size);

	*parsed = (struct perf_record){ .trailer = read_trailer(&in, sample_type) };
	parsed->record.time_ns = parsed->trailer.time_ns;
	parsed->record.pid = parsed->trailer.pid;
	parsed->record.tid = parsed->trailer.tid;
	parsed->record.cpu = parsed->trailer.cpu;
	read_body(&body, &header, parsed);
	return !body.failed;
}
