// SPDX-License-Identifier: MIT
/* Takes the input for the frames, strings and tables of lines that BPF has copied from a Python. */
#include <stdlib.h>

#include "symbols/python.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sound(const char *text)
{
	return !text || (*text && strlen(text) <= MAX_INTERPRETED_TEXT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct interpreted_frame frames[MAX_INTERPRETED_FRAMES];
	size_t count = python_interpreter.decode(cursor_over(data, size), frames);

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = &frames[i].frame;

		/* Without a name, an offset would be taken for a ticket. */
		if (!is_sound(frame->sym) || !is_sound(frame->dso) ||
		    (!frame->sym && frame->offset) ||
		    (frame->srcline && strtol(strrchr(frame->srcline, ':') + 1, NULL, 10) < 1))
			abort();
	}
	return 0;
}
