// SPDX-License-Identifier: MIT
/* What the keeper is to do for a tracer. */
#include <bpf/libbpf.h>

#include "host/bpf/tracer_load.h"
#include "host/keeper/keeper.h"

static bool defers_shadowed(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_batches; i++)
		if (plan->batches[i].is_shadowed)
			return plan->config.scope == BT_SCOPE_COMMAND;
	return false;
}

static int attach_shadowed(void *context, struct error *err)
{
	return keeper_attach_shadowed(((struct tracer *)context)->keeper, err);
}

struct load_hook tracer_load_hook(struct tracer *tracer)
{
	return (struct load_hook){ defers_shadowed(&tracer->plan) ? attach_shadowed : NULL,
				   tracer };
}

static int fd_if_loaded(const struct bpf_program *program)
{
	return bpf_program__autoload(program) ? bpf_program__fd(program) : -1;
}

static struct uprobe_setup uprobe_setup(const struct tracer *tracer)
{
	static uint32_t every_process = EVERY_PROCESS;
	const struct tracer_bpf *object = tracer->object;
	struct uprobe_setup setup = {
		.pids = { &every_process, 1 },
		.online_cpu = tracer->online.ids[0],
		.event_users = fd_if_loaded(object->progs.event_users),
	};

	if (tracer->plan.config.probes_by_leader)
		setup.pids = tracer->first_processes;
	if (needs_two_uprobe_programs(&tracer->plan))
		setup.programs[setup.nr_programs++] = bpf_program__fd(object->progs.before_uprobe);
	if (tracer->plan.nr_batches)
		setup.programs[setup.nr_programs++] =
			bpf_program__fd(tracer_program(tracer, HOOK_UPROBE, 0));
	return setup;
}

int tracer_start_keeper(struct tracer *tracer, struct error *err)
{
	const struct plan *plan = &tracer->plan;
	const struct bt_config *config = &plan->config;
	struct keeper_job job = {
		.route = tracer->route,
		.batches = plan->batches,
		.nr_batches = plan->nr_batches,
		.defers_shadowed = defers_shadowed(plan),
		.uprobes = uprobe_setup(tracer),
		.kprobes = {
			.plan = plan,
			.on_kprobe = fd_if_loaded(tracer->object->progs.on_kprobe),
			.on_defined_uprobe = fd_if_loaded(tracer_program(tracer, HOOK_DEFINED_UPROBE, 0)),
			.kprobe_misses = fd_if_loaded(tracer->object->progs.kprobe_misses),
		},
		.has_heirs = config->has_heirs,
		.heirs = {
			.news = bpf_map__fd(tracer->object->maps.news),
			.event_users = fd_if_loaded(tracer->object->progs.event_users),
			.state = tracer->state,
			.command_pid = config->scope == BT_SCOPE_COMMAND ? config->command_pid : 0,
			.threads_only = !config->follow_processes,
		},
	};

	for (const struct plan_site *site = plan->sites;
	     config->inherits_samplers && site < plan->sites + plan->nr_sites; site++)
		if (site->hook == HOOK_SAMPLER)
			job.samplers[job.nr_samplers++] = (struct bequest){
				plan_sampling_attr(plan, site->event),
				bpf_program__fd(tracer_program(tracer, site->hook, site->copy)),
				site->event->name,
			};
	if (!plan_has_probes(plan) && !job.nr_samplers)
		return 0;
	tracer->keeper = keeper_start(&job, err);
	return tracer->keeper ? 0 : -1;
}
