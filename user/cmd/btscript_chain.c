// SPDX-License-Identifier: MIT
#include "cmd/btscript_chain.h"

#include "recording/writer.h"
#include "stages/name_wait.h"
#include "stages/unmatched.h"

void chain_options_fit(struct chain_options *options)
{
	const struct style *style = &options->script.style;
	bool sums = style->histogram || style->format == FORMAT_FOLDED;

	options->spans.as_printed = style->format == FORMAT_TEXT && !sums;
	options->selection.only_durations = options->spans.begin && sums;
	options->deltas.has_times =
		style->time_mode != TIME_ABSOLUTE ||
		fields_asked(&style->fields) & (FIELD(RELTIME) | FIELD(DELTATIME));
}

/* Pairing comes before selection: with an end and a begin left out, two spans would pass for one.
 */
static struct record_sink *open_printing(struct chain *chain, const struct chain_options *options,
					 struct error *err)
{
	if (pairing_append(chain, &options->spans, err) ||
	    selection_append(chain, &options->selection, false, err) ||
	    deltas_append(chain, &options->deltas, err))
		return NULL;
	if (options->script.style.format == FORMAT_FOLDED)
		name_wait_append(chain);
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
