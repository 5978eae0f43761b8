// SPDX-License-Identifier: MIT
#include "host/events/event_names.h"

#include "base/file.h"
#include "base/mem.h"
#include "host/events/vendor_events.h"
#include "host/machine/tracefs.h"
#include "host/perf/perf_event.h"
#include "parse/spec/generic_events.h"

struct visit {
	const struct pmus *pmus;
	bool only_usable;
	event_name_handler *handle;
	void *context;
};

static void visit_name(const struct visit *visit, const char *name, const char *kind)
{
	visit->handle(visit->context, &(struct event_name){ .name = name, .kind = kind });
}

/* An event that we may not open is taken to be there. */
static bool is_usable(const struct pmus *pmus, const struct generic_event *event)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_guest = true,
	};
	struct perf_place self = { .cpu = NO_CPU, .group_fd = NO_GROUP };
	struct error err;

	if (!pmus->nr_core)
		return false;

	int fd AUTO_CLOSE = perf_event_open_at(&attr, self, event->name, &err);

	return fd >= 0 || !perf_event_is_unsupported(&err);
}

static const char *kind_of(const struct generic_event *event)
{
	switch (event->kind) {
	case EVENT_COUNTER:
		if (event->type == PERF_TYPE_SOFTWARE)
			return "software event";
		return event->type == PERF_TYPE_HARDWARE ? "hardware event" : "cache event";
	case EVENT_DURATION_TIME:
	case EVENT_USER_TIME:
	case EVENT_SYSTEM_TIME:
		return "tool event";
	default:
		return "scheduler event";
	}
}

static void visit_generic(void *context, const struct generic_event *event)
{
	const struct visit *visit = context;
	struct event_name name = { event->name, event->alias, kind_of(event) };

	if (!visit->only_usable || !generic_event_is_hardware(event) ||
	    is_usable(visit->pmus, event))
		visit->handle(visit->context, &name);
}

static void visit_vendor(void *context, const char *name)
{
	visit_name(context, name, "vendor event");
}

/* The boxes of an uncore PMU are listed once, under the name that counts them all. */
static void visit_pmu(const struct visit *visit, const struct pmu *pmu)
{
	struct directory events AUTO(directory_free) = { 0 };
	size_t len = pmu->role == PMU_UNCORE ? pmu_family_length(pmu) : strlen(pmu->name);

	for (const struct pmu *earlier = visit->pmus->items; earlier < pmu; earlier++)
		if (pmu_family_length(earlier) == len && !strncmp(earlier->name, pmu->name, len))
			return;
	pmu_event_names(pmu, &events);
	for (size_t i = 0; i < events.count; i++) {
		char *name AUTO_FREE = xasprintf("%.*s/%s/", (int)len, pmu->name, events.names[i]);

		visit_name(visit, name, "PMU event");
	}
}

void counter_names_each(const struct pmus *pmus, bool only_usable, event_name_handler *handle,
			void *context)
{
	struct visit visit = { pmus, only_usable, handle, context };

	generic_events_each(visit_generic, &visit);
	for (size_t i = 0; i < pmus->count; i++)
		visit_pmu(&visit, &pmus->items[i]);
	/* libpfm4 goes by the CPU's model, even in a guest that was given no PMU. */
	if (pmus->nr_core || !only_usable)
		vendor_events_each(visit_vendor, &visit);
}

static int visit_tracepoint(void *context, const char *system, const char *name)
{
	char *full AUTO_FREE = xasprintf("%s:%s", system, name);

	/* perf probe leaves these behind, but to -e such a name is a USDT probe of the target. */
	if (strncmp(system, "sdt_", strlen("sdt_")) != 0)
		visit_name(context, full, "tracepoint");
	return 0;
}

int tracepoint_names_each(const char *root, event_name_handler *handle, void *context,
			  struct error *err)
{
	struct visit visit = { .handle = handle, .context = context };
	int events AUTO_CLOSE = tracefs_open(root, err);

	return events < 0 ? -1 : tracefs_each(events, "*", "*", visit_tracepoint, &visit);
}
