// SPDX-License-Identifier: MIT
/* The path of a record: pairing into spans, selection, times and counters, then a printer. */
#include "script/script.h"

#include "base/mem.h"
#include "script/destinations.h"
#include "script/history.h"
#include "script/spans.h"

struct script {
	struct record_sink sink;
	const struct script_options *options;
	struct layout layout;
	struct spans *spans; /* or NULL */
	struct history history;
	struct destinations *destinations;
	uint64_t printed;
};

static bool is_wanted(const struct script *script, const struct line *line)
{
	const struct script_options *options = script->options;

	if (!line->event)
		return line->record->kind == RECORD_LOST ||
		       (options->style.show_tasks && line->record->kind != RECORD_CUT);
	if (line->span)
		return !options->spans.slower_ns ||
		       line->span->duration_ns > options->spans.slower_ns;
	if (!script->spans)
		return true;
	/* Sums over spans have no place for other events. */
	return !line->event->begins_span && !line->event->ends_span && !options->spans.histogram &&
	       options->style.format != FORMAT_FOLDED;
}

static int script_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct script *script = container_of(sink, struct script, sink);
	const struct selection *selection = &script->options->selection;
	struct line line = { .record = record, .fields = script->layout.fields };
	int state;

	if (record->kind == RECORD_EVENT) {
		line.event = &script->layout.events[record->event->index];
		line.fields = line.event->fields;
	} else if (record->kind == RECORD_NOTE) {
		return SINK_OPEN;
	} else {
		history_note_task(&script->history, record);
	}
	/* Pairing comes first: with an end and a begin left out, two spans would pass for one. */
	if (script->spans)
		line.span = spans_see(script->spans, record);
	if (!is_wanted(script, &line) || !selection_accepts(selection, record))
		return SINK_OPEN;
	history_complete(&script->history, &line);
	state = destinations_print(script->destinations, &line, err);
	if (state == SINK_OPEN && line.event && ++script->printed == selection->max_events)
		return SINK_DONE;
	return state;
}

static int script_flush(struct record_sink *sink, struct error *err)
{
	return destinations_flush(container_of(sink, struct script, sink)->destinations, err);
}

static int script_close(struct record_sink *sink, struct error *err)
{
	struct script *script AUTO_FREE = container_of(sink, struct script, sink);
	int result = destinations_close(script->destinations, err);

	if (script->spans)
		spans_close(script->spans);
	history_close(&script->history);
	layout_free(&script->layout);
	return result;
}

struct record_sink *script_open(const struct script_options *options,
				const struct stream_info *info, struct error *err)
{
	struct script *script = xcalloc(1, sizeof(*script));

	if (!layout_init(&script->layout, info, &options->style, &options->spans, err))
		script->destinations = destinations_open(&script->layout, options->output,
							 options->per_event, err);
	if (!script->destinations) {
		layout_free(&script->layout);
		free(script);
		return NULL;
	}
	script->sink = (struct record_sink){ script_write, script_flush, script_close };
	script->options = options;
	script->spans = options->spans.begin ? spans_new(&script->layout) : NULL;
	history_init(&script->history, &script->layout);
	return &script->sink;
}
