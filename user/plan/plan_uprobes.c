// SPDX-License-Identifier: MIT
#include "plan/plan_uprobes.h"

#include "base/mem.h"

static bool is_kernel_return(const struct plan_site *site)
{
	return site->abi.role == BT_KERNEL_RETURN;
}

static bool ends_a_call(const struct plan_site *site)
{
	return site->abi.role == BT_RETURN || site->abi.role == BT_JUMP;
}

static int compare_breakpoints(const struct plan_site *a, const struct plan_site *b)
{
	return COMPARE(a->place->file->fd, b->place->file->fd)
		       ?: COMPARE(is_kernel_return(a), is_kernel_return(b))
				  ?: COMPARE(a->place->offset, b->place->offset);
}

/*
 * At one instruction a call begins before it ends, and an inner call ends before an outer one. A
 * function that jumps to another has that one's sites too, so the inner has fewer.
 */
static int compare_turns(const void *first, const void *second)
{
	const struct plan_site *a = *(struct plan_site *const *)first;
	const struct plan_site *b = *(struct plan_site *const *)second;
	int order = compare_breakpoints(a, b) ?: COMPARE(ends_a_call(a), ends_a_call(b));

	if (!order && ends_a_call(a))
		order = COMPARE(a->event->probe->nr_sites, b->event->probe->nr_sites);
	return order ?: COMPARE(a, b);
}

static struct uprobe_batch *batch_for(struct plan *plan, struct uprobe_batch kind)
{
	for (size_t i = 0; i < plan->nr_batches; i++) {
		struct uprobe_batch *batch = &plan->batches[i];

		if (batch->file == kind.file && batch->is_return == kind.is_return &&
		    batch->is_shadowed == kind.is_shadowed)
			return batch;
	}
	kind.index = plan->nr_batches;
	*ARRAY_PUSH(plan->batches, plan->nr_batches) = kind;
	return &plan->batches[plan->nr_batches - 1];
}

static void add_breakpoint(struct plan *plan, struct plan_site *const *chain, size_t length)
{
	const struct probe_site *place = chain[0]->place;
	struct uprobe_batch *batch;

	for (size_t i = 1; i < length; i++) {
		chain[i - 1]->abi.next = chain[i] - plan->sites + 1;
		chain[i]->is_chained = true;
		/* A function may begin with a USDT probe. */
		if (chain[i]->place->semaphore)
			place = chain[i]->place;
	}
	plan->config.longest_uprobe_chain = MAX(plan->config.longest_uprobe_chain, length);
	batch = batch_for(plan, (struct uprobe_batch){ .file = place->file,
						       .name = chain[0]->event->name,
						       .is_return = is_kernel_return(chain[0]),
						       .is_shadowed = place->shadowed_at });
	*ARRAY_PUSH(batch->breakpoints, batch->count) =
		(struct breakpoint){ place->offset, place->semaphore, chain[0] - plan->sites };
}

static bool is_first_shadowed(const struct plan_site *site, const struct plan_site *last_found)
{
	return site->place && site->place->shadowed_at &&
	       (!last_found || last_found->event != site->event ||
		last_found->place->file != site->place->file);
}

/*
 * The kernel raises a USDT semaphore in the first writable mapping of its page. lld and mold pack
 * segments, so that the RELRO segment maps that page too, and is writable until the loader is done
 * with it. If such a file is loaded while its probes are attached, the kernel raises a shadow that
 * the program never looks at, and the probes stay silent.
 *
 * So a command gets these probes only once it is loaded. Other loads cannot be helped, but they are
 * noticed, by a site on the file's first instruction that looks at the event's semaphore.
 */
static void add_startups(struct plan *plan)
{
	size_t nr_sites = plan->nr_sites, count = 0, last = 0;

	for (size_t i = 0; i < nr_sites; i++) {
		const struct plan_site site = plan->sites[i];

		if (!is_first_shadowed(&site, count ? &plan->sites[last] : NULL))
			continue;
		if (!site.place->file->startup) {
			plan->has_unwatched_shadows = true;
			continue;
		}
		plan->startups = plan->startups ?: xcalloc(nr_sites, sizeof(*plan->startups));
		plan->startups[count] =
			(struct probe_site){ .file = site.place->file,
					     .offset = site.place->file->startup,
					     .shadowed_at = site.place->shadowed_at };
		*ARRAY_PUSH(plan->sites, plan->nr_sites) = (struct plan_site){
			.abi = { .role = BT_STARTUP, .distance = site.place->shadowed_at },
			.event = site.event,
			.place = &plan->startups[count++],
			.hook = HOOK_UPROBE,
		};
		plan->config.has_roles = true;
		last = i;
	}
}

static void add_breakpoints(struct plan *plan)
{
	struct plan_site **sites AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*sites));
	size_t count = 0, end;

	for (size_t i = 0; i < plan->nr_sites; i++)
		if (plan->sites[i].hook == HOOK_UPROBE)
			sites[count++] = &plan->sites[i];
	qsort(sites, count, sizeof(*sites), compare_turns);
	for (size_t first = 0; first < count; first = end) {
		for (end = first; end < count && !compare_breakpoints(sites[first], sites[end]);)
			end++;
		add_breakpoint(plan, sites + first, end - first);
	}
}

void plan_uprobes(struct plan *plan)
{
	add_startups(plan);
	add_breakpoints(plan);
}
