// SPDX-License-Identifier: MIT
#include "plan/plan_returns.h"

#include "base/hashmap.h"
#include "base/mem.h"

static void add_depth_check(struct plan *plan)
{
	struct plan_site *check = ARRAY_PUSH(plan->sites, plan->nr_sites);

	*check = check[-1];
	check->abi.role = BT_DEPTH_CHECK;
}

void plan_role(struct plan *plan)
{
	static const uint8_t roles[] = {
		[SITE_HIT] = BT_HIT,	     [SITE_KERNEL_RETURN] = BT_KERNEL_RETURN,
		[SITE_RETURN] = BT_RETURN,   [SITE_JUMP] = BT_JUMP,
		[SITE_ARRIVAL] = BT_ARRIVAL, [SITE_BRANCH] = BT_HIT,
	};
	size_t index = plan->nr_sites - 1;
	struct plan_site *site = &plan->sites[index];
	const struct probe_site *place = site->place;
	struct bt_site *abi = &site->abi;

	abi->is_go = place->is_go;
	abi->event = index && site[-1].event == site->event ? site[-1].abi.event : index;
	if (place->role == SITE_HIT && !place->is_go && !place->follows_jump)
		return;
	abi->role = roles[place->role];
	abi->is_own = place->is_own;
	abi->follows_jump = place->follows_jump || place->role == SITE_ARRIVAL;
	abi->taken_if = place->taken_if;
	abi->distance = place->to_function;
	plan->config.has_roles = true;
	plan->config.has_returns |= place->role != SITE_BRANCH || place->is_go;
	plan->config.has_marks |= place->role == SITE_JUMP;
	if (place->role == SITE_KERNEL_RETURN && site->hook == HOOK_UPROBE)
		add_depth_check(plan);
}

static bool is_filtered_call(const struct plan_site *site)
{
	return site->place && site->event->probe->kind == PROBE_FUNCTION && site->event->filter;
}

/* The entry for the function that a streamed site is a filtered call or a return of; or NULL. */
static struct strmap_entry *function_of(struct strmap *functions, const struct plan_site *site)
{
	char *name AUTO_FREE = NULL;

	if (site->abi.total != BT_STREAMED || (!is_filtered_call(site) && !site_is_return(site)))
		return NULL;
	name = xasprintf("%s%s", site->event->probe->name, site_is_return(site) ? "" : "__return");
	return strmap_add(functions, name, strlen(name));
}

void plan_filtered_calls(struct plan *plan)
{
	enum {
		HAS_CALL = 1,
		HAS_RETURN = 2,
		HAS_BOTH = HAS_CALL | HAS_RETURN
	};
	uint8_t *sides AUTO_FREE = xcalloc(plan->nr_sites, sizeof(*sides));
	struct strmap functions = { 0 };

	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct strmap_entry *function = function_of(&functions, &plan->sites[i]);

		if (function)
			sides[function->index] |=
				site_is_return(&plan->sites[i]) ? HAS_RETURN : HAS_CALL;
	}
	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct strmap_entry *function = function_of(&functions, &plan->sites[i]);

		if (function && sides[function->index] == HAS_BOTH)
			plan->sites[i].abi.has_filtered_calls = plan->config.has_marks = true;
	}
	strmap_free(&functions, NULL);
}
