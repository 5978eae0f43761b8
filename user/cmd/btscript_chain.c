// SPDX-License-Identifier: MIT
#include "cmd/btscript_chain.h"

#include "recording/writer.h"
#include "script/table_export.h"
#include "stages/name_wait.h"
#include "stages/unmatched.h"
#include "stages/weights.h"
#include "stages/with.h"

void chain_options_fit(struct chain_options *options)
{
	const struct style *style = &options->script.style;
	const struct table_options *table = &options->table;
	bool is_folded = style->format == FORMAT_FOLDED;
	unsigned int asked = fields_asked(&style->fields) | table_fields_asked(table);

	options->spans.as_printed = style->format == FORMAT_TEXT && !table->is_wanted;
	if (options->selection.times.count)
		options->spans.last_ns = time_ranges_hull(&options->selection.times).last;
	options->selection.only_durations =
		options->spans.has_spans &&
		(table->is_bare_histogram || (is_folded && !table->value));
	options->deltas.has_times =
		style->time_mode != TIME_ABSOLUTE || asked & (FIELD(RELTIME) | FIELD(DELTATIME));
}

static bool names_at_end(const struct chain_options *options)
{
	const struct table_options *table = &options->table;

	return options->script.style.format == FORMAT_FOLDED ||
	       (table_fields_asked(table) & PLACE_FIELDS && !table->interval_ms);
}

/* Pairing comes before selection: with an end and a begin left out, two spans would pass for one.
 */
static struct record_sink *open_printing(struct chain *chain, const struct chain_options *options,
					 struct error *err)
{
	const struct table_options *table = &options->table;

	if (with_append(chain, err) || pairing_append(chain, &options->spans, err) ||
	    selection_append(chain, &options->selection, false, err) ||
	    deltas_append(chain, &options->deltas, err))
		return NULL;
	if (names_at_end(options))
		name_wait_append(chain);
	if (weights_append(chain, table->is_wanted ? NULL : table->value, err) ||
	    tabulate_append(chain, table, &options->grid, err) ||
	    table_export_append(chain, &options->prometheus, err))
		return NULL;
	return script_open(&options->script, chain->info, err);
}

static struct record_sink *open_recording(struct chain *chain, const struct chain_options *options,
					  struct error *err)
{
	if (selection_append(chain, &options->selection, true, err))
		return NULL;
	return recording_create(options->recording, chain->info, err);
}

struct record_sink *chain_complete(struct chain *chain, const struct chain_options *options,
				   const struct event_requests *requests, struct error *err)
{
	unmatched_append(chain, requests, &options->selection);
	return chain_end(
		chain, (options->recording ? open_recording : open_printing)(chain, options, err));
}
