// SPDX-License-Identifier: MIT
#include "host/bpf/kprobe_misses.h"

#include <bpf/bpf.h>
#include <inttypes.h>

#include "base/mem.h"
#include "host/bpf/tracer_load.h"

#define NESTED "came while another kprobe or BPF program ran on their CPU, as in an interrupt"
#define PROBE_LESS "probe fewer functions, or use a tracepoint"

static void refresh(const struct tracer *tracer, size_t site)
{
	const uint64_t args[] = { site, -1 };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	bpf_prog_test_run_opts(bpf_program__fd(tracer->object->progs.kprobe_misses), &run);
}

/* A nested hit is the target's for certain only if all hits are. */
static bool wants_every_hit(const struct tracer *tracer, const struct event *event)
{
	const struct bt_config *config = &tracer->plan.config;

	return config->scope == BT_SCOPE_SYSTEM && !config->some_cpus_only && !event->filter;
}

static char *cause_at(const struct tracer *tracer, size_t index, uint64_t skipped)
{
	const volatile struct bt_kprobe *kprobe = &tracer->sites[index].kprobe;
	const struct plan_site *site = &tracer->plan.sites[index];

	if (!kprobe->is_attached)
		return xasprintf("the kernel allows no probe on %s; narrow the glob",
				 site->place->symbol);
	if (kprobe->unfollowed)
		return xasprintf(
			"more calls of %s were under way at once than the kernel's return probe follows; "
			"it follows most with CAP_SYS_ADMIN and few functions",
			site->place->symbol);
	if ((kprobe->nested || skipped) && wants_every_hit(tracer, site->event))
		return xstrdup("the kernel skipped hits that " NESTED "; " PROBE_LESS);
	return NULL;
}

void kprobe_misses_find(const struct tracer *tracer,
			void (*blame)(void *context, const struct plan_site *site, char *cause),
			void *context)
{
	const struct plan *plan = &tracer->plan;
	uint64_t skipped = program_skipped_runs(tracer->object->progs.on_kprobe);

	for (size_t i = 0; plan->nr_with_hook[HOOK_KPROBE] && i < plan->nr_sites; i++) {
		char *cause;

		if (plan->sites[i].hook != HOOK_KPROBE)
			continue;
		refresh(tracer, i);
		cause = cause_at(tracer, i, skipped);
		if (cause)
			blame(context, &plan->sites[i], cause);
	}
}

char *kprobe_misses_doubt(const struct tracer *tracer)
{
	uint64_t nested = program_skipped_runs(tracer->object->progs.on_kprobe);
	bool is_in_doubt = false;

	for (size_t i = 0; i < tracer->plan.nr_sites; i++) {
		const volatile struct bt_kprobe *kprobe = &tracer->sites[i].kprobe;

		if (!kprobe->is_attached || wants_every_hit(tracer, tracer->plan.sites[i].event))
			continue;
		nested += kprobe->nested;
		is_in_doubt = true;
	}
	for (size_t i = 0; i < tracer->plan.nr_sites; i++)
		if (tracer->sites[i].kprobe.is_attached && !tracer->sites[i].kprobe.address)
			return xstrdup(
				"this kernel's count of a kprobe's misses cannot be read, so hits may have been missed");
	if (!nested || !is_in_doubt)
		return NULL;
	return xasprintf("%" PRIu64 " hits of kprobes, of any process, " NESTED
			 ", and were skipped; " PROBE_LESS,
			 nested);
}
