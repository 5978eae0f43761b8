// SPDX-License-Identifier: MIT
#include "script/selection.h"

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
	uint64_t passed;
};

static int select_record(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct selector *selector = container_of(sink, struct selector, relay.sink);
	int state;

	if (!selection_accepts(selector->selection, record))
		return SINK_OPEN;
	state = relay_write(&selector->relay, record, err);
	if (state == SINK_OPEN && record->kind == RECORD_EVENT &&
	    ++selector->passed == selector->selection->max_events)
		return SINK_DONE;
	return state;
}

static int close_selector(struct record_sink *sink, struct error *err)
{
	struct selector *selector AUTO_FREE = container_of(sink, struct selector, relay.sink);

	return relay_close(&selector->relay, err);
}

struct record_sink *selection_sink(const struct selection *selection, struct record_sink *next)
{
	struct selector *selector = xcalloc(1, sizeof(*selector));

	selector->relay = (struct relay){ { select_record, relay_flush, close_selector }, next };
	selector->selection = selection;
	return &selector->relay.sink;
}
