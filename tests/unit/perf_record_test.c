// SPDX-License-Identifier: MIT
#include "parse/trace/perf_record.h"

#include "base/buf.h"
#include "base/mem.h"
#include "check.h"

#define ALL_TRAILER_FIELDS                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

/* A record of whole words, a text unless it is NULL, and a full trailer. */
static struct buf make_record(uint32_t type, uint16_t misc, const uint64_t *words, size_t size,
			      const char *text)
{
	const uint64_t trailer[] = { PAIR(7, 8), 1000, 41, 42, 3, 41 };
	struct perf_event_header header = { type, misc, 0 };
	struct buf record = {};

	buf_add(&record, &header, sizeof(header));
	buf_add(&record, words, size);
	if (text) {
		buf_str(&record, text);
		buf_fill(&record, '\0', 8 - record.len % 8);
	}
	buf_add(&record, trailer, sizeof(trailer));
	header.size = record.len;
	memcpy(record.data, &header, sizeof(header));
	return record;
}

static struct perf_record parse(const struct buf *record)
{
	struct perf_record parsed;

	CHECK(perf_record_parse(record->data, record->len, ALL_TRAILER_FIELDS, &parsed));
	CHECK_INT(parsed.trailer.tid, 8);
	CHECK_INT(parsed.trailer.time_ns, 1000);
	CHECK_INT(parsed.trailer.cpu, 3);
	return parsed;
}

static void test_mappings(void)
{
	const uint64_t words[] = { PAIR(5, 6), 0x1000, 0x2000, 0x300, PAIR(2, 0xcdab), 99, 0, 5 };
	AUTO(buf_free)
	struct buf by_inode = make_record(PERF_RECORD_MMAP2, 0, words, sizeof(words), "/a");
	AUTO(buf_free)
	struct buf by_id = make_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID, words,
				       sizeof(words), "/a");
	AUTO(buf_free)
	struct buf data =
		make_record(PERF_RECORD_MMAP, PERF_RECORD_MISC_MMAP_DATA, words, 32, "/b");
	struct perf_record parsed = parse(&by_inode);

	CHECK_INT(parsed.kind, PERF_KIND_CODE_MAPPING);
	CHECK_INT(parsed.mapping.pid, 5);
	CHECK_INT(parsed.mapping.end, 0x3000);
	CHECK_INT(parsed.mapping.file_offset, 0x300);
	CHECK_INT(parsed.mapping.inode, 99);
	CHECK_STR(parsed.mapping.path, "/a");

	parsed = parse(&by_id);
	CHECK_INT(parsed.mapping.inode, 0);
	CHECK_INT(parsed.mapping.build_id_size, 2);
	CHECK(!memcmp(parsed.mapping.build_id, "\xab\xcd", 2));

	parsed = parse(&data);
	CHECK_INT(parsed.kind, PERF_KIND_DATA_MAPPING);
	CHECK_STR(parsed.mapping.path, "/b");
}

static void test_tasks_and_losses(void)
{
	const uint64_t words[] = { PAIR(5, 4), PAIR(6, 9), 999 };
	AUTO(buf_free)
	struct buf fork = make_record(PERF_RECORD_FORK, 0, words, sizeof(words), NULL);
	AUTO(buf_free)
	struct buf comm = make_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, words, 8,
				      "a name that is too long");
	AUTO(buf_free) struct buf lost = make_record(PERF_RECORD_LOST, 0, words + 1, 16, NULL);
	struct record record = parse(&fork).record;

	CHECK_INT(record.kind, RECORD_FORK);
	CHECK(record.pid == 5 && record.parent_pid == 4 && record.tid == 6 &&
	      record.parent_tid == 9);
	record = parse(&comm).record;
	CHECK(record.kind == RECORD_COMM && record.by_exec);
	CHECK_STR(record.comm, "a name that is ");
	CHECK_INT(parse(&lost).record.lost, 999);
}

static void test_every_cut_is_refused(void)
{
	const uint64_t words[8] = {};
	AUTO(buf_free)
	struct buf record = make_record(PERF_RECORD_MMAP2, 0, words, sizeof(words), "/1234567");
	struct perf_record parsed;

	for (size_t size = 0; size < record.len - 7; size++) {
		AUTO_FREE struct perf_event_header *cut = xmemdup(record.data, size);

		CHECK(!perf_record_parse(cut, size, ALL_TRAILER_FIELDS, &parsed));
		if (size >= sizeof(*cut))
			cut->size = size;
		CHECK(!perf_record_parse(cut, size, ALL_TRAILER_FIELDS, &parsed));
	}
}

int main(void)
{
	test_mappings();
	test_tasks_and_losses();
	test_every_cut_is_refused();
	return 0;
}
