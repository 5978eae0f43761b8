// SPDX-License-Identifier: MIT
#include "host/keeper/kprobe_links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/keeper/definitions.h"
#include "host/keeper/heirs.h"
#include "model/counts.h"

#define RETURN_PROBE 1 /* in the kprobe PMU's format */

/* Calls of a function that can wait to return at once. The first is the most that tracefs takes. */
#define MOST_OPEN_CALLS 4096
#define MOST_OPEN_CALLS_IN_ALL 65536

struct attaching {
	const struct kprobe_setup *setup;
	struct uprobe_setup *shared;
	uint32_t pmu_type;
	bool may_define;
	struct error *err;
};

static struct perf_event_attr pmu_attr(const struct attaching *job, const struct plan_site *site)
{
	const struct probe_site *place = site->place;

	return (struct perf_event_attr){
		.type = job->pmu_type,
		.config = site_is_return(site) ? RETURN_PROBE : 0,
		.disabled = true,
		.kprobe_func = place->address ? 0 : (uintptr_t)place->symbol,
		.kprobe_addr = place->address ?: place->offset,
	};
}

/*
 * The PMU's return probe follows ten calls at once, or two for each CPU, on the whole machine. A
 * function that sleeps soon has more, and only a definition in tracefs can ask for more.
 */
static struct definition *define_return(struct attaching *job, const struct probe_site *place)
{
	size_t share = MOST_OPEN_CALLS_IN_ALL / job->setup->plan->nr_with_hook[HOOK_KPROBE];
	char *where AUTO_FREE = place->address
					? xasprintf("0x%" PRIx64, place->address)
					: xasprintf("%s+%" PRIu64, place->symbol, place->offset);
	struct uprobe_setup *shared = job->shared;

	if (!shared->definitions)
		shared->definitions = definitions_open(shared->event_users, job->err);
	return shared->definitions ? definition_add_kretprobe(shared->definitions, where,
							      MIN(share, MOST_OPEN_CALLS))
				   : NULL;
}

static bool is_refusal_of_place(int code)
{
	return code == EINVAL || code == ERANGE || code == EILSEQ || code == ENOENT ||
	       code == EOPNOTSUPP || code == EADDRNOTAVAIL;
}

static int explain(const struct plan_site *site, struct error *err)
{
	if (!is_refusal_of_place(err->code))
		return -1;
	return fail(
		err,
		"the kernel allows no probe on %s: it is marked as not to be traced, or has been freed; "
		"probe its caller",
		site->place->symbol);
}

/* Has BPF note where the kernel counts this probe's misses. That also marks it as attached. */
static int introduce(const struct attaching *job, size_t index, int link)
{
	const uint64_t args[] = { index, link };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	return bpf_prog_test_run_opts(job->setup->kprobe_misses, &run)
		       ? fail_errno(job->err, errno, "cannot run a BPF program")
		       : 0;
}

static int attach_kprobe(struct attaching *job, size_t index, struct attached_batch *attached)
{
	const struct plan_site *site = &job->setup->plan->sites[index];
	struct perf_place place = { ANY_TASK, job->shared->online_cpu, NO_GROUP, false };
	struct perf_event_attr attr;
	int link;

	if (job->may_define && site_is_return(site))
		attached->definition = define_return(job, site->place);
	attr = attached->definition ? definition_attr(attached->definition) : pmu_attr(job, site);
	link = perf_event_link(job->setup->on_kprobe, &attr, place, index, site->event->name,
			       job->err);
	if (!fd_list_keep(&attached->fds, link))
		return introduce(job, index, link);
	if (site->event->probe->is_from_glob && is_refusal_of_place(job->err->code))
		return 0;
	return explain(site, job->err);
}

/* As in route_inherited.c, the program hangs on an event that nobody inherits: our own. */
static int attach_defined_uprobe(const struct attaching *job, const struct plan_site *site,
				 struct attached_batch *attached)
{
	const struct plan *plan = job->setup->plan;
	struct bequest bequest = { { .type = PERF_TYPE_TRACEPOINT,
				     .config = site->event->attr.config,
				     .disabled = true },
				   -1,
				   site->event->name };
	struct perf_place everywhere = { ANY_TASK, job->shared->online_cpu, NO_GROUP, false };
	struct perf_place here = { 0, NO_CPU, NO_GROUP, false };
	bool is_confined = plan_confines_probes(plan);

	if (fd_list_keep(&attached->fds,
			 perf_event_link(job->setup->on_defined_uprobe, &bequest.attr,
					 is_confined ? here : everywhere,
					 defined_cookie(plan, site), bequest.name, job->err)))
		return -1;
	return is_confined ? heirs_bequeath(job->shared->heirs, &bequest, job->err) : 0;
}

static int attach_site(struct attaching *job, size_t index, struct attached_batch *attached)
{
	const struct plan_site *site = &job->setup->plan->sites[index];

	if (site->hook == HOOK_KPROBE)
		return attach_kprobe(job, index, attached);
	if (site->hook == HOOK_DEFINED_UPROBE && site->copy == index)
		return attach_defined_uprobe(job, site, attached);
	return 0;
}

int kprobe_links_open(struct kprobe_links *links, const struct kprobe_setup *setup,
		      struct uprobe_setup *shared, struct error *err)
{
	const struct plan *plan = setup->plan;
	struct attaching job = { setup, shared, .err = err };

	if (plan->nr_with_hook[HOOK_KPROBE]) {
		char *type AUTO_FREE = read_text_at(AT_FDCWD, KPROBE_PMU "/type");

		job.pmu_type = strtoul(type ?: "", NULL, 10);
		job.may_define = plan->config.has_returns && definitions_are_allowed();
	}
	*links = (struct kprobe_links){ plan, xcalloc(plan->nr_sites, sizeof(*links->items)) };
	/* The last to be attached runs first, and so still sees the real return address. */
	for (int returns = true; returns >= false; returns--)
		for (size_t i = 0; i < plan->nr_sites; i++)
			if (site_is_return(&plan->sites[i]) == returns &&
			    attach_site(&job, i, &links->items[i]))
				return -1;
	return 0;
}

void kprobe_links_close(struct kprobe_links *links, enum hook hook, struct uprobe_setup *shared)
{
	for (size_t i = 0; links->plan && i < links->plan->nr_sites; i++) {
		struct attached_batch *attached = &links->items[i];

		if (links->plan->sites[i].hook != hook)
			continue;
		if (attached->definition)
			definition_remove(shared->definitions, attached->definition,
					  &attached->fds);
		fd_list_close(&attached->fds);
	}
}
