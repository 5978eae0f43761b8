// SPDX-License-Identifier: MIT
#include "plan/plan_kprobes.h"

/*
 * Each is attached and detached by itself, which for all the kernel's functions would take
 * hours.
 */
#define MAX_KPROBES 1024

/*
 * An event takes a program only once, so its first site stands for all: that is their `copy`. Those
 * at one offset are chained, if the event was named more than once.
 */
static void chain_defined(struct plan *plan, struct plan_site *site)
{
	struct plan_site *last = NULL;
	uint32_t length = 1;

	site->copy = site - plan->sites;
	for (struct plan_site *other = plan->sites; other < site; other++) {
		if (other->hook != site->hook ||
		    other->event->attr.config != site->event->attr.config)
			continue;
		site->copy = other->copy;
		if (other->place->offset == site->place->offset) {
			last = other;
			length++;
		}
	}
	site->is_chained = last;
	/* In two files of one event, the same offset is still one hit. */
	if (last && last->event != site->event)
		last->abi.next = site - plan->sites + 1;
	plan->config.longest_uprobe_chain = MAX(plan->config.longest_uprobe_chain, length);
}

int plan_kprobes(struct plan *plan, struct error *err)
{
	if (plan->nr_with_hook[HOOK_KPROBE] > MAX_KPROBES)
		return fail_usage(err,
				  "%zu kernel probes are more than the %d of one run; name fewer",
				  plan->nr_with_hook[HOOK_KPROBE], MAX_KPROBES);
	for (size_t i = 0; i < plan->nr_sites; i++)
		if (plan->sites[i].hook == HOOK_DEFINED_UPROBE)
			chain_defined(plan, &plan->sites[i]);
	return 0;
}
