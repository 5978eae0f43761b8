// SPDX-License-Identifier: MIT
#include "script/selection.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "script/relay.h"

int option_comms(void *field, const char *value, struct error *err)
{
	struct comm_list *comms = field;
	char *copy AUTO_FREE = xstrdup(value);

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");

		if (!*name)
			return fail_usage(err, "'%s' has an empty name; write it like nginx,java",
					  value);
		/* The kernel cuts a thread's name in the same way. */
		memcpy(ARRAY_PUSH(comms->items, comms->count)->text, name,
		       strnlen(name, COMM_SIZE - 1));
	}
	return 0;
}

int selection_check(const struct selection *selection, const struct stream_info *info,
		    struct error *err)
{
	for (size_t i = 0; selection->cpus.count && i < info->nr_events; i++)
		if (!(info->events[i].parts & PART_CPU))
			return fail_usage(err,
					  "%s was recorded without its CPU; drop -C, or record it "
					  "again with perf record --sample-cpu",
					  info->events[i].name);
	return 0;
}

static bool has_id(const struct id_list *list, uint32_t id)
{
	return !list->count || id_list_has(list, id);
}

static bool has_comm(const struct comm_list *comms, const char *comm)
{
	for (size_t i = 0; i < comms->count; i++)
		if (!strncmp(comms->items[i].text, comm, COMM_SIZE))
			return true;
	return !comms->count;
}

static bool has_time(const struct time_ranges *ranges, uint64_t time_ns)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (time_ns >= ranges->items[i].first && time_ns <= ranges->items[i].last)
			return true;
	return !ranges->count;
}

bool selection_matches(const struct selection *selection, const struct record *record)
{
	return has_id(&selection->pids, record->pid) && has_id(&selection->tids, record->tid) &&
	       has_id(&selection->cpus, record->cpu) && has_comm(&selection->comms, record->comm) &&
	       has_time(&selection->times, record->time_ns);
}

void selection_free(struct selection *selection)
{
	free(selection->comms.items);
	id_list_free(&selection->pids);
	id_list_free(&selection->tids);
	id_list_free(&selection->cpus);
	free(selection->times.items);
}

struct selector {
	struct relay relay;
	const struct selection *selection;
	const struct stream_info *info;
	uint64_t passed;
	bool is_cut; /* by time, since the last event that was passed on */
	/* A thread can leave -C and -c, and come back. Each with an event passed on has a bool. */
	struct idmap is_thread_cut;
};

static uint64_t thread_key(const struct selector *selector, const struct record *record)
{
	uint64_t host = record->host ? record->host - selector->info->hosts : 0;

	/* Each CPU has an idle thread, and all of them have the tid 0. */
	return host << 33 | (record->tid ?: UINT64_C(1) << 32 | record->cpu);
}

static void leave_out(struct selector *selector, const struct record *record)
{
	bool *is_thread_cut = idmap_get(&selector->is_thread_cut, thread_key(selector, record));

	if (!has_time(&selector->selection->times, record->time_ns))
		selector->is_cut = selector->passed;
	else if (is_thread_cut && record->kind != RECORD_COMM)
		*is_thread_cut = true;
}

static bool thread_comes_back(struct selector *selector, const struct record *record)
{
	uint64_t key = thread_key(selector, record);
	bool *is_cut = idmap_get(&selector->is_thread_cut, key);
	bool was_cut = is_cut && *is_cut;

	if (is_cut)
		*is_cut = false;
	else
		idmap_put(&selector->is_thread_cut, key, xcalloc(1, sizeof(*is_cut)));
	return was_cut;
}

static int mark_cut(struct selector *selector, const struct record *event, struct error *err)
{
	const struct selection *selection = selector->selection;
	bool comes_back = (selection->cpus.count || selection->comms.count) &&
			  thread_comes_back(selector, event);
	struct record cut;

	if (!selector->is_cut && !comes_back)
		return SINK_OPEN;
	cut = (struct record){
		.kind = RECORD_CUT,
		.time_ns = event->time_ns,
		.pid = event->pid,
		.tid = event->tid,
		.cpu = event->cpu,
		.host = event->host,
		.of_one_thread = !selector->is_cut,
	};
	selector->is_cut = false;
	return relay_write(&selector->relay, &cut, err);
}

static int select_record(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct selector *selector = container_of(sink, struct selector, relay.sink);
	int state;

	if (!selection_accepts(selector->selection, record)) {
		leave_out(selector, record);
		return SINK_OPEN;
	}
	if (record->kind == RECORD_EXIT)
		free(idmap_remove(&selector->is_thread_cut, thread_key(selector, record)));
	if (record->kind != RECORD_EVENT)
		return relay_write(&selector->relay, record, err);
	state = mark_cut(selector, record, err);
	if (state == SINK_OPEN)
		state = relay_write(&selector->relay, record, err);
	if (state == SINK_OPEN && ++selector->passed == selector->selection->max_events)
		return SINK_DONE;
	return state;
}

static int close_selector(struct record_sink *sink, struct error *err)
{
	struct selector *selector AUTO_FREE = container_of(sink, struct selector, relay.sink);

	idmap_free(&selector->is_thread_cut, free);
	return relay_close(&selector->relay, err);
}

struct record_sink *selection_sink(const struct selection *selection,
				   const struct stream_info *info, struct record_sink *next)
{
	struct selector *selector = xcalloc(1, sizeof(*selector));

	selector->relay = (struct relay){ { select_record, relay_flush, close_selector }, next };
	selector->selection = selection;
	selector->info = info;
	return &selector->relay.sink;
}
