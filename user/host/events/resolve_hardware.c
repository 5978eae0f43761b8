// SPDX-License-Identifier: MIT
/* Generic hardware events on one type of core. */
#include <errno.h>

#include "base/file.h"
#include "base/mem.h"
#include "host/events/resolver.h"
#include "host/perf/perf_event.h"

/* What Arm's PMUs, and then Apple's, call the generic events; the best match first. */
static const struct {
	const char *generic;
	const char *own;
} own_names[] = {
	{ "cycles", "cpu_cycles" },
	{ "instructions", "inst_retired" },
	{ "branches", "br_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
	{ "cycles", "cycles" },
	{ "instructions", "instructions" },
};

static bool is_named(const struct generic_event *generic, const char *name)
{
	struct generic_event named;

	return generic_event_find(name, &named) && named.type == generic->type &&
	       named.config == generic->config;
}

/* Before Linux 6.6, Arm's PMUs take no generic event that names one of them. */
static bool is_unknown_to_kernel(const struct event *event)
{
	struct perf_place self = { .cpu = NO_CPU, .group_fd = NO_GROUP };
	struct perf_event_attr attr = {
		.type = event->attr.type,
		.config = event->attr.config,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_guest = true,
	};
	struct error err;
	int fd AUTO_CLOSE = perf_event_open_at(&attr, self, event->name, &err);

	return fd < 0 && err.code == ENOENT;
}

static char *find_own_name(const struct pmu *pmu, const struct generic_event *generic)
{
	char *name = NULL;

	for (size_t i = 0; !name && i < ARRAY_SIZE(own_names); i++)
		if (is_named(generic, own_names[i].generic))
			name = pmu_find_event(pmu, own_names[i].own);
	return name;
}

int apply_hybrid_generic(struct resolver *resolver, const struct event_spec *spec,
			 const struct pmu *pmu, const struct generic_event *generic,
			 struct event *event)
{
	char *own_name AUTO_FREE = find_own_name(pmu, generic);

	generic_event_encode(generic, &pmu->type, &event->attr);
	if (!own_name || !is_unknown_to_kernel(event))
		return FOUND;
	event->generic_type = event->attr.type;
	event->generic_config = event->attr.config;
	event->attr.type = pmu->type;
	event->attr.config = 0;
	return apply_pmu_event(resolver, spec, pmu, own_name, event);
}
