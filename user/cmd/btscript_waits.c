// SPDX-License-Identifier: MIT
#include "cmd/btscript_waits.h"

#define WALL_EVENTS "cpu-clock,blocked-time,runq-wait"
/* Each sample copies a stack. */
#define WALL_HZ 999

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
	if (has_wall(&settings->common.events) && !live->frequency_hz && !live->period)
		live->frequency_hz = WALL_HZ;
}
