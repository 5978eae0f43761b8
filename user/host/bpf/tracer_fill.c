// SPDX-License-Identifier: MIT
#include <bpf/bpf.h>
#include <errno.h>

#include "host/bpf/tracer_load.h"
#include "host/bpf/tracer_shortcuts.h"

static int index_by_offset(const struct tracer *tracer, __u64 key, __u64 site, struct error *err)
{
	if (bpf_map_update_elem(bpf_map__fd(tracer->object->maps.sites_by_offset), &key,
				&(__u64){ site + 1 }, BPF_NOEXIST))
		return fail_errno(err, errno, "cannot hand the probes' offsets to BPF");
	return 0;
}

static int index_defined(const struct tracer *tracer, struct error *err)
{
	const struct plan *plan = &tracer->plan;

	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct plan_site *site = &plan->sites[i];

		if (site->hook == HOOK_DEFINED_UPROBE && !site->is_chained &&
		    index_by_offset(tracer,
				    bt_offset_key(defined_cookie(plan, site), site->place->offset),
				    i, err))
			return -1;
	}
	return 0;
}

/* At the kernel's return probe, the instruction pointer is not at the breakpoint. */
static int index_batch(const struct tracer *tracer, const struct uprobe_batch *batch,
		       __u64 *by_place, struct error *err)
{
	uint32_t sharers[BT_SMALLEST_PAGE] = { 0 };

	for (size_t i = 0; i < batch->count; i++)
		sharers[batch->breakpoints[i].offset % BT_SMALLEST_PAGE]++;
	for (size_t i = 0; i < batch->count; i++) {
		__u64 offset = batch->breakpoints[i].offset, site = batch->breakpoints[i].site;

		if (sharers[offset % BT_SMALLEST_PAGE] == 1 && !batch->is_return)
			by_place[bt_place_key(batch->index, offset)] = site + 1;
		else if (index_by_offset(tracer, bt_offset_key(batch->index, offset), site, err))
			return -1;
	}
	return 0;
}

int tracer_fill(struct tracer *tracer, struct error *err)
{
	const struct plan *plan = &tracer->plan;
	const struct target *target = plan->request.target;
	struct tracer_bpf *object = tracer->object;
	struct bt_site *sites = tracer_share(tracer, object->maps.sites);
	struct bt_fetch *fetches = tracer_share(tracer, object->maps.fetches);
	struct bt_filter *filters = tracer_share(tracer, object->maps.filters);
	__u64 *sites_by_place = tracer_share(tracer, object->maps.sites_by_place);

	tracer->state = &object->bss->state;
	tracer->sites = sites;
	tracer->cpus = tracer_share(tracer, object->maps.cpus);
	tracer->slots = tracer_share(tracer, object->maps.slots);
	tracer->free_slots = tracer_share(tracer, object->maps.free_slots);
	tracer->dirty_slots = tracer_share(tracer, object->maps.dirty_slots);
	tracer->cgroup_entries = tracer_share(tracer, object->maps.cgroups);
	if (!sites || !sites_by_place || !fetches || !filters || !tracer->cpus || !tracer->slots ||
	    !tracer->free_slots || !tracer->dirty_slots || !tracer->cgroup_entries ||
	    tracer_shortcuts_fill(tracer))
		return fail_errno(err, errno, "cannot map the BPF arrays");

	for (size_t i = 0; i < plan->nr_sites; i++)
		sites[i] = plan->sites[i].abi;
	for (size_t i = 0; plan->config.inherits_probes && i < plan->nr_batches; i++)
		if (index_batch(tracer, &plan->batches[i], sites_by_place, err))
			return -1;
	if (index_defined(tracer, err))
		return -1;
	for (size_t i = 0; i < plan->nr_fetches; i++)
		fetches[i] = plan->fetches[i];
	for (size_t i = 0; i < plan->nr_filters; i++)
		filters[i] = plan->filters[i];
	memcpy(object->bss->syscall_sites, plan->syscall_sites, sizeof(plan->syscall_sites));
	for (uint32_t cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		tracer->cpus[cpu].slot = BT_NO_SLOT;
		tracer->cpus[cpu].left_out = target->cpus.count && !id_list_has(&target->cpus, cpu);
	}
	for (size_t i = 0; i < target->ids.count; i++)
		if (bpf_map_update_elem(bpf_map__fd(object->maps.seeds), &target->ids.ids[i],
					&(bool){ true }, BPF_ANY))
			return fail_errno(err, errno, "cannot hand the target's ids to BPF");
	return 0;
}
