// SPDX-License-Identifier: MIT
#include "parse/spec/event_format.h"

#include "base/mem.h"
#include "model/event_description.h"
#include "parse/spec/event_args.h"
#include "parse/spec/event_release.h"
#include "parse/trace/tracepoint.h"

static int apply_to_tracepoint(struct stream_event *event, struct error *err)
{
	struct event parsed = { EVENT_TRACEPOINT,
				.tracepoint = tracepoint_parse(event->format, err) };
	struct stream_event described;

	if (!parsed.tracepoint)
		return -1;
	described = event_describe(&parsed);
	event_description_free(event);
	event->fields = described.fields;
	event->nr_fields = described.nr_fields;
	event->tracepoint = described.tracepoint;
	return 0;
}

void syscall_apply_format(struct stream_event *event)
{
	struct event parsed AUTO(event_release) = {
		.kind = EVENT_TRACEPOINT,
		.syscall_side = SYSCALL_ENTER,
		.format = xstrdup(event->format),
		.tracepoint = tracepoint_parse(event->format, &(struct error){ 0 }),
	};
	struct stream_field *fields = (struct stream_field *)event->fields;

	if (!parsed.tracepoint)
		return;
	event_set_syscall_args(&parsed);

	struct stream_event described AUTO(event_description_free) = event_describe(&parsed);

	for (size_t i = 0; i < MIN(event->nr_fields, described.nr_fields); i++) {
		fields[i].width = fields[i].width ?: described.fields[i].width;
		if (strcmp(fields[i].name, described.fields[i].name) != 0)
			continue;
		fields[i].is_pointer = described.fields[i].is_pointer;
		if (fields[i].look != LOOK_WORDS)
			fields[i].look = described.fields[i].look;
		if (fields[i].type == VALUE_ANY)
			fields[i].type = described.fields[i].type;
	}
}

int event_apply_format(struct stream_event *event, struct error *err)
{
	if (event->kind == STREAM_SYSCALL_ENTER && event->format)
		syscall_apply_format(event);
	return event->kind == STREAM_TRACEPOINT ? apply_to_tracepoint(event, err) : 0;
}

void event_format_free(struct stream_event *event)
{
	event_description_free(event);
	tracepoint_free(event->tracepoint);
}
