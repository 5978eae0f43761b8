// SPDX-License-Identifier: MIT
#include "stages/flight/triggers.h"

#include "base/mem.h"
#include "base/signals.h"
#include "model/wait.h"
#include "parse/spec/filter_parse.h"
#include "stages/event_names.h"

struct triggers {
	struct stage stage;
	const struct selection *selection;
	struct windows windows;
	size_t nr_events;
	bool *is_trigger;	 /* by event */
	struct filter **filters; /* beside that; each may be NULL */
};

/* In a replay, the signal is for wherever the stream has got to. */
static void take_signal(struct triggers *triggers, uint64_t stream_ns)
{
	uint64_t time_ns = signal_take_request();

	if (!time_ns)
		return;
	time_ns = triggers->windows.options->is_live ? time_ns : stream_ns;
	windows_add(&triggers->windows, time_ns, time_ns);
}

static bool is_trigger(const struct triggers *triggers, const struct record *record)
{
	size_t index = record->event->index;

	return triggers->is_trigger[index] &&
	       (!triggers->filters[index] || filter_accepts(triggers->filters[index], record)) &&
	       selection_matches(triggers->selection, record);
}

static int triggers_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct triggers *triggers = container_of(sink, struct triggers, stage.sink);

	if (record->kind == RECORD_EVENT) {
		take_signal(triggers, record->time_ns);
		if (is_trigger(triggers, record))
			windows_add(&triggers->windows, record->time_ns, record->time_ns);
	}
	return stage_pass(&triggers->stage, record, err);
}

static int triggers_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	take_signal(container_of(sink, struct triggers, stage.sink), complete_ns);
	return stage_flush(sink, complete_ns, err);
}

static int triggers_close(struct record_sink *sink, struct error *err)
{
	struct triggers *triggers AUTO_FREE = container_of(sink, struct triggers, stage.sink);
	int result = stage_close_next(&triggers->stage, err);

	for (size_t i = 0; i < triggers->nr_events; i++)
		filter_free(triggers->filters[i]);
	free(triggers->filters);
	free(triggers->is_trigger);
	windows_free(&triggers->windows);
	return result;
}

static int bind(struct triggers *triggers, const struct stream_info *info,
		const struct flight_options *options, struct error *err)
{
	triggers->is_trigger = events_of_flag(info, options->trigger, PART_FOR_TRIGGER, err);
	if (!triggers->is_trigger)
		return error_prepend(err, "--trigger: ");
	for (size_t i = 0; options->filter && i < info->nr_events; i++) {
		const struct field_scope scope = { &info->events[i], FILTER_FIELDS };

		if (!triggers->is_trigger[i])
			continue;
		triggers->filters[i] = filter_parse(options->filter, &scope, err);
		if (!triggers->filters[i])
			return error_prepend(err, "--filter for %s: ", scope.event->name);
	}
	return 0;
}

struct windows *triggers_append(struct chain *chain, const struct flight_options *options,
				const struct selection *selection, struct error *err)
{
	const struct stream_info *info = chain->info;
	struct triggers *triggers = xcalloc(1, sizeof(*triggers));

	*triggers = (struct triggers){
		.stage.sink = { triggers_write, triggers_flush, triggers_close },
		.selection = selection,
		.windows.options = options,
		.nr_events = info->nr_events,
		.is_trigger = options->trigger ? NULL : xcalloc(info->nr_events, sizeof(bool)),
		.filters = xcalloc(info->nr_events, sizeof(*triggers->filters)),
	};
	chain_append(chain, &triggers->stage, info);
	return options->trigger && bind(triggers, info, options, err) ? NULL : &triggers->windows;
}

struct slow_triggers {
	struct stage stage;
	struct windows *windows;
	bool spares_waits; /* beside spans, --slower is for those */
};

/*
 * A span that began earlier and is still open is slower yet. Its window must start now, since what
 * is passed over cannot be passed on later.
 */
static int slow_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct slow_triggers *slow = container_of(sink, struct slow_triggers, stage.sink);

	if (record->kind == RECORD_EVENT && record->event->parts & PART_DURATION &&
	    !(slow->spares_waits && event_is_wait(record->event)) &&
	    record->duration_ns > slow->windows->options->slower_ns) {
		uint64_t began_ns = record->time_ns - MIN(record->time_ns, record->duration_ns);

		windows_add(slow->windows, MIN(began_ns, record->open_since_ns ?: began_ns),
			    record->time_ns);
	}
	return stage_pass(&slow->stage, record, err);
}

static int slow_close(struct record_sink *sink, struct error *err)
{
	struct slow_triggers *slow AUTO_FREE = container_of(sink, struct slow_triggers, stage.sink);

	return stage_close_next(&slow->stage, err);
}

void slow_triggers_append(struct chain *chain, struct windows *windows)
{
	struct slow_triggers *slow;

	if (!windows->options->slower_ns)
		return;
	slow = xcalloc(1, sizeof(*slow));
	*slow = (struct slow_triggers){ { { slow_write, stage_flush, slow_close } },
					windows,
					stream_parts(chain->info) & PART_TITLE };
	chain_append(chain, &slow->stage, chain->info);
}
