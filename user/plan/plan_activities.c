// SPDX-License-Identifier: MIT
#include "plan/plan_activities.h"

#include "base/mem.h"

#define LEAST_ARGV_BYTES 4096

/* Returns one more than its index. */
static uint32_t add_site(struct plan *plan, const struct event *event)
{
	*ARRAY_PUSH(plan->sites, plan->nr_sites) = (struct plan_site){
		.abi = { .total = BT_STREAMED, .filter = BT_NO_FILTER },
		.event = event,
		.hook = HOOK_ACTIVITY,
		.copy = plan->nr_with_hook[HOOK_ACTIVITY]++,
	};
	return plan->nr_sites;
}

/* Makes the next argument of the last site the word of its context that is at `offset`. */
static struct bt_arg *add_arg(struct plan *plan, enum value_type type, size_t offset)
{
	struct plan_site *site = &plan->sites[plan->nr_sites - 1];
	struct bt_arg *arg = &site->abi.args[site->abi.nr_args];

	site->shapes[site->abi.nr_args++].type = type;
	site->abi.has_text |= type == VALUE_STR;
	*arg = (struct bt_arg){ type == VALUE_STR ? BT_KERNEL_STRING : BT_NUMBER,
				.value = { offset, BT_FIELD, sizeof(__u64) } };
	return arg;
}

static void add_exec_args(struct plan *plan)
{
	struct bt_site *site = &plan->sites[plan->nr_sites - 1].abi;

	add_arg(plan, VALUE_STR, offsetof(struct bt_exec, filename));
	add_arg(plan, VALUE_STR, offsetof(struct bt_exec, is_script))->kind = BT_NUMBER;
	site->argv = site->nr_args;
	site->is_after_exec = true;
}

static void add_disk_args(struct plan *plan, enum activity activity)
{
	size_t count;
	const struct stream_field *fields = activity_fields(activity, &count);

	_Static_assert(sizeof(struct bt_disk_request) == NR_DISK_ARGS * sizeof(__u64),
		       "it has a word for each argument, in their order");
	for (size_t i = 0; i < count; i++)
		add_arg(plan, fields[i].type, i * sizeof(__u64));
}

void plan_activity(struct plan *plan, const struct event *event)
{
	struct bt_activity_config *config = &plan->config.activities;
	uint32_t site = add_site(plan, event);

	if (event->activity == ACTIVITY_EXEC) {
		config->exec_sites[1] = site;
		add_exec_args(plan);
	} else if (event->activity == ACTIVITY_EXIT) {
		config->exit_site = site;
		add_arg(plan, VALUE_INT, offsetof(struct bt_exit, status));
	} else {
		*(event->activity == ACTIVITY_ISSUE ? &config->issue_site
						    : &config->completion_site) = site;
		add_disk_args(plan, event->activity);
	}
}

/* One site serves both calls, under the name of the usual one if the run has that. */
static const struct event *exec_exit(const struct plan_request *request)
{
	const struct event *found = NULL;

	for (size_t i = 0; i < request->nr_streamed; i++) {
		const struct event *event = &request->streamed[i];

		if (event->activity == ACTIVITY_ODD_CALL && event->nr_args == 3 &&
		    event->args[2].type == ARG_WORDS && event->syscall_side == SYSCALL_EXIT &&
		    (!found || !strcmp(call_name_in(event->name), "execve")))
			found = event;
	}
	return found;
}

void plan_calls(struct plan *plan)
{
	struct bt_activity_config *config = &plan->config.activities;
	const struct event *exit = exec_exit(&plan->request);

	if (exit) {
		config->exec_sites[0] = add_site(plan, exit);
		add_arg(plan, VALUE_INT, 0)->value.kind = BT_CONSTANT;
		add_exec_args(plan);
	}
	for (size_t i = 0; i < plan->nr_sites; i++) {
		const struct plan_site *site = &plan->sites[i];

		config->has_entries |=
			site->hook == HOOK_SYSCALL && site->event->syscall_side == SYSCALL_ENTER;
		if (site->abi.argv)
			config->max_argv = MAX(plan->config.max_string, LEAST_ARGV_BYTES);
	}
}
