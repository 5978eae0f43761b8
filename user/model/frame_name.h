/* SPDX-License-Identifier: MIT */
/* What a frame is called where there is room for only a name. */
#pragma once

#include "model/record.h"

/* Appends it with no escapes. Code without a name is called after its file. */
static inline void frame_add_name(const struct frame *frame, struct buf *out)
{
	const char *file = frame->dso ? basename(frame->dso) : "unknown";

	if (frame->sym || *file == '[')
		buf_str(out, frame->sym ?: file);
	else
		buf_printf(out, "[%s]", file);
}
