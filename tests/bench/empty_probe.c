// SPDX-License-Identifier: MIT
/*
 * empty_probe COMMAND...: runs a command with a BPF program that does nothing on its USDT probes,
 * attached in the cheapest way: in every process. This is the floor for what a hit can cost.
 */
#include "base/clock.h"
#include "host/events/resolve.h"
#include "host/keeper/route.h"
#include "host/process/watch.h"

static int attach(const struct target *target, struct error *err)
{
	static struct event_list events;
	static struct attached_batch attached;
	static struct plan plan;
	const struct uprobe_route *route = route_choose(false);
	struct uprobe_setup setup = {
		.programs = { route_load_empty_program(route) },
		.nr_programs = 1,
		.pids = { &(uint32_t){ EVERY_PROCESS }, 1 },
	};
	struct plan_request request = { .target = target };

	if (resolve_default_probes(&events, target, err))
		return -1;
	request.streamed = events.events;
	request.nr_streamed = events.count;
	return plan_build(&plan, &request, err)
		       ?: route->attach(&setup, plan.batches, &attached, err);
}

int main(int argc UNUSED, char **argv)
{
	const struct target target = { .kind = TARGET_COMMAND, .command = argv + 1 };
	struct watch *watch;
	struct error err;

	watch_prepare_process();
	watch = watch_open(&target, &(struct watch_options){ .output_fd = -1 }, &err);
	if (!watch || attach(&target, &err) || watch_start(watch, &err))
		return error_report(&err);
	watch_wait(watch, NO_DEADLINE, NULL, 0, NULL);
	return watch_finish(watch).status;
}
