// SPDX-License-Identifier: MIT
#include "script/script.h"

#include "base/mem.h"
#include "script/destinations.h"
#include "script/formats.h"

struct script {
	struct record_sink sink;
	struct layout layout;
	struct destinations *destinations;
};

static bool is_shown(const struct layout *layout, const struct record *notice)
{
	const struct style *style = layout->style;

	if (is_gap(notice, layout->parts))
		return !layout->info->table;
	if (notice->is_hidden || notice->kind == RECORD_CUT || notice->kind == RECORD_NOTE)
		return false;
	return notice->kind == RECORD_LOST || notice->page || style->show_tasks;
}

static int script_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct script *script = container_of(sink, struct script, sink);
	struct line line = { .record = record, .fields = script->layout.fields };

	if (record->kind == RECORD_EVENT) {
		line.event = &script->layout.events[record->event->index];
		line.fields = line.event->fields;
	} else if (!is_shown(&script->layout, record)) {
		return SINK_OPEN;
	}
	return destinations_print(script->destinations, &line, err);
}

static int script_flush(struct record_sink *sink, uint64_t complete_ns UNUSED, struct error *err)
{
	return destinations_flush(container_of(sink, struct script, sink)->destinations, err);
}

static int script_close(struct record_sink *sink, struct error *err)
{
	struct script *script AUTO_FREE = container_of(sink, struct script, sink);
	int result = destinations_close(script->destinations, err);

	layout_free(&script->layout);
	return result;
}

struct record_sink *script_open(const struct script_options *options,
				const struct stream_info *info, struct error *err)
{
	const struct format_spec *format = &formats[options->style.format];
	struct script *script = xcalloc(1, sizeof(*script));

	if (!layout_init(&script->layout, info, &options->style, err)) {
		if (format->adapt)
			format->adapt(&script->layout);
		script->destinations = destinations_open(&script->layout, options->output,
							 options->per_event, err);
	}
	if (!script->destinations) {
		layout_free(&script->layout);
		free(script);
		return NULL;
	}
	script->sink = (struct record_sink){ script_write, script_flush, script_close };
	return &script->sink;
}
