// SPDX-License-Identifier: MIT
/* :u, :k and their kin. */
#include "base/file.h"
#include "host/events/resolver.h"
#include "host/perf/perf_event.h"

#define LEVELS (MODIFIER_USER | MODIFIER_KERNEL | MODIFIER_HYPERVISOR)
#define SIDES (MODIFIER_GUEST | MODIFIER_HOST)

static bool is_on_core(struct resolver *resolver, const struct perf_event_attr *attr)
{
	const struct pmus *pmus;

	if (attr->type < PERF_TYPE_MAX)
		return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		       attr->type == PERF_TYPE_RAW;
	pmus = resolver_pmus(resolver);
	for (size_t i = 0; i < pmus->count; i++)
		if (pmus->items[i].type == attr->type)
			return pmus->items[i].role == PMU_CORE;
	return false;
}

/* Only trying tells. */
static unsigned int highest_precision(const struct event *event)
{
	struct perf_place self = { .cpu = NO_CPU, .group_fd = NO_GROUP };
	struct perf_event_attr attr = event->attr;
	struct error ignored;

	attr.disabled = true;
	attr.freq = false;
	attr.sample_period = 1 << 20;
	for (attr.precise_ip = 3; attr.precise_ip; attr.precise_ip--) {
		int fd AUTO_CLOSE = perf_event_open_at(&attr, self, event->name, &ignored);

		if (fd >= 0)
			break;
	}
	return attr.precise_ip;
}

static void modify_counter(struct resolver *resolver, const struct modifiers *modifiers,
			   struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	unsigned int flags = modifiers->flags;

	if (flags & LEVELS) {
		attr->exclude_user = !(flags & MODIFIER_USER);
		attr->exclude_kernel = !(flags & MODIFIER_KERNEL);
		attr->exclude_hv = !(flags & MODIFIER_HYPERVISOR);
	}
	if (flags & SIDES) {
		attr->exclude_guest = !(flags & MODIFIER_GUEST);
		attr->exclude_host = !(flags & MODIFIER_HOST);
	} else if (!modifiers->precision && !(flags & MODIFIER_MOST_PRECISE)) {
		/* As in perf. Other PMUs, and AMD's precise sampling, refuse any exclusion. */
		attr->exclude_guest = is_on_core(resolver, attr);
	}
	attr->exclude_idle = !!(flags & MODIFIER_NON_IDLE);
	attr->precise_ip =
		flags & MODIFIER_MOST_PRECISE ? highest_precision(event) : modifiers->precision;
	attr->pinned = !!(flags & MODIFIER_PINNED);
	attr->exclusive = !!(flags & MODIFIER_EXCLUSIVE);
}

/* The privilege levels that say nothing new about an event which is not a counter. */
static unsigned int levels_of(const struct event *event)
{
	switch (event->kind) {
	case EVENT_PROBE:
		if (event_is_defined_probe(event))
			return MODIFIER_USER | MODIFIER_KERNEL;
		return event->probe->origin == PROBE_IN_KERNEL ? MODIFIER_KERNEL : MODIFIER_USER;
	case EVENT_TRACEPOINT:
		/* What perf probe has added may be in user space too. */
		return event->syscall_side || strstr(event->format, " __probe_")
			       ? MODIFIER_USER | MODIFIER_KERNEL
			       : MODIFIER_KERNEL;
	case EVENT_DURATION_TIME:
	case EVENT_USER_TIME:
	case EVENT_SYSTEM_TIME:
		return LEVELS;
	default:
		return MODIFIER_KERNEL;
	}
}

int apply_modifiers(struct resolver *resolver, const struct modifiers *modifiers,
		    struct event *event)
{
	unsigned int levels = modifiers->flags & LEVELS;

	event->weak_group = modifiers->flags & MODIFIER_WEAK;
	if (event->kind == EVENT_COUNTER)
		modify_counter(resolver, modifiers, event);
	else if (levels && !(levels & levels_of(event)))
		return fail_usage(
			resolver->err,
			"%s would count nothing, as it happens only in %s; drop the modifier",
			event->name,
			levels_of(event) == MODIFIER_USER ? "user space" : "the kernel");
	return 0;
}
