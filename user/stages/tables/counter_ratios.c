// SPDX-License-Identifier: MIT
#include "stages/tables/counter_ratios.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/spec/generic_events.h"

static void apply_modifiers(const char *letters, struct perf_event_attr *attr)
{
	if (strpbrk(letters, "ukh")) {
		attr->exclude_user = !strchr(letters, 'u');
		attr->exclude_kernel = !strchr(letters, 'k');
		attr->exclude_hv = !strchr(letters, 'h');
	}
	attr->exclude_host = strchr(letters, 'G') && !strchr(letters, 'H');
	attr->exclude_idle = !!strchr(letters, 'I');
}

/* A file has only names: NAME:MODIFIERS, NAME/TERMS/MODIFIERS or, if hybrid, PMU/NAME/MODIFIERS. */
static struct event event_called(const char *name, struct strmap *pmus)
{
	char *copy AUTO_FREE = xstrdup(name), *rest = copy;
	const char *first = strsep(&rest, ":/");
	const char *inner = strchr(name, '/') ? strsep(&rest, "/") : NULL;
	struct event event = { .kind = EVENT_PROBE, .scale = 1 };
	struct generic_event generic;
	uint32_t pmu;

	if (generic_event_find(first, &generic)) {
		generic_event_encode(&generic, NULL, &event.attr);
	} else if (inner && generic_event_find(inner, &generic)) {
		pmu = strmap_add(pmus, first, strlen(first))->index + 1;
		generic_event_encode(&generic, &pmu, &event.attr);
	} else {
		return event;
	}
	event.kind = generic.kind;
	apply_modifiers(rest ?: "", &event.attr);
	return event;
}

void counter_ratios_init(struct ratios *ratios, const struct stream_info *info)
{
	struct event *events AUTO_FREE = xcalloc(info->nr_counters, sizeof(*events));
	struct ratio_column *columns AUTO_FREE = xcalloc(info->nr_counters, sizeof(*columns));
	struct strmap pmus = { 0 };

	for (size_t i = 0; i < info->nr_counters; i++) {
		events[i] = event_called(info->counters[i].name, &pmus);
		columns[i] = (struct ratio_column){ &events[i], info->counters[i].name, i };
	}
	ratios_init(ratios, columns, info->nr_counters);
	strmap_free(&pmus, NULL);
}
