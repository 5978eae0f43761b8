// SPDX-License-Identifier: MIT
#include "recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/output.h"
#include "model/late_names.h"
#include "model/loss.h"
#include "recording/chunk.h"
#include "recording/description.h"
#include "recording/encoder.h"

/* How long records may wait for their chunk to fill. Someone may be watching a pipe. */
#define FILE_DELAY_NS (400 * NSEC_PER_MSEC)
#define PIPE_DELAY_NS (20 * NSEC_PER_MSEC)
#define FULL_NAMES_BYTES (1 << 20)
/* Leaves room for the lengths of the columns. */
#define MAX_COLUMN_BYTES (MAX_CHUNK_BYTES - 64)

struct writer {
	struct record_sink sink;
	const char *path;
	struct output output; /* not open until `has_begun`, unless it has a reader */
	bool has_begun;
	int oldest;  /* keeps the former PATH.old, as deleting a large file would hold up the run */
	bool failed; /* nothing may follow a chunk that was written in part */
	struct buf description[NR_DESCRIPTION_BLOCKS];
	struct encoder encoder;
	struct loss_notes notes;    /* `nr_written` of them are in the file */
	struct chunk_header header; /* of the chunk that is being filled */
	uint64_t delay_ns;
	uint64_t due_ns;
	uint64_t complete_ns;
};

static void clear_header(struct chunk_header *header)
{
	header->span = NO_TIME;
	header->totals = NO_TOTALS;
}

static int write_chunk(struct writer *writer, enum chunk_type type, const struct buf *blocks,
		       size_t nr_blocks, struct error *err)
{
	struct chunk_header header = writer->header;

	header.type = type;
	/* Records may be waiting for their chunk when the first description is written. */
	if (type == CHUNK_RECORDS)
		clear_header(&writer->header);
	else
		clear_header(&header);
	chunk_write(&writer->output.buf, header, blocks, nr_blocks);
	writer->header.sequence++;
	if (output_flush(&writer->output, err)) {
		writer->failed = true;
		return -1;
	}
	return writer->output.reader_left ? SINK_DONE : SINK_OPEN;
}

static int write_description(struct writer *writer, struct error *err)
{
	return write_chunk(writer, CHUNK_DESCRIPTION, writer->description, NR_DESCRIPTION_BLOCKS,
			   err);
}

/* An empty file is not worth the previous recording. */
static int set_aside(struct writer *writer, const char *path, bool is_empty, struct error *err)
{
	char *old AUTO_FREE = xasprintf("%s.old", path);

	writer->oldest = open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (is_empty ? unlink(path) : rename(path, old))
		return fail_errno(err, errno, "cannot keep %s as %s", path, old);
	return 0;
}

/* A file is made anew, so that nobody else has it open. A link, such as /dev/stdout, stays. */
static bool is_written_in_place(const char *path)
{
	struct stat link, file;

	return !strcmp(path, "-") ||
	       (!lstat(path, &link) && !stat(path, &file) &&
		(!S_ISREG(file.st_mode) || (S_ISLNK(link.st_mode) && !file.st_size)));
}

static int check_file(const char *path, struct error *err)
{
	char *target AUTO_FREE = realpath(path, NULL);
	int code = target || errno == ENOENT ? try_creating(path) : errno;
	char *old AUTO_FREE = target ? xasprintf("%s.old", target) : NULL;
	struct stat status;

	if (code)
		return fail_errno(err, code, "cannot write to %s", path);
	if (old && !lstat(old, &status) && S_ISDIR(status.st_mode))
		return fail_errno(err, EISDIR, "cannot keep %s as %s", target, old);
	return 0;
}

static int make_file(struct writer *writer, struct error *err)
{
	char *target AUTO_FREE = realpath(writer->path, NULL);
	struct stat status;
	bool is_dangling = !target && !lstat(writer->path, &status);
	int failed;

	if (target && !stat(target, &status) && set_aside(writer, target, !status.st_size, err))
		return -1;
	failed = output_open(&writer->output, target ?: writer->path, is_dangling ? 0 : O_EXCL,
			     0600, err);
	writer->output.name = writer->path;
	return failed;
}

static int begin(struct writer *writer, struct error *err)
{
	writer->has_begun = true;
	if (writer->output.fd < 0 && make_file(writer, err)) {
		writer->failed = true;
		return -1;
	}
	return write_description(writer, err) < 0 ? -1 : 0;
}

static bool has_records(const struct writer *writer)
{
	return writer->encoder.columns[COLUMN_TIMES].len ||
	       writer->encoder.columns[COLUMN_CUTS].len;
}

static int write_records(struct writer *writer, struct error *err)
{
	const struct buf *columns = writer->encoder.columns;
	size_t nr_columns = NR_COLUMNS;
	int state;

	if (!writer->has_begun && begin(writer, err))
		return -1;
	if (encoder_size(&writer->encoder) > MAX_COLUMN_BYTES) {
		writer->failed = true;
		return fail(err, "an event is too large for a recording, whose limit is %d MiB",
			    MAX_CHUNK_BYTES >> 20);
	}
	while (nr_columns > COLUMN_CUTS && !columns[nr_columns - 1].len)
		nr_columns--;
	state = write_chunk(writer, CHUNK_RECORDS, columns, nr_columns, err);
	encoder_reset(&writer->encoder);
	return state;
}

static int write_notes(struct writer *writer, struct error *err)
{
	struct loss_notes *notes = &writer->notes;

	while (notes->nr_written < notes->count) {
		struct buf text AUTO(buf_free) = { 0 };

		buf_str(&text, notes->texts[notes->nr_written++]);
		if (write_chunk(writer, CHUNK_NOTES, &text, 1, err) < 0)
			return -1;
	}
	return 0;
}

static int write_late_names(struct writer *writer, struct error *err)
{
	struct late_names *late = writer->encoder.info->late_names;
	struct buf block AUTO(buf_free) = { 0 };
	struct late_name name;
	struct cursor queue;

	if (!late)
		return 0;
	queue = cursor_over(late->queue.data, late->queue.len);
	late->queue.len = 0;
	while (late_name_take(&queue, &name)) {
		late_name_put(&block, &name);
		if (queue.left && block.len < FULL_NAMES_BYTES)
			continue;
		if (write_chunk(writer, CHUNK_NAMES, &block, 1, err) < 0)
			return -1;
		block.len = 0;
	}
	return 0;
}

static int writer_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (record->kind == RECORD_NOTE) {
		loss_notes_add(&writer->notes, "%s", record->note);
		return SINK_OPEN;
	}
	if (record->kind == RECORD_EVENT && record_stack(record).depth > MAX_STACK_DEPTH)
		return fail(err, "a recording holds stacks of at most %d frames; give --max-stack",
			    MAX_STACK_DEPTH);
	if (!writer->has_begun && record->kind == RECORD_EVENT && begin(writer, err))
		return -1;
	if (!has_records(writer))
		writer->due_ns = monotonic_ns() + writer->delay_ns;
	encoder_add(&writer->encoder, record);
	window_widen(&writer->header.span, window_at(record->time_ns));
	file_totals_count(&writer->header.totals, record);
	return encoder_is_full(&writer->encoder) ? write_records(writer, err) : SINK_OPEN;
}

static int writer_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	writer->complete_ns = MAX(writer->complete_ns, complete_ns);
	if ((!writer->has_begun && begin(writer, err)) || write_notes(writer, err) ||
	    write_late_names(writer, err))
		return -1;
	if (has_records(writer) && monotonic_ns() >= writer->due_ns)
		return write_records(writer, err);
	return writer->output.reader_left ? SINK_DONE : SINK_OPEN;
}

static int finish(struct writer *writer, struct error *err)
{
	struct buf end AUTO(buf_free) = { 0 };

	if ((has_records(writer) && write_records(writer, err) < 0) || write_notes(writer, err) ||
	    write_late_names(writer, err))
		return -1;
	/* No other chunk can be read without the description, so there is a spare. */
	if (write_description(writer, err) < 0)
		return -1;
	buf_varint(&end, writer->complete_ns);
	return write_chunk(writer, CHUNK_END, &end, 1, err) < 0 ? -1 : 0;
}

static int writer_close(struct record_sink *sink, struct error *err)
{
	struct writer *writer = container_of(sink, struct writer, sink);
	int result = writer->failed || !writer->has_begun ? 0 : finish(writer, err);
	struct error later;

	if (output_close(&writer->output, result || writer->failed ? &later : err) &&
	    !writer->failed)
		result = -1;
	for (size_t i = 0; i < NR_DESCRIPTION_BLOCKS; i++)
		buf_free(&writer->description[i]);
	close_fd(&writer->oldest);
	encoder_free(&writer->encoder);
	loss_notes_free(&writer->notes);
	free(writer);
	return result;
}

static int start(struct writer *writer, const char *path, struct error *err)
{
	bool is_in_place = is_written_in_place(path);

	if (description_encode(writer->encoder.info, writer->description, err) ||
	    (is_in_place ? output_open(&writer->output, path, 0, 0600, err)
			 : check_file(path, err)))
		return -1;
	if (isatty(writer->output.fd))
		return fail_usage(err, "a recording is not text; give -w a file or a pipe");
	writer->delay_ns = writer->output.may_stall ? PIPE_DELAY_NS : FILE_DELAY_NS;
	for (size_t i = 0; i < NR_DESCRIPTION_BLOCKS; i++)
		writer->header.recording_id ^=
			checksum(writer->description[i].data, writer->description[i].len);
	writer->header.version = description_version(writer->encoder.info);
	clear_header(&writer->header);
	return writer->output.may_stall ? begin(writer, err) : 0;
}

struct record_sink *recording_create(const char *path, const struct stream_info *info,
				     struct error *err)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = (struct record_sink){ writer_write, writer_flush, writer_close };
	writer->path = path;
	writer->output.fd = writer->oldest = -1;
	writer->encoder.info = info;
	if (start(writer, path, err)) {
		writer->failed = true;
		writer_close(&writer->sink, err);
		return NULL;
	}
	if (info->late_names)
		info->late_names->are_wanted = true;
	return &writer->sink;
}
