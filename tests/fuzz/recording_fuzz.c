// SPDX-License-Identifier: MIT
/*
 * Each input is read twice: as a file, and, since no mutation gets past a checksum, as two blocks
 * that are the payloads of a description and of a chunk of records.
 */
#include "recording/decoder.h"
#include "recording/description.h"
#include "recording/encoder.h"
#include "recording/reader.h"
#include "tests/unit/replayed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct naming verbatim = { .inlines = true, .no_demangle = true };

static void read_as_file(const uint8_t *data, size_t size)
{
	struct input input AUTO(input_close);
	const struct record *record;
	struct file_reader *reader;
	struct error err;

	open_bytes(&input, data, size, size % 2);
	reader = is_recording(&input) ? recording_open(&input, &verbatim, &err) : NULL;
	if (!reader)
		return;
	while (reader->source.next(&reader->source, &record, &err) > 0)
		;
	reader->source.close(&reader->source);
}

/* Describes each record in `text`, and hands it to `encoder` unless that is NULL. */
static void decode(const struct stream_info *info, struct cursor payload, struct buf *text,
		   struct encoder *encoder)
{
	struct decoder *decoder = decoder_new(info, &verbatim, NULL);
	const struct record *record;

	decoder_start(decoder, payload);
	while (text->len < 1 << 20 && decoder_next(decoder, &record) > 0) {
		dump_record(text, info, record);
		if (encoder)
			encoder_add(encoder, record);
	}
	decoder_free(decoder);
}

/* Whatever decodes must come out the same once it has been converted. */
static void read_as_payloads(struct cursor in)
{
	struct description description AUTO(description_free) = { 0 };
	struct encoder encoder AUTO(encoder_free) = { .info = &description.info };
	struct buf first AUTO(buf_free) = { 0 }, second AUTO(buf_free) = { 0 };
	struct buf payload AUTO(buf_free) = { 0 };
	struct cursor described = take_block(&in);

	buf_add(&description.payload, described.at, described.left);
	if (!description_decode(&description))
		return;
	dump_info(&first, &description.info);
	dump_info(&second, &description.info);
	decode(&description.info, in, &first, &encoder);
	for (size_t i = 0; i < NR_COLUMNS; i++)
		put_block(&payload, encoder.columns[i].data, encoder.columns[i].len);
	decode(&description.info, cursor_over(payload.data, payload.len), &second, NULL);
	if (strcmp(buf_string(&first), buf_string(&second)) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_file(data, size);
	read_as_payloads(cursor_over(data, size));
	return 0;
}
