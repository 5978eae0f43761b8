// SPDX-License-Identifier: MIT
#include "plan/plan_waits.h"

#include "base/mem.h"

/* In the longest of short waits; so a quarter of --slower. */
#define PATIENCE 25

void plan_wait(struct plan *plan, const struct event *event)
{
	const struct capture *capture = &plan->request.capture;
	struct bt_wait_config *config = &plan->config.waiting;
	bool is_for_why = event->use & PART_FOR_WHY;
	uint64_t least_ns = is_for_why ? capture->shortest_for_why_ns : capture->shortest_wait_ns;

	config->least_ns = plan_streams_waits(plan) ? MIN(config->least_ns, least_ns) : least_ns;
	config->patience_ns = capture->shortest_for_why_ns * PATIENCE;
	/* Its records are those of the stacks too. */
	if (!capture->max_frames || plan_takes_stacks_of(plan, event))
		config->site = plan->nr_sites;
	*ARRAY_PUSH(plan->sites, plan->nr_sites) = (struct plan_site){
		.abi = { .total = BT_STREAMED, .filter = BT_NO_FILTER },
		.event = event,
		.hook = HOOK_WAIT,
		.copy = plan->nr_with_hook[HOOK_WAIT]++,
	};
	plan->config.waits = true;
	plan->config.filters_owner |= event->filter && filter_fields(event->filter) & OWNER_FIELDS;
	config->blocked |= event->kind == EVENT_BLOCKED_TIME;
	config->runq |= event->kind == EVENT_RUNQ_WAIT;
	config->wakers |=
		config->blocked && (capture->waker_stacks || is_for_why) && capture->max_frames;
}

int plan_wall(struct plan *plan, struct error *err)
{
	struct bt_wait_config *config = &plan->config.waiting;

	if (plan->request.capture.waker_stacks && !config->blocked)
		return fail_usage(err, "--wakers needs waits; add -e blocked-time, or --wall");
	for (size_t i = 0; i < plan->nr_sites; i++) {
		if (plan->sites[i].hook == HOOK_SAMPLER &&
		    plan->sites[i].event->use & PART_FOR_WALL) {
			config->wall = true;
			config->wall_site = i;
		}
	}
	return 0;
}
