// SPDX-License-Identifier: MIT
#include <bpf/bpf.h>
#include <errno.h>

#include "base/mem.h"
#include "host/bpf/tracer_activities.h"
#include "host/bpf/tracer_load.h"
#include "host/bpf/tracer_waits.h"
#include "host/machine/cpus.h"
#include "host/perf/perf_event.h"

/* The program hangs on the tracepoint itself, so one event on any CPU serves them all. */
static int attach_tracepoint(struct tracer *tracer, size_t index, struct error *err)
{
	const struct event *event = tracer->plan.sites[index].event;
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = event->attr.config,
					.disabled = true };
	struct perf_place place = { ANY_TASK, tracer->online.ids[0], NO_GROUP, false };
	int program = bpf_program__fd(tracer_program(tracer, HOOK_TRACEPOINT, 0));

	if (!fd_list_keep(&tracer->attached_slowly,
			  perf_event_link(program, &attr, place, index, event->name, err)))
		return 0;
	if (err->code != EINVAL)
		return -1;
	return fail(
		err,
		"%s has only a plain total, in btstat: BPF can follow a defined event only if it is a uprobe, or a kprobe on a symbol, and dynamic_events is readable",
		event->name);
}

static int attach_raw_tracepoint(struct tracer *tracer, size_t index, struct error *err)
{
	const struct plan_site *site = &tracer->plan.sites[index];
	int program = bpf_program__fd(tracer_program(tracer, site->hook, site->copy));
	const char *line = site->event->format + strlen("name: ");
	char *name AUTO_FREE = xstrndup(line, strcspn(line, "\n"));

	if (!fd_list_keep(&tracer->attached, bpf_raw_tracepoint_open(name, program)))
		return 0;
	if (site->abi.amount_at)
		return fail_errno(err, errno, "cannot attach to the kernel's tracepoint %s", name);
	return attach_tracepoint(tracer, index, err);
}

/* A command's threads inherit one event, from the keeper. Others are picked out of each CPU's. */
static int attach_sampler(struct tracer *tracer, const struct plan_site *site, struct error *err)
{
	const struct event *event = site->event;
	struct perf_event_attr attr = plan_sampling_attr(&tracer->plan, event);
	int program = bpf_program__fd(tracer_program(tracer, site->hook, site->copy));
	struct id_list cpus AUTO(id_list_free) = { 0 };

	if (tracer->plan.config.inherits_samplers)
		return 0;
	if (cpus_online(&event->cpus, &cpus, err))
		return -1;
	for (size_t i = 0; i < cpus.count; i++) {
		struct perf_place place = { ANY_TASK, cpus.ids[i], NO_GROUP, false };

		if (!tracer->cpus[place.cpu].left_out &&
		    fd_list_keep(&tracer->attached,
				 perf_event_link(program, &attr, place, 0, event->name, err)))
			return -1;
	}
	return 0;
}

static int attach_site(struct tracer *tracer, size_t index, struct error *err)
{
	const struct plan_site *site = &tracer->plan.sites[index];

	switch (site->hook) {
	case HOOK_TRACEPOINT:
		return site->is_chained ? 0 : attach_tracepoint(tracer, index, err);
	case HOOK_RAW_TRACEPOINT:
		return attach_raw_tracepoint(tracer, index, err);
	case HOOK_SAMPLER:
		return attach_sampler(tracer, site, err);
	default:
		return 0;
	}
}

int tracer_attach(struct tracer *tracer, struct error *err)
{
	const struct tracer_bpf *object = tracer->object;
	/*
	 * A tracepoint runs its programs in the order of attaching. Sites see the command's exec
	 * after it is adopted, and a thread's last switch before it is forgotten. No thread is born
	 * to the target before its end would be seen.
	 */
	const struct bpf_program *fixed[] = {
		object->progs.on_syscall_enter, object->progs.on_syscall_exit,
		object->progs.on_hotplug,	object->progs.on_free,
		object->progs.on_switch,	object->progs.on_wakeup,
		object->progs.wait_switch,	object->progs.wait_wakeup,
		object->progs.on_thread_exit,	object->progs.on_birth,
		object->progs.after_birth,	object->progs.on_exec,
		object->progs.drop_marks,	object->progs.copy_marks,
		object->progs.on_move,		object->progs.drop_pad,
	};

	if (tracer_attach_fixed(tracer, object->progs.on_rename, err) ||
	    tracer_attach_fixed(tracer, object->progs.on_rename_by_name, err) ||
	    tracer_attach_fixed(tracer, object->progs.on_command, err))
		return -1;
	for (size_t i = 0; i < tracer->plan.nr_sites; i++)
		if (attach_site(tracer, i, err))
			return -1;
	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		if (tracer_attach_fixed(tracer, fixed[i], err))
			return -1;
	/* Older kernels lack this tracepoint. */
	if ((tracer_attach_fixed(tracer, object->progs.on_arrival, err) ||
	     tracer_attach_fixed(tracer, object->progs.wait_arrival, err)) &&
	    err->code != ENOENT)
		return -1;
	return tracer_activities_attach(tracer, err) ?: tracer_waits_attach(tracer, err);
}
