// SPDX-License-Identifier: MIT
#include "cmd/btscript_chain.h"

#include "cmd/shortcut_choice.h"
#include "recording/writer.h"
#include "script/formats.h"
#include "script/table_export.h"
#include "stages/flight/flight.h"
#include "stages/flight/tee.h"
#include "stages/flight/triggers.h"
#include "stages/spans/activities.h"
#include "stages/tables/labels.h"
#include "stages/tables/name_wait.h"
#include "stages/tables/weights.h"
#include "stages/unmatched.h"
#include "stages/with.h"

void chain_options_fit(struct chain_options *options)
{
	const struct style *style = &options->script.style;
	const struct table_options *table = &options->table;
	bool is_profile = format_can(style, SHOWS_WEIGHTS);
	unsigned int asked = fields_asked(&style->fields) | table_fields_asked(table);

	options->spans.as_printed = style->format == FORMAT_TEXT && !table->is_wanted;
	options->spans.for_why = options->why.is_wanted;
	options->why.slower_ns = options->recording ? UINT64_MAX : options->selection.slower_ns;
	if (options->selection.times.count)
		options->spans.last_ns = time_ranges_hull(&options->selection.times).last;
	options->selection.only_durations =
		options->spans.has_spans &&
		(table->is_bare_histogram || (is_profile && !table->value));
	options->deltas.has_times =
		style->time_mode != TIME_ABSOLUTE || asked & (FIELD(RELTIME) | FIELD(DELTATIME));
}

static bool names_at_end(const struct chain_options *options)
{
	const struct table_options *table = &options->table;
	bool has_frames = table_fields_asked(table) & PLACE_FIELDS ||
			  (table->is_wanted && options->why.is_wanted);

	return format_can(&options->script.style, SHOWS_WEIGHTS) ||
	       (has_frames && !table->interval_ms);
}

/* Pairing comes first: with an end and a begin left out, two spans would pass for one. */
static int append_spans(struct chain *chain, const struct chain_options *options, struct error *err)
{
	if (options->spans.has_spans)
		activities_append(chain);
	if (with_append(chain, err) || pairing_append(chain, &options->spans, err))
		return -1;
	explain_append(chain, &options->why);
	return selection_append(chain, &options->selection, false, err);
}

/* `windows` is NULL without the flight recorder. */
static int append_flight(struct chain *chain, const struct chain_options *options,
			 struct windows *windows, struct error *err)
{
	if (!windows)
		return 0;
	if (!options->recording)
		slow_triggers_append(chain, windows);
	flight_append(chain, windows);
	return selection_append(chain, &options->last_lines, options->recording, err);
}

/* A recording takes begins and ends as they are, so slow spans are found on the side. */
static int append_side_pairing(struct chain *chain, const struct chain_options *options,
			       struct windows *windows, struct error *err)
{
	struct chain side;
	int result;

	chain_start(&side, chain->info);
	result = append_spans(&side, options, err);
	slow_triggers_append(&side, windows);
	tee_append(chain, &side);
	return result;
}

static struct record_sink *open_printing(struct chain *chain, const struct chain_options *options,
					 struct windows *windows, struct error *err)
{
	const struct table_options *table = &options->table;

	if (append_spans(chain, options, err) || append_flight(chain, options, windows, err) ||
	    deltas_append(chain, &options->deltas, err))
		return NULL;
	if (names_at_end(options))
		name_wait_append(chain);
	if (weights_append(chain, table->is_wanted ? NULL : table->value, err) ||
	    (format_can(&options->script.style, SHOWS_LABELS) &&
	     labels_append(chain, table, err)) ||
	    tabulate_append(chain, table, &options->grid, err) ||
	    table_export_append(chain, &options->prometheus, err))
		return NULL;
	return script_open(&options->script, chain->info, err);
}

static struct record_sink *open_recording(struct chain *chain, const struct chain_options *options,
					  struct windows *windows, struct error *err)
{
	if ((options->flight.slower_ns && append_side_pairing(chain, options, windows, err)) ||
	    selection_append(chain, &options->selection, true, err) ||
	    append_flight(chain, options, windows, err))
		return NULL;
	return recording_create(options->recording, chain->info, err);
}

struct record_sink *chain_complete(struct chain *chain, const struct chain_options *options,
				   const struct event_requests *requests, struct error *err)
{
	struct windows *windows = NULL;

	unmatched_append(chain, requests, &options->selection);
	if (options->flight.is_wanted) {
		windows = triggers_append(chain, &options->flight, &options->selection, err);
		if (!windows)
			return chain_end(chain, NULL);
	}
	return chain_end(chain, (options->recording ? open_recording
						    : open_printing)(chain, options, windows, err));
}

static struct shortcuts *find_shortcuts(const void *context, const struct stream_info *info)
{
	const struct chain_options *options = context;
	bool only_sums =
		options->table.is_wanted && !options->deltas.has_times && !options->why.is_wanted;
	const struct shortcut_options wanted = { &options->spans, &options->selection,
						 only_sums ? &options->table : NULL };

	return shortcuts_choose(info, &wanted);
}

struct shortcut_finder chain_shortcuts(const struct chain_options *options)
{
	bool needs_all = options->recording || options->flight.is_wanted ||
			 (options->why.is_wanted && !options->why.has_counters);
	bool may_gain = options->spans.has_spans || options->table.is_wanted;

	return (struct shortcut_finder){ may_gain && !needs_all ? find_shortcuts : NULL, options };
}
