// SPDX-License-Identifier: MIT
#include "symbols/weave.h"

#include "base/mem.h"
#include "symbols/interpreter.h"

void weave_begin(struct weave *weave, const struct raw_stack *stack)
{
	const struct raw_frames *raw = &stack->interpreted;

	*weave = (struct weave){ .frames = weave->frames,
				 .language = raw->language,
				 .is_at_probe = stack->from_probe && !stack->kernel_depth };
	if (!raw->language)
		return;
	if (!weave->frames)
		weave->frames = xcalloc(MAX_INTERPRETED_FRAMES, sizeof(*weave->frames));
	weave->count = interpreters[raw->language]->decode(cursor_over(raw->bytes, raw->size),
							   weave->frames);
}

void weave_free(struct weave *weave)
{
	free(weave->frames);
}

bool weave_replaces(struct weave *weave, struct hosted hosted)
{
	bool is_probed = weave->is_at_probe;

	weave->is_at_probe = false;
	if (is_probed || !weave->count || hosted.language != weave->language)
		return false;
	/* BPF has taken it for another version, so what it has read may be anything. */
	if (!hosted.is_readable)
		weave->count = 0;
	weave->has_met_interpreter = true;
	return hosted.is_readable;
}

const struct frame *weave_next(struct weave *weave, uint64_t sp)
{
	const struct interpreted_frame *next;

	if (weave->next >= weave->count)
		return NULL;
	next = &weave->frames[weave->next];
	if (sp != WEAVE_ALL && (next->host ? next->host >= sp : !weave->has_met_interpreter))
		return NULL;
	weave->next++;
	weave->has_ended = !next->host && weave->next == weave->count;
	return &next->frame;
}
