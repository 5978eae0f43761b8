/* SPDX-License-Identifier: MIT */
/* Runs made-up records through btscript's sinks, and keeps what they print. */
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mem.h"
#include "check.h"
#include "cmd/btscript_chain.h"

#define INT(number) ((struct value){ .type = VALUE_INT, .i = (number) })
#define STR(text) ((struct value){ .type = VALUE_STR, .len = sizeof(text) - 1, .bytes = (text) })
#define ARGS(...) ((const struct value[]){ __VA_ARGS__ })
#define FIELDS(...) ((const struct stream_field[]){ __VA_ARGS__ })
#define PROBE_PARTS (PART_CPU | PART_IP)

static const struct stream_host alpha = { "alpha", "6.1.0", "btscript ./app", true,
					  86400000000000 };

static struct capture {
	struct chain_options options;
	struct record_sink *sink;
	int files[2];
	char path[32];
	char *out; /* both without their last newline */
	char *notes;
} capture;

static inline void capture_start(const struct stream_info *info, struct chain_options options)
{
	static const struct event_requests no_requests;
	struct chain chain;
	struct error err;

	free(capture.out);
	free(capture.notes);
	capture = (struct capture){ options,
				    .files = { memfd_create("out", 0), memfd_create("notes", 0) } };
	snprintf(capture.path, sizeof(capture.path), "/proc/self/fd/%d", capture.files[0]);
	capture.options.script.output = capture.path;
	capture.options.script.style.separator = options.script.style.separator ?: ",";
	chain_options_fit(&capture.options);
	chain_start(&chain, info);
	capture.sink = chain_complete(&chain, &capture.options, &no_requests, &err);
	CHECK_THAT(capture.sink, "%s", err.text);
}

/* Returns the sink's state. */
static inline int feed(struct record record)
{
	struct error err;
	int state = capture.sink->write(capture.sink, &record, &err);

	CHECK_THAT(state >= 0, "%s", err.text);
	return state;
}

static inline const char *capture_end(void)
{
	int real_stderr = dup(STDERR_FILENO);
	struct error err;
	int failed;

	dup2(capture.files[1], STDERR_FILENO);
	CHECK(capture.sink->flush(capture.sink, 0, &err) >= 0);
	failed = capture.sink->close(capture.sink, &err);
	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	CHECK_THAT(!failed, "%s", err.text);
	capture.out = read_text_at(AT_FDCWD, "/proc/self/fd/%d", capture.files[0]);
	capture.notes = read_text_at(AT_FDCWD, "/proc/self/fd/%d", capture.files[1]);
	close(capture.files[0]);
	close(capture.files[1]);
	return capture.out;
}

static inline struct field_choice fields(const char *list)
{
	struct field_choice choice = { 0 };
	struct error err;

	CHECK_THAT(!option_fields(&choice, list, &err), "%s", err.text);
	return choice;
}

static inline struct record hit(const struct stream_event *event, uint64_t time_ns, uint32_t tid,
				const struct value *args)
{
	return (struct record){ .time_ns = time_ns,
				.pid = tid / 10 * 10,
				.tid = tid,
				.cpu = 1,
				.comm = "app",
				.host = &alpha,
				.event = event,
				.args = args,
				.ip.ip = 0x4010 };
}

static inline struct record notice(enum record_kind kind, uint64_t time_ns, uint32_t tid)
{
	struct record record = hit(NULL, time_ns, tid, NULL);

	record.kind = kind;
	record.lost = kind == RECORD_LOST ? 7 : 0;
	record.parent_pid = record.parent_tid = 3;
	return record;
}
