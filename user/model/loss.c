// SPDX-License-Identifier: MIT
#include "model/loss.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/buf.h"
#include "base/mem.h"

void loss_tally_report(const struct loss_tally *tally)
{
	if (tally->lost)
		note("lost %" PRIu64 " of %" PRIu64 " events", tally->lost,
		     tally->lost + tally->delivered);
}

void loss_notes_add(struct loss_notes *notes, const char *format, ...)
{
	struct buf text AUTO(buf_free) = { 0 };
	va_list args;

	if (notes->count == MAX_LOSS_NOTES)
		return;
	va_start(args, format);
	if (notes->count == MAX_LOSS_NOTES - 1)
		buf_str(&text, "there were more notes of loss than can be kept");
	else
		buf_vprintf(&text, format, args);
	va_end(args);
	*ARRAY_PUSH(notes->texts, notes->count) =
		xstrndup(buf_string(&text), MAX_LOSS_NOTE_SIZE - 1);
}

void loss_notes_show(struct loss_notes *notes)
{
	while (notes->nr_shown < notes->count)
		note("%s", notes->texts[notes->nr_shown++]);
}

int loss_notes_write(struct loss_notes *notes, struct record_sink *sink, struct error *err)
{
	while (notes->nr_written < notes->count) {
		struct record record = { RECORD_NOTE, .note = notes->texts[notes->nr_written++] };

		if (sink->write(sink, &record, err) < 0)
			return -1;
	}
	return 0;
}

void loss_notes_free(struct loss_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->texts[i]);
	free(notes->texts);
}
