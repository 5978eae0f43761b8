// SPDX-License-Identifier: MIT
#include "plan/unpacker.h"

#include "base/mem.h"
#include "model/event_description.h"
#include "plan/sections.h"

_Static_assert(CALL_WAS_DROPPED == BT_CALL_WAS_DROPPED,
	       "the model and the BPF programs must agree");

static struct stream_event describe(const struct plan *plan, size_t index)
{
	struct stream_event description = event_describe(&plan->request.streamed[index]);

	description.index = index;
	description.parts |= plan->request.capture.owner_parts;
	if (plan_takes_stacks_of(plan, &plan->request.streamed[index]))
		description.parts |= PART_IP | PART_STACK;
	if (plan->config.waiting.wakers && description.kind == STREAM_BLOCKED &&
	    (plan->request.capture.waker_stacks || description.parts & PART_FOR_WHY))
		description.parts |= PART_WAKER_STACK;
	if (plan->config.scope == BT_SCOPE_SYSTEM || plan->config.scope == BT_SCOPE_CGROUP)
		description.parts |= PART_CPU_SHOWN;
	return description;
}

static bool counts_time(const struct event *event)
{
	return event_is_clock(event) || event_is_waiting(event);
}

void unpacker_init(struct unpacker *unpacker, const struct plan *plan)
{
	const struct plan_request *request = &plan->request;
	struct stream_event *events = xcalloc(request->nr_streamed, sizeof(*events));
	struct stream_counter *counters = xcalloc(request->nr_counted, sizeof(*counters));

	for (size_t i = 0; i < request->nr_streamed; i++)
		events[i] = describe(plan, i);
	for (size_t i = 0; i < request->nr_counted; i++)
		counters[i] = (struct stream_counter){ request->counted[i]->name,
						       counts_time(request->counted[i]) };
	*unpacker = (struct unpacker){
		.plan = plan,
		.fixed_size = BT_FIXED_SIZE(plan->config),
		.info = { events, request->nr_streamed, counters, request->nr_counted, NULL, 0 },
		.readings = xcalloc(request->nr_counted, sizeof(*unpacker->readings)),
	};
}

void unpacker_free(struct unpacker *unpacker)
{
	for (size_t i = 0; i < unpacker->info.nr_events; i++)
		event_description_free((struct stream_event *)&unpacker->info.events[i]);
	free((void *)unpacker->info.events);
	free((void *)unpacker->info.counters);
	free(unpacker->readings);
	buf_free(&unpacker->command_line);
}

static void unpack_number(struct value *value, uint64_t bits)
{
	float narrow;

	value->u = bits;
	if (value->type == VALUE_FLOAT) {
		memcpy(&narrow, &bits, sizeof(narrow));
		value->f = narrow;
	}
}

/* Text is unreadable until its section comes. */
static void unpack_args(struct unpacker *unpacker, const struct bt_record *raw)
{
	const struct plan_site *site = unpacker->site;

	for (size_t i = 0; i < site->abi.nr_args; i++) {
		struct value *value = &unpacker->args[i];

		*value = site->shapes[i];
		if (site->abi.args[i].kind == BT_NUMBER && !(raw->unreadable >> i & 1))
			unpack_number(value, raw->args[i]);
		else if (value->state == VALUE_OK)
			value->state = VALUE_UNREADABLE;
	}
}

static void unpack_header(struct unpacker *unpacker, const struct bt_record *raw)
{
	const struct plan *plan = unpacker->plan;
	const struct plan_site *site = unpacker->site;
	struct record *record = &unpacker->record;

	record->time_ns = raw->time_ns;
	record->pid = raw->pid;
	record->tid = raw->tid;
	record->cpu = raw->cpu;
	memcpy(record->comm, raw->comm, COMM_SIZE);
	record->event = &unpacker->info.events[site->event - plan->request.streamed];
	record->args = unpacker->args;
	record->ip.ip = raw->ip;
	if (plan->config.has_returns)
		record->entry_sp = site->place && site->event->probe->kind != PROBE_USDT
					   ? raw->args[plan->config.max_args]
					   : 0;
}

static void forget_sections(struct unpacker *unpacker)
{
	struct record *record = &unpacker->record;

	record->caller = record->period = record->addr = record->raw_size = 0;
	record->counters = NULL;
	record->duration_ns = record->spared_ns = record->busy_since_ns = 0;
	unpacker->wait = NULL;
	unpacker->path = NULL;
	unpacker->ticket = NULL;
	record->ppid = record->uid = UNKNOWN_ID;
	unpacker->repeats = unpacker->cgroup_id = 0;
	if (!unpacker->plan->config.max_frames)
		return;
	unpacker->user.stack_size = 0;
	unpacker->stack = (struct raw_stack){
		.from_probe = unpacker->site->event->kind == EVENT_PROBE,
		.from_tracepoint = unpacker->site->event->kind == EVENT_TRACEPOINT ||
				   unpacker->site->hook == HOOK_WAIT,
	};
}

bool unpacker_unpack(struct unpacker *unpacker, const struct bt_record *raw, size_t size)
{
	const struct plan *plan = unpacker->plan;
	size_t fixed = unpacker->fixed_size;
	const __u64 *words = (const __u64 *)raw;

	if (size < fixed || raw->site >= plan->nr_sites ||
	    plan->sites[raw->site].abi.total != BT_STREAMED)
		return false;
	unpacker->site = &plan->sites[raw->site];
	unpack_header(unpacker, raw);
	unpack_args(unpacker, raw);
	forget_sections(unpacker);
	return size == fixed || sections_read(unpacker, words + fixed / sizeof(*words),
					      words + size / sizeof(*words));
}
