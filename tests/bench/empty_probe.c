// SPDX-License-Identifier: MIT
/*
 * empty_probe COMMAND...: runs a command with a BPF program that does nothing on its USDT probes,
 * attached as the tools attach theirs; with FILE_SCOPE set, as under --probe-scope file. This is
 * the floor for what a hit can cost.
 */
#include "base/clock.h"
#include "host/bpf/tracer_load.h"
#include "host/events/resolve.h"
#include "host/keeper/route.h"
#include "host/process/watch.h"

static int attach(const struct target *target, pid_t command_pid, struct error *err)
{
	static struct event_list events;
	struct plan_request request = { .target = target, .command_pid = command_pid };
	struct tracer *tracer;

	if (resolve_default_probes(&events, target, err))
		return -1;
	request.streamed = events.events;
	request.nr_streamed = events.count;
	tracer = tracer_open(&request, 0, err);
	if (!tracer)
		return -1;
	dup2(route_load_empty_program(tracer->route),
	     bpf_program__fd(tracer_program(tracer, HOOK_UPROBE, 0)));
	return tracer_start(tracer, err);
}

int main(int argc UNUSED, char **argv)
{
	const struct target target = {
		.kind = TARGET_COMMAND,
		.command = argv + 1,
		.probe_scope = getenv("FILE_SCOPE") ? PROBE_SCOPE_FILE : PROBE_SCOPE_TARGET,
	};
	struct watch *watch;
	struct error err;

	watch_prepare_process();
	watch = watch_open(&target, &(struct watch_options){ .output_fd = -1 }, &err);
	if (!watch || attach(&target, watch_command_pid(watch), &err) || watch_start(watch, &err))
		return error_report(&err);
	watch_wait(watch, NO_DEADLINE, NULL, 0, NULL);
	return watch_finish(watch).status;
}
