// SPDX-License-Identifier: MIT
#include "cmd/btscript_waits.h"

#include "base/mem.h"
#include "script/formats.h"

#define WALL_EVENTS "cpu-clock,blocked-time,runq-wait"
/* Each sample copies a stack. */
#define WALL_HZ 999
#define SHORT_WAITS_IN_SLOWER 100

static bool has_wall(const struct event_requests *requests)
{
	for (size_t i = 0; i < requests->count; i++)
		if (requests->items[i].use == PART_FOR_WALL)
			return true;
	return false;
}

int option_wall(void *field, const char *value UNUSED, struct error *err UNUSED)
{
	return has_wall(field) ? 0 : option_events_for(field, WALL_EVENTS, PART_FOR_WALL);
}

/* Its events come last, so that no --filter is taken to be for them. */
static int choose_why(struct btscript_settings *settings, struct error *err)
{
	if (!settings->chain.spans.has_spans)
		return fail_usage(err, "--why needs spans; add --span, or --begin and --end");
	if (settings->chain.table.value && format_can(&settings->chain.script.style, SHOWS_WEIGHTS))
		return fail_usage(
			err, "with --why, a profile weighs the parts of each span; drop --value");
	return option_events_for(&settings->common.events, WALL_EVENTS, PART_FOR_WHY);
}

int btscript_choose_waits(struct btscript_settings *settings, struct error *err)
{
	struct chain_options *chain = &settings->chain;

	chain->selection.spares_waits = chain->spans.has_spans;
	if (chain->recording && chain->spans.has_spans && chain->selection.slower_ns &&
	    !chain->flight.is_wanted)
		return fail_usage(
			err,
			"--write cannot be used with --slower for spans; give that flag "
			"to a later btscript -i FILE, or add --before to record around slow spans");
	if (chain->selection.slower_ns && !settings->common.events.count &&
	    !settings->replay.inputs.count)
		return fail_usage(err, SLOWER_NEEDS_DURATIONS);
	return chain->why.is_wanted ? choose_why(settings, err) : 0;
}

int btscript_check_why(const struct btscript_settings *settings, const struct stream_info *info,
		       struct error *err)
{
	for (size_t i = 0; i < info->nr_events; i++)
		if (info->events[i].kind == STREAM_BLOCKED)
			return 0;
	if (settings->chain.why.is_wanted)
		return fail_usage(err, "no waits were recorded; give --why together with -w");
	return 0;
}

int btscript_check_wakers(const struct btscript_settings *settings, const struct stream_info *info,
			  struct error *err)
{
	if (settings->live.waker_stacks && !(stream_parts(info) & PART_WAKER_STACK))
		return fail_usage(err,
				  "no waker's stack was recorded; give --wakers together with -w");
	return 0;
}

bool btscript_waits_need_stacks(const struct btscript_settings *settings)
{
	return settings->live.waker_stacks || has_wall(&settings->common.events);
}

void btscript_prepare_waits(struct btscript_settings *settings)
{
	const struct selection *selection = &settings->chain.selection;
	struct live_options *live = &settings->live;

	if (selection->slower_ns && !selection->spares_waits)
		live->shortest_wait_ns = selection->slower_ns + 1;
	if ((has_wall(&settings->common.events) || settings->chain.why.is_wanted) &&
	    !live->frequency_hz && !live->period)
		live->frequency_hz = WALL_HZ;
}

void btscript_prepare_why(struct btscript_settings *settings)
{
	struct chain_options *chain = &settings->chain;
	struct live_options *live = &settings->live;

	if (!chain->why.is_wanted)
		return;
	live->stacks_only_for_why = !live->call_graph;
	live->call_graph = live->call_graph ?: CALL_GRAPH_ANY;
	/* A span that never ends has no counters to tell of the short waits. */
	live->shortest_for_why_ns =
		chain->spans.unended ? 0 : chain->selection.slower_ns / SHORT_WAITS_IN_SLOWER;
	chain->why.has_counters = live->shortest_for_why_ns;
	if (chain->why.has_counters)
		*ARRAY_PUSH(live->counters.items, live->counters.count) = WHY_COUNTERS;
}
