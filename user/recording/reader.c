// SPDX-License-Identifier: MIT
#include "recording/reader.h"

#include <inttypes.h>

#include "base/mem.h"
#include "model/late_names.h"
#include "recording/chunk.h"
#include "recording/decoder.h"
#include "recording/description.h"
#include "symbols/demangle.h"

#define SEARCHED_BYTES (2 << 20)
#define MAX_LATE_NAMES_BYTES (512 << 20)

struct reader {
	struct file_reader file;
	struct input *input;
	struct naming naming;
	struct description description;
	struct decoder *decoder;
	struct kernel_names kernel_names;
	struct buf payload;
	struct loss_notes notes;
	struct redeemer redeemer;
	struct ticket_table
		tickets; /* of a file, whose late names are all read at the first need */
	bool has_sought_names;
	struct late_names late_names; /* of a pipe, which are passed on as they come */
	struct record cut;
	bool is_cut_due; /* damage lies between the last record and the next */

	uint16_t version;
	uint32_t recording_id;
	uint32_t next_sequence;
	uint64_t chunk_start; /* of the last one that was accepted */
	uint64_t chunk_end;
	uint64_t last_ns; /* the latest time of an accepted chunk */
	uint64_t searched_until;
	bool ended;
};

struct chunk {
	struct chunk_header header;
	uint64_t offset;
	const void *stored; /* lasts until the input is next read */
};

bool is_recording(struct input *input)
{
	struct cursor bytes = input_peek(input, CHUNK_MARK_SIZE);

	if (bytes.left && !memcmp(bytes.at, CHUNK_MARK, MIN(bytes.left, CHUNK_MARK_SIZE)))
		return true;
	bytes = input_peek(input, SEARCHED_BYTES);
	return memmem(bytes.at, bytes.left, CHUNK_MARK, CHUNK_MARK_SIZE);
}

/* Moves on by at least a byte, to where a chunk may start. */
static void skip_to_mark(struct input *input, struct cursor bytes)
{
	const uint8_t *mark = memmem(bytes.at + 1, bytes.left - 1, CHUNK_MARK, CHUNK_MARK_SIZE);

	input_consume(input, mark ? (size_t)(mark - bytes.at) : bytes.left - CHUNK_MARK_SIZE);
}

/*
 * Bytes may have been dropped from a payload that is bad, so the search goes on inside it. But it
 * does so only once for any byte, or nested headers could make it quadratic.
 */
static void skip_bad_chunk(struct reader *reader, size_t size)
{
	struct input *input = reader->input;

	if (input->offset < reader->searched_until) {
		input_consume(input, size);
		return;
	}
	reader->searched_until = input->offset + size;
	input_consume(input, CHUNK_HEADER_SIZE);
}

/* Finds the next chunk that is intact. */
static bool find_chunk(struct reader *reader, struct chunk *chunk)
{
	struct input *input = reader->input;
	struct cursor bytes;

	while ((bytes = input_peek(input, CHUNK_HEADER_SIZE)).left >= CHUNK_HEADER_SIZE) {
		size_t size;

		if (!chunk_parse_header(bytes, &chunk->header)) {
			skip_to_mark(input, bytes);
			continue;
		}
		chunk->offset = input->offset;
		size = CHUNK_HEADER_SIZE + chunk->header.stored_size;
		bytes = input_peek(input, size);
		chunk->stored = bytes.at + CHUNK_HEADER_SIZE;
		if (bytes.left < size) {
			input_consume(input, CHUNK_HEADER_SIZE);
		} else if (!chunk_is_intact(&chunk->header, chunk->stored)) {
			skip_bad_chunk(reader, size);
		} else {
			input_consume(input, size);
			return true;
		}
	}
	input_consume(input, bytes.left);
	return false;
}

/* Notes that the records between the last accepted chunk and `next`, or NULL, cannot be had. */
static void note_gap(struct reader *reader, const char *what, const struct chunk *next)
{
	uint64_t end = next ? next->offset : reader->input->offset;
	struct buf text AUTO(buf_free) = { 0 };

	if (end > reader->chunk_end)
		buf_printf(&text, "%s from byte %" PRIu64 " to byte %" PRIu64, what,
			   reader->chunk_end, end);
	else
		buf_printf(&text, "%s at byte %" PRIu64, what, end);
	buf_str(&text, "; events may be missing");
	if (reader->last_ns)
		buf_printf(&text, " after " TIME_FORMAT, TIME_PARTS(reader->last_ns));
	if (next && !window_is_empty(next->header.span))
		buf_printf(&text, "%s before " TIME_FORMAT, reader->last_ns ? " and" : "",
			   TIME_PARTS(next->header.span.first_ns));
	input_damage(reader->input, "%s", buf_string(&text));
}

static bool belongs(const struct reader *reader, const struct chunk_header *header)
{
	return header->version == reader->version && header->recording_id == reader->recording_id &&
	       header->sequence >= reader->next_sequence;
}

static void accept_chunk(struct reader *reader, const struct chunk *chunk)
{
	if (chunk->offset != reader->chunk_end || chunk->header.sequence != reader->next_sequence) {
		note_gap(reader, "damaged", chunk);
		reader->is_cut_due = reader->last_ns != 0;
	}
	reader->next_sequence = chunk->header.sequence + 1;
	reader->chunk_start = chunk->offset;
	reader->chunk_end = reader->input->offset;
	reader->last_ns = MAX(reader->last_ns, chunk->header.span.last_ns);
}

static void note_malformed(struct reader *reader)
{
	input_damage(reader->input,
		     "the chunk at byte %" PRIu64 " is malformed; events in it are missing",
		     reader->chunk_start);
	reader->is_cut_due = true;
}

static void take_notes(struct reader *reader, const struct chunk *chunk)
{
	struct buf payload AUTO(buf_free) = { 0 };
	struct cursor in = { .failed = true };

	if (chunk->header.inflated_size <= MAX_NOTES_CHUNK_BYTES &&
	    chunk_inflate(&chunk->header, chunk->stored, &payload))
		in = cursor_over(payload.data, payload.len);
	while (in.left) {
		struct cursor text = take_block(&in);

		if (text.left)
			loss_notes_add(&reader->notes, "%.*s", (int)text.left,
				       (const char *)text.at);
	}
	if (in.failed)
		input_damage(reader->input, "the notes of loss at byte %" PRIu64 " are malformed",
			     reader->chunk_start);
}

static void keep_name(struct reader *reader, struct late_name name)
{
	char *demangled AUTO_FREE = reader->naming.no_demangle ? NULL : demangle(name.sym);

	name.sym = demangled ?: name.sym;
	if (reader->input->is_file)
		ticket_table_add(&reader->tickets, &name);
	else
		late_name_put(&reader->late_names.queue, &name);
}

static void take_names(struct reader *reader, const struct chunk *chunk)
{
	struct buf payload AUTO(buf_free) = { 0 };
	struct cursor in, names;
	struct late_name name;

	if (!chunk_inflate(&chunk->header, chunk->stored, &payload))
		return;
	in = cursor_over(payload.data, payload.len);
	names = take_block(&in);
	while (reader->tickets.bytes + reader->late_names.queue.len < MAX_LATE_NAMES_BYTES &&
	       late_name_take(&names, &name))
		keep_name(reader, name);
}

static void seek_names(struct reader *reader)
{
	uint64_t offset = reader->input->offset, searched_until = reader->searched_until;
	struct chunk chunk;

	input_seek(reader->input, 0);
	reader->searched_until = 0;
	while (reader->tickets.bytes < MAX_LATE_NAMES_BYTES && find_chunk(reader, &chunk))
		if (chunk.header.type == CHUNK_NAMES && chunk.header.version == reader->version &&
		    chunk.header.recording_id == reader->recording_id)
			take_names(reader, &chunk);
	input_seek(reader->input, offset);
	reader->searched_until = searched_until;
}

static void redeem(struct redeemer *redeemer, struct frame *frame)
{
	struct reader *reader = container_of(redeemer, struct reader, redeemer);

	if (reader->late_names.are_wanted)
		return;
	if (reader->input->is_file && !reader->has_sought_names)
		seek_names(reader);
	reader->has_sought_names = true;
	ticket_table_redeem(&reader->tickets, frame);
}

static void take_end(struct reader *reader, const struct chunk *chunk)
{
	struct buf payload AUTO(buf_free) = { 0 };
	struct cursor in;

	if (!chunk_inflate(&chunk->header, chunk->stored, &payload) || !payload.len)
		return;
	in = cursor_over(payload.data, payload.len);
	in = take_block(&in);
	reader->file.end_ns = cursor_varint(&in);
}

static void end_reading(struct reader *reader, bool complete)
{
	reader->ended = true;
	if (!complete)
		note_gap(reader, "cut short, damaged or still being written", NULL);
	else if (input_peek(reader->input, 1).left)
		input_damage(reader->input,
			     "the recording ends at byte %" PRIu64 ", and what follows was not "
			     "read; to join recordings, give each its own -i",
			     reader->chunk_end);
}

static bool start_records(struct reader *reader, const struct chunk *chunk)
{
	if (!windows_overlap(chunk->header.span, reader->file.window)) {
		file_totals_add(&reader->file.skipped, &chunk->header.totals);
		return false;
	}
	if (!chunk_inflate(&chunk->header, chunk->stored, &reader->payload)) {
		note_malformed(reader);
		return false;
	}
	decoder_start(reader->decoder, cursor_over(reader->payload.data, reader->payload.len));
	reader->cut.time_ns = chunk->header.span.first_ns;
	return true;
}

/* Returns whether the decoder has been given records. */
static bool load_chunk(struct reader *reader)
{
	struct chunk chunk;

	do {
		if (!find_chunk(reader, &chunk)) {
			end_reading(reader, false);
			return false;
		}
	} while (!belongs(reader, &chunk.header));
	accept_chunk(reader, &chunk);
	if (chunk.header.type == CHUNK_END) {
		take_end(reader, &chunk);
		end_reading(reader, true);
	}
	if (chunk.header.type == CHUNK_NOTES)
		take_notes(reader, &chunk);
	if (chunk.header.type == CHUNK_NAMES && reader->late_names.are_wanted)
		take_names(reader, &chunk);
	return chunk.header.type == CHUNK_RECORDS && start_records(reader, &chunk);
}

static int reader_next(struct record_source *source, const struct record **record,
		       struct error *err UNUSED)
{
	struct reader *reader = container_of(source, struct reader, file.source);

	for (;;) {
		int got = decoder_next(reader->decoder, record);

		if (got > 0)
			return 1;
		if (got < 0)
			note_malformed(reader);
		if (reader->ended)
			return 0;
		if (load_chunk(reader) && reader->is_cut_due) {
			reader->is_cut_due = false;
			*record = &reader->cut;
			return 1;
		}
	}
}

static void reader_report(const struct file_reader *file, struct loss_notes *notes)
{
	const struct reader *reader = container_of(file, struct reader, file);

	for (size_t i = 0; i < reader->notes.count; i++)
		loss_notes_add(notes, "%s", reader->notes.texts[i]);
}

static void reader_close(struct record_source *source)
{
	struct reader *reader = container_of(source, struct reader, file.source);

	decoder_free(reader->decoder);
	description_free(&reader->description);
	buf_free(&reader->payload);
	loss_notes_free(&reader->notes);
	ticket_table_free(&reader->tickets);
	buf_free(&reader->late_names.queue);
	free(reader);
}

static int find_description(struct reader *reader, struct chunk *chunk, struct error *err)
{
	const struct input *input = reader->input;

	while (find_chunk(reader, chunk)) {
		if (!chunk_version_is_known(&chunk->header))
			return fail(err,
				    "%s is a recording of version %u, and this release reads "
				    "up to version %d; use a newer btscript",
				    input->name, chunk->header.version, LATEST_VERSION);
		if (chunk->header.type == CHUNK_DESCRIPTION)
			return 0;
		if (!input->is_file)
			return fail(err,
				    "%s is damaged before byte %" PRIu64 ", where its events "
				    "are described; read it as a file, not through a pipe",
				    input->name, chunk->offset);
	}
	return fail(err,
		    "%s is cut short or damaged from byte 0, and no description of its "
		    "events is left",
		    input->name);
}

static int read_description(struct reader *reader, struct error *err)
{
	struct input *input = reader->input;
	struct chunk chunk;

	if (find_description(reader, &chunk, err))
		return -1;
	if (!chunk_inflate(&chunk.header, chunk.stored, &reader->description.payload) ||
	    !description_decode(&reader->description))
		return fail(err,
			    "%s: the description of events at byte %" PRIu64 " is malformed, "
			    "or past the limits of the format",
			    input->name, chunk.offset);
	reader->version = chunk.header.version;
	reader->file.format =
		reader->version == FIRST_VERSION ? "recording, version 1" : "recording, version 2";
	reader->recording_id = chunk.header.recording_id;
	if (chunk.offset && input->is_file) {
		/* This is the spare, and the records lie before it. */
		input_seek(input, 0);
		reader->searched_until = 0;
	} else {
		accept_chunk(reader, &chunk);
	}
	return 0;
}

struct file_reader *recording_open(struct input *input, const struct naming *naming,
				   struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->file = (struct file_reader){
		.source = { &reader->description.info, reader_next, reader_close },
		.window = ALL_TIME,
		.skipped = NO_TOTALS,
		.report = reader_report,
	};
	reader->input = input;
	reader->naming = *naming;
	if (read_description(reader, err)) {
		reader_close(&reader->file.source);
		return NULL;
	}
	reader->cut = (struct record){ .kind = RECORD_CUT, .host = reader->description.info.hosts };
	reader->redeemer.redeem = redeem;
	reader->decoder =
		decoder_new(&reader->description.info, &reader->naming, &reader->redeemer);
	reader->late_names.nr_open_tickets = 1; /* for all that a pipe tells */
	reader->description.info.late_names = input->is_file ? NULL : &reader->late_names;
	reader->kernel_names = decoder_kernel_names(reader->decoder);
	reader->description.info.kernel_names = &reader->kernel_names;
	return &reader->file;
}
