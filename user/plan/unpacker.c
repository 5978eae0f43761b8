// SPDX-License-Identifier: MIT
#include "plan/unpacker.h"

#include "base/mem.h"
#include "model/event_description.h"

_Static_assert(CALL_WAS_DROPPED == BT_CALL_WAS_DROPPED,
	       "the model and the BPF programs must agree");

static struct stream_event describe(const struct plan *plan, size_t index)
{
	struct stream_event description = event_describe(&plan->request.streamed[index]);

	description.index = index;
	if (plan->config.max_frames)
		description.parts |= PART_IP | PART_STACK;
	if (plan->config.scope == BT_SCOPE_SYSTEM || plan->config.scope == BT_SCOPE_CGROUP)
		description.parts |= PART_CPU_SHOWN;
	return description;
}

static bool counts_time(const struct event *event)
{
	return event_is_clock(event) || event->kind == EVENT_RUNQ_WAIT ||
	       event->kind == EVENT_BLOCKED_TIME;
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
}

static const struct bt_section *next_section(const __u64 **at)
{
	const struct bt_section *section = (const struct bt_section *)*at;

	*at = section->data + howmany(section->size, sizeof(__u64));
	return section;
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

static void unpack_text(struct value *value, const struct bt_section *section)
{
	static const enum value_state states[] = {
		[BT_WHOLE] = VALUE_OK,
		[BT_CUT] = VALUE_CUT,
		[BT_NULL] = VALUE_NULL,
		[BT_UNREADABLE] = VALUE_UNREADABLE,
	};

	value->state = states[section->state];
	value->bytes = (const char *)section->data;
	/* One with a length may have been read as plain bytes. */
	value->len =
		value->type == VALUE_STR ? strnlen(value->bytes, section->size) : section->size;
}

static void unpack_args(struct unpacker *unpacker, const struct plan_site *site,
			const struct bt_record *raw, const __u64 **sections)
{
	for (size_t i = 0; i < site->abi.nr_args; i++) {
		struct value *value = &unpacker->args[i];

		*value = site->shapes[i];
		if (site->abi.args[i].kind != BT_NUMBER)
			unpack_text(value, next_section(sections));
		else if (!(raw->unreadable >> i & 1))
			unpack_number(value, raw->args[i]);
		else if (value->state == VALUE_OK)
			value->state = VALUE_UNREADABLE;
	}
}

static void unpack_totals(struct unpacker *unpacker, const struct bt_section *totals)
{
	for (size_t i = 0; i < unpacker->info.nr_counters; i++)
		unpacker->readings[i] = plan_reading(unpacker->plan, i, totals->data);
	unpacker->record.counters = totals->state == BT_WHOLE ? unpacker->readings : NULL;
}

/* The frames of a precise sample are perf's own call chain, which begins with a marker. */
static size_t unpack_frames(const struct bt_section *section, const uint64_t **frames)
{
	size_t depth = section->size / sizeof(**frames);
	bool is_marked = depth && section->data[0] >= PERF_CONTEXT_MAX;

	*frames = (const uint64_t *)section->data + is_marked;
	return depth - is_marked;
}

static void unpack_stack(struct unpacker *unpacker, const struct plan_site *site,
			 const __u64 **sections)
{
	const struct bt_section *kernel = next_section(sections);
	const struct bt_section *user = next_section(sections);
	const struct bt_section *registers = next_section(sections);
	const struct bt_section *memory = next_section(sections);

	memcpy(unpacker->user.registers, registers->data, registers->size);
	unpacker->user.stack = memory->data;
	unpacker->user.stack_size = memory->size;
	unpacker->stack = (struct raw_stack){
		.state = registers->size ? &unpacker->user : NULL,
		.from_tracepoint = site->event->kind == EVENT_TRACEPOINT,
	};
	unpacker->stack.kernel_depth = unpack_frames(kernel, &unpacker->stack.kernel);
	unpacker->stack.user_depth = unpack_frames(user, &unpacker->stack.user);
}

uint32_t unpacker_unpack(struct unpacker *unpacker, const struct bt_record *raw)
{
	const struct plan *plan = unpacker->plan;
	const struct plan_site *site = &plan->sites[raw->site];
	const __u64 *sections = raw->args + plan->config.max_args + plan->config.has_returns;
	struct record *record = &unpacker->record;
	const struct bt_section *section;
	uint32_t repeats = 0;

	record->time_ns = raw->time_ns;
	record->pid = raw->pid;
	record->tid = raw->tid;
	record->cpu = raw->cpu;
	memcpy(record->comm, raw->comm, COMM_SIZE);
	record->event = &unpacker->info.events[site->event - plan->request.streamed];
	record->args = unpacker->args;
	record->ip = (struct frame){ .ip = raw->ip };
	record->caller = record->period = record->addr = record->raw_size = 0;
	if (plan->config.has_returns)
		record->entry_sp = site->place && site->event->probe->kind != PROBE_USDT
					   ? raw->args[plan->config.max_args]
					   : 0;

	if (plan->config.counts)
		unpack_totals(unpacker, next_section(&sections));
	if (site_is_return(site)) {
		section = next_section(&sections);
		record->caller = raw->ip;
		record->ip.ip = section->data[0];
		repeats = section->data[1];
	} else if (site->hook == HOOK_SAMPLER) {
		section = next_section(&sections);
		record->period = section->data[0];
		record->addr = section->data[1];
	}
	unpack_args(unpacker, site, raw, &sections);
	if (site->abi.raw_size) {
		section = next_section(&sections);
		record->raw = section->data;
		record->raw_size = section->size;
	}
	if (plan->config.max_frames)
		unpack_stack(unpacker, site, &sections);
	return repeats;
}
