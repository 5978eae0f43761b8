// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "check.h"
#include "recording/chunk.h"
#include "recording/description.h"
#include "recording/merge.h"
#include "recording/reader.h"
#include "recording/writer.h"
#include "replayed.h"
#include "sample_stream.h"

#define SAMPLE_PATH "tests/fixtures/recordings/version-1.data"
#define NR_HITS 100000

static const struct naming verbatim = { .inlines = true, .no_demangle = true };

static struct buf contents_of(const char *path)
{
	int fd AUTO_CLOSE = open(path, O_RDONLY);
	struct buf bytes = { 0 };
	struct stat status;

	CHECK(fd >= 0 && !fstat(fd, &status));
	CHECK(read_at(fd, buf_room(&bytes, status.st_size), status.st_size, 0));
	bytes.len = status.st_size;
	return bytes;
}

static struct buf record_all(const struct stream_info *info, const struct record *records,
			     size_t count)
{
	int fd AUTO_CLOSE = memfd_create("recording", 0);
	char *path AUTO_FREE = xasprintf("/proc/self/fd/%d", fd);
	struct error err;
	struct record_sink *sink = recording_create(path, info, &err);

	CHECK_THAT(sink, "%s", err.text);
	CHECK_INT(sink->flush(sink, 0, &err), SINK_OPEN);
	for (size_t i = 0; i < count; i++)
		CHECK_INT(sink->write(sink, &records[i], &err), SINK_OPEN);
	CHECK_INT(sink->close(sink, &err), 0);
	return contents_of(path);
}

struct replayed {
	struct buf text;
	struct buf problems; /* the damage, or why it could not be opened */
	size_t count;
	struct file_totals skipped;
};

static void replayed_free(struct replayed *replayed)
{
	buf_free(&replayed->text);
	buf_free(&replayed->problems);
}

static struct replayed replay_with(const struct buf *bytes, bool as_pipe,
				   const struct naming *naming, struct time_window window)
{
	struct input input AUTO(input_close);
	struct replayed replayed = { 0 };
	const struct record *record;
	struct file_reader *reader;
	struct error err;

	open_bytes(&input, bytes->data, bytes->len, as_pipe);
	reader = recording_open(&input, naming, &err);
	if (!reader) {
		buf_str(&replayed.problems, err.text);
		return replayed;
	}
	reader->window = window;
	dump_info(&replayed.text, reader->source.info);
	for (; reader->source.next(&reader->source, &record, &err) > 0; replayed.count++)
		dump_record(&replayed.text, reader->source.info, record);
	replayed.skipped = reader->skipped;
	buf_add(&replayed.problems, input.damages.data, input.damages.len);
	reader->source.close(&reader->source);
	return replayed;
}

static struct replayed replay(const struct buf *bytes)
{
	return replay_with(bytes, false, &verbatim, ALL_TIME);
}

static struct buf sample_text(void)
{
	struct buf text = { 0 };

	dump_info(&text, &sample_info);
	for (size_t i = 0; i < NR_SAMPLE_RECORDS; i++)
		dump_record(&text, &sample_info, &sample_records[i]);
	return text;
}

static struct buf record_sample(void)
{
	return record_all(&sample_info, sample_records, NR_SAMPLE_RECORDS);
}

static void check_holds_sample(const struct buf *bytes)
{
	struct buf expected AUTO(buf_free) = sample_text();

	for (int as_pipe = 0; as_pipe < 2; as_pipe++) {
		struct replayed got AUTO(replayed_free) =
			replay_with(bytes, as_pipe, &verbatim, ALL_TIME);

		CHECK_STR(buf_string(&got.problems), "");
		CHECK_STR(buf_string(&got.text), buf_string(&expected));
	}
}

static void test_every_field_travels(void)
{
	struct buf bytes AUTO(buf_free) = record_sample();

	check_holds_sample(&bytes);
}

/* Over several chunks, and among records that have none. */
static void test_stack_pointers_travel(void)
{
	const size_t count = 100000;
	struct record *records AUTO_FREE = xcalloc(count, sizeof(*records));
	struct buf expected AUTO(buf_free) = { 0 }, bytes AUTO(buf_free) = { 0 };

	dump_info(&expected, &sample_info);
	for (size_t i = 0; i < count; i++) {
		records[i] = sample_records[5];
		records[i].entry_sp = i % 7 < 3 ? 0x7ffc00000000 - i % 11 * 16 : 0;
		dump_record(&expected, &sample_info, &records[i]);
	}
	bytes = record_all(&sample_info, records, count);

	struct replayed got AUTO(replayed_free) = replay(&bytes);

	CHECK(!strcmp(buf_string(&got.text), buf_string(&expected)));
}

static void test_version_1_still_opens(void)
{
	struct buf bytes AUTO(buf_free) = contents_of(SAMPLE_PATH);

	check_holds_sample(&bytes);
}

static void test_replay_chooses_names(void)
{
	struct buf bytes AUTO(buf_free) = record_sample();
	struct replayed got AUTO(replayed_free) =
		replay_with(&bytes, false, &(struct naming){ .max_stack = 2 }, ALL_TIME);

	CHECK_CONTAINS(buf_string(&got.text),
		       "[kernel.kallsyms] - 0] [401010 work+16 /opt/app app.c:9 0]\n");
	CHECK_CONTAINS(buf_string(&got.text), "[401234 app::run");
}

static struct chunk_header header_at(const struct buf *bytes, size_t offset)
{
	struct chunk_header header;

	CHECK(chunk_parse_header(cursor_over(bytes->data + offset, bytes->len - offset), &header));
	return header;
}

static size_t chunk_offset(const struct buf *bytes, size_t index)
{
	size_t offset = 0;

	while (index--)
		offset += CHUNK_HEADER_SIZE + header_at(bytes, offset).stored_size;
	return offset;
}

static void test_any_changed_byte_is_noticed_and_costs_only_its_chunk(void)
{
	struct buf bytes AUTO(buf_free) = record_sample();
	struct buf expected AUTO(buf_free) = sample_text();
	size_t records_start = chunk_offset(&bytes, 1), records_end = chunk_offset(&bytes, 2);

	for (size_t at = 0; at < bytes.len; at++) {
		struct replayed got AUTO(replayed_free);

		bytes.data[at] ^= 0x10;
		got = replay(&bytes);
		bytes.data[at] ^= 0x10;
		CHECK_CONTAINS(buf_string(&got.problems), "from byte");
		if (at >= records_start && at < records_end)
			CHECK_INT(got.count, 0);
		else
			CHECK_STR(buf_string(&got.text), buf_string(&expected));
	}
}

static void test_any_cut_is_noticed(void)
{
	struct buf bytes AUTO(buf_free) = record_sample();
	size_t records_end = chunk_offset(&bytes, 2);

	while (bytes.len--) {
		struct replayed got AUTO(replayed_free) = replay(&bytes);

		CHECK_CONTAINS(buf_string(&got.problems), "cut short");
		CHECK_INT(got.count, bytes.len >= records_end ? NR_SAMPLE_RECORDS : 0);
	}
}

/* Hit i is at time 1000 + i, on one of many threads. */
static struct buf record_hits(void)
{
	struct record *records AUTO_FREE = xcalloc(NR_HITS, sizeof(*records));

	for (size_t i = 0; i < NR_HITS; i++)
		records[i] = (struct record){ .time_ns = 1000 + i,
					      .host = sample_hosts,
					      .tid = i % 5000,
					      .event = &sample_events[1],
					      .args = sample_result,
					      .ip.ip = i };
	return record_all(&sample_info, records, NR_HITS);
}

static void remove_bytes(struct buf *bytes, size_t start, size_t end)
{
	CHECK(bytes->data && start <= end && end <= bytes->len);
	memmove(bytes->data + start, bytes->data + end, bytes->len - end);
	bytes->len -= end - start;
}

static void test_dropped_bytes(const struct buf *whole)
{
	size_t start = chunk_offset(whole, 2), end = chunk_offset(whole, 3);
	struct chunk_header header = header_at(whole, start);
	const size_t cuts[][2] = { { start, end }, { start + 100, end - 1 }, { start + 9, end } };
	char *gap AUTO_FREE = xasprintf("after 0.%09" PRIu64 " and before 0.%09" PRIu64 "\n",
					header.span.first_ns - 1, header.span.last_ns + 1);

	for (size_t i = 0; i < ARRAY_SIZE(cuts); i++) {
		struct buf bytes AUTO(buf_free) = { 0 };
		struct replayed got AUTO(replayed_free);

		buf_add(&bytes, whole->data, whole->len);
		remove_bytes(&bytes, cuts[i][0], cuts[i][1]);
		got = replay_with(&bytes, i % 2, &verbatim, ALL_TIME);
		/* One cut stands for all that is missing. */
		CHECK_INT(got.count, NR_HITS - header.totals.events + 1);
		CHECK_CONTAINS(buf_string(&got.text), " cut ");
		CHECK_CONTAINS(buf_string(&got.problems), gap);
	}
}

static void test_window_skips_chunks(const struct buf *bytes)
{
	struct chunk_header header = header_at(bytes, chunk_offset(bytes, 2));
	struct replayed some AUTO(replayed_free) =
		replay_with(bytes, false, &verbatim, window_at(header.span.last_ns));
	struct replayed none AUTO(replayed_free) = replay_with(bytes, true, &verbatim, NO_TIME);

	CHECK_INT(some.count, header.totals.events);
	CHECK_INT(some.count + some.skipped.events, NR_HITS);
	CHECK_INT(none.count, 0);
	CHECK_INT(none.skipped.events, NR_HITS);
	CHECK_INT(none.skipped.span.first_ns, 1000);
	CHECK_INT(none.skipped.span.last_ns, 1000 + NR_HITS - 1);
}

static void test_joined_recordings_are_not_mixed_up(const struct buf *hits)
{
	struct stream_info other = { .hosts = sample_hosts, .nr_hosts = 1 };
	struct buf bytes AUTO(buf_free) = record_all(&other, NULL, 0);
	size_t whole = bytes.len;

	for (int cut = 0; cut < 2; cut++) {
		struct replayed got AUTO(replayed_free);

		bytes.len = cut ? chunk_offset(&bytes, 1) : whole;
		buf_add(&bytes, hits->data, hits->len);
		got = replay(&bytes);
		CHECK_INT(got.count, 0);
		CHECK_CONTAINS(buf_string(&got.problems), cut ? "cut short" : "its own -i");
	}
}

/* The sample's description, then one chunk of these blocks, then the end. */
static struct replayed replay_crafted(uint16_t type, const struct buf *blocks, size_t nr_blocks)
{
	struct buf bytes AUTO(buf_free) = record_sample();
	struct chunk_header header = header_at(&bytes, 0);

	bytes.len = chunk_offset(&bytes, 1);
	header.span = ALL_TIME;
	header.type = type;
	header.sequence++;
	chunk_write(&bytes, header, blocks, nr_blocks);
	header.type = CHUNK_END;
	header.sequence++;
	chunk_write(&bytes, header, NULL, 0);
	return replay(&bytes);
}

#define BLOCK(text)                                 \
	{                                           \
		(char *)(text), sizeof(text) - 1, 0 \
	}

static void test_room_to_grow(void)
{
	const struct buf columns[] = { BLOCK("\2"), BLOCK("\0\1\0\0\0\0\0\7"), BLOCK(""), BLOCK(""),
				       BLOCK("a later column") };
	struct replayed longer AUTO(replayed_free) = replay_crafted(CHUNK_RECORDS, columns, 5);
	struct replayed unknown AUTO(replayed_free) = replay_crafted(99, columns, 5);

	CHECK_CONTAINS(buf_string(&longer.text), "\n1 alpha  0/0@0 lost 7 0/0 0\n");
	CHECK_INT(longer.problems.len + unknown.problems.len + unknown.count, 0);
}

static void test_malformed_records(void)
{
	const struct buf fields[] = {
		BLOCK("\1"),			       /* an origin that is not defined */
		BLOCK("\0\5\0\0\0\0\0\7"),	       /* no such kind */
		BLOCK("\0\1\2\0\0\0\0\7"),	       /* no such host */
		BLOCK("\0\0\0\0\0\0\6\0\0"),	       /* no such event */
		BLOCK("\0\0\0\0\0\0\1\0\0\7\0"),       /* no such type of value */
		BLOCK("\0\0\0\0\0\0\1\0\0\205\1"),     /* a string past the end */
		BLOCK("\0\0\0\0\0\0\5\0\1\1"),	       /* a frame that is not defined */
		BLOCK("\0\0\0\0\0\0\5\0\40\377\377\7") /* too deep a stack */
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct buf columns[] = { BLOCK("\2"), fields[i], BLOCK("") };
		struct replayed got AUTO(replayed_free) = replay_crafted(CHUNK_RECORDS, columns, 3);

		CHECK_INT(got.count, 0);
		CHECK_CONTAINS(buf_string(&got.problems), "is malformed");
	}
}

static void check_header_change(size_t offset, uint32_t value, const char *message)
{
	struct buf bytes AUTO(buf_free) = record_sample();
	struct replayed got AUTO(replayed_free);
	uint32_t crc;

	bytes.len = chunk_offset(&bytes, 1);
	memcpy(bytes.data + offset, &value, sizeof(value));
	crc = checksum(bytes.data, CHUNK_HEADER_SIZE - sizeof(crc));
	memcpy(bytes.data + CHUNK_HEADER_SIZE - sizeof(crc), &crc, sizeof(crc));
	got = replay(&bytes);
	CHECK_CONTAINS(buf_string(&got.problems), message);
}

static void test_limits(void)
{
	struct stream_event wide = { .name = "wide", .nr_fields = MAX_STREAM_ARGS + 1 };
	struct stream_field *fields AUTO_FREE = xcalloc(wide.nr_fields, sizeof(*fields));
	struct stream_info info = { &wide, 1, NULL, 0, sample_hosts, 1 };
	struct error err;

	check_header_change(8, 3, "version 3, and this release reads up to version 2");
	check_header_change(24, MAX_CHUNK_BYTES + 1, "no description");
	check_header_change(24, 10, "malformed");
	wide.fields = fields;
	CHECK(!recording_create("/dev/null", &info, &err));
	CHECK_CONTAINS(err.text, "select fewer");
}

struct opened {
	struct buf bytes;
	struct input input;
	struct file_reader *reader;
};

static void opened_free(struct opened *opened)
{
	opened->reader->source.close(&opened->reader->source);
	input_close(&opened->input);
	buf_free(&opened->bytes);
}

/* A host's hits of the same event, at times 10, 20 and 30 of its own clock. */
static struct merge_input open_host(struct opened *opened, struct stream_host host,
				    size_t nr_counters)
{
	struct stream_info info = { sample_events, 2, sample_counters, nr_counters, &host, 1 };
	const size_t count = 3;
	struct record *records AUTO_FREE = xcalloc(count, sizeof(*records));
	struct error err;

	for (size_t i = 0; i < count; i++)
		records[i] = (struct record){ .time_ns = 10 * (i + 1),
					      .host = &host,
					      .event = &sample_events[1],
					      .args = sample_result };
	opened->bytes = record_all(&info, records, count);
	open_bytes(&opened->input, opened->bytes.data, opened->bytes.len, false);
	opened->reader = recording_open(&opened->input, &verbatim, &err);
	CHECK(opened->reader);
	return (struct merge_input){ .source = &opened->reader->source, .name = host.name };
}

static void test_merge(void)
{
	struct opened a AUTO(opened_free), b AUTO(opened_free), c AUTO(opened_free),
		d AUTO(opened_free);
	struct merge_input inputs[] = {
		open_host(&a, (struct stream_host){ "a", "", "", true, 1015 }, 0),
		open_host(&b, (struct stream_host){ "b", "", "", true, 1000 }, 1),
		open_host(&c, (struct stream_host){ "c", "", "", true, 1000 }, 2),
		open_host(&d, (struct stream_host){ "d", "", "", false, 0 }, 0),
	};
	struct buf order AUTO(buf_free) = { 0 };
	struct record_source *merged;
	const struct record *record;
	struct error err;

	CHECK(!merge_open(inputs, 4, &err));
	CHECK_CONTAINS(err.text, "d does not know the time of day");
	CHECK(!merge_open(inputs, 3, &err));
	CHECK_CONTAINS(err.text, "c was recorded with other --counters");
	merged = merge_open(inputs, 2, &err);
	CHECK(merged);
	CHECK_INT(merged->info->nr_events, 2);
	CHECK_INT(merged->info->nr_counters, 1);
	while (merged->next(merged, &record, &err) > 0) {
		CHECK(record->event == &merged->info->events[1]);
		buf_printf(&order, "%s%" PRIu64 " ", record->host->name,
			   record->time_ns + record->host->wall_offset_ns);
	}
	CHECK_STR(buf_string(&order), "b1010 b1020 a1025 b1030 a1035 a1045 ");
	merged->close(merged);
}

int main(void)
{
	struct buf hits AUTO(buf_free) = record_hits();

	test_every_field_travels();
	test_stack_pointers_travel();
	test_version_1_still_opens();
	test_replay_chooses_names();
	test_any_changed_byte_is_noticed_and_costs_only_its_chunk();
	test_any_cut_is_noticed();
	test_dropped_bytes(&hits);
	test_window_skips_chunks(&hits);
	test_joined_recordings_are_not_mixed_up(&hits);
	test_room_to_grow();
	test_malformed_records();
	test_limits();
	test_merge();
	return 0;
}
