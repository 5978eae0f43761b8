/* SPDX-License-Identifier: MIT */
/* Writes a perf.data in memory, and checks what is read from it. */
#pragma once

#include "check.h"
#include "recording/perf_format.h"
#include "recording/perf_reader.h"
#include "replayed.h"

#define BASIC_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define THREAD(tid) ((uint64_t)(tid) << 32 | 7)
#define FIRST_ID 11
#define SECOND_ID 12
#define KERNEL_TEXT 0xffffffff81000000

static inline void add_record(struct buf *out, uint32_t type, uint16_t misc, const void *body,
			      size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	buf_add(out, &header, sizeof(header));
	buf_add(out, body, size);
}

#define ADD_WORDS(out, type, misc, ...)                          \
	add_record(out, type, misc, (uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((uint64_t[]){ __VA_ARGS__ }))

static inline void add_text(struct buf *body, const char *text)
{
	buf_str(body, text);
	buf_fill(body, 0, 8 - strlen(text) % 8);
}

static inline void add_attr(struct buf *out, struct perf_event_attr attr, uint64_t id)
{
	struct buf body AUTO(buf_free) = { 0 };

	attr.size = sizeof(attr);
	attr.sample_id_all = 1;
	attr.sample_type |= BASIC_FIELDS;
	buf_add(&body, &attr, sizeof(attr));
	buf_add(&body, &id, sizeof(id));
	add_record(out, PERF_TOOL_ATTR, 0, body.data, body.len);
}

static inline struct buf start_pipe_with(struct perf_event_attr attr)
{
	struct buf out = { 0 };

	buf_add(&out, PERF_MAGIC "\20\0\0\0\0\0\0", 16);
	add_attr(&out, attr, FIRST_ID);
	return out;
}

#define IN_KERNEL PERF_RECORD_MISC_KERNEL
#define IN_USER PERF_RECORD_MISC_USER

/* What the reader can open; NULL for nothing. */
static struct file_opener *made_up_files;

typedef void describer(struct buf *out, const struct record *record);

/* What `describe` makes of each record; then the damage, or the failure. */
static inline struct buf read_all(const struct buf *bytes, bool as_pipe, describer *describe)
{
	struct input input AUTO(input_close);
	const struct record *record;
	struct file_reader *reader;
	struct buf text = { 0 };
	struct error err;
	int got = -1;

	open_bytes(&input, bytes->data, bytes->len, as_pipe);
	CHECK(is_perf_data(&input));
	reader = perf_data_open(&input, &(struct naming){ 0 }, made_up_files ?: no_files(), &err);
	while (reader && (got = reader->source.next(&reader->source, &record, &err)) > 0)
		describe(&text, record);
	if (reader)
		reader->source.close(&reader->source);
	buf_add(&text, input.damages.data, input.damages.len);
	buf_str(&text, got < 0 ? err.text : "");
	buf_string(&text);
	return text;
}

static inline void check_read(const struct buf *bytes, describer *describe, const char *expected)
{
	for (int as_pipe = 0; as_pipe < 2; as_pipe++) {
		struct buf text AUTO(buf_free) = read_all(bytes, as_pipe, describe);

		CHECK_STR(text.data, expected);
	}
}
