// SPDX-License-Identifier: MIT
#include "stages/selection.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "model/field.h"
#include "model/wait.h"
#include "stages/kept_values.h"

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

static int check_cpus(const struct selection *selection, const struct stream_info *info,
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

static bool restricts_threads(const struct selection *selection)
{
	return selection->comms.count | selection->pids.count | selection->tids.count |
	       selection->cpus.count;
}

static bool restricts_origin(const struct selection *selection)
{
	return restricts_threads(selection) || selection->times.count;
}

static bool lasts_long_enough(const struct selection *selection, const struct record *record)
{
	if (!(record->event->parts & PART_DURATION))
		return !selection->only_durations &&
		       !(selection->slower_ns && record->event->kind == STREAM_CALL);
	if (record->summed || (selection->spares_waits && event_is_wait(record->event)))
		return true;
	return !selection->slower_ns || record->duration_ns > selection->slower_ns;
}

static bool is_selected(const struct selection *selection, const struct record *record)
{
	if (record->kind == RECORD_LOST || record->kind == RECORD_CUT ||
	    record->kind == RECORD_NOTE)
		return true;
	if (record->kind == RECORD_EVENT && !lasts_long_enough(selection, record))
		return false;
	return !restricts_origin(selection) || selection_matches(selection, record);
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
	struct stage stage;
	const struct selection *selection;
	const struct stream_info *info;
	uint64_t passed;
	bool is_cut; /* by time, since the last event that was passed on */
	/* A thread can leave -C and -c, and come back. Each with an event passed on has a bool. */
	struct idmap is_thread_cut;
	struct kept_values kept;
};

static int leave_out(struct selector *selector, const struct record *record, struct error *err)
{
	bool *is_thread_cut = idmap_get(&selector->is_thread_cut,
					record_identity(selector->info, record, F_THREAD));

	if (record->kind == RECORD_EVENT && event_is_wait(record->event) &&
	    !(record->event->parts & PART_FOR_WHY))
		return SINK_OPEN;
	if (!has_time(&selector->selection->times, record->time_ns)) {
		selector->is_cut = selector->passed;
		return SINK_OPEN;
	}
	if (is_thread_cut && record->kind != RECORD_COMM)
		*is_thread_cut = true;
	return record->kind == RECORD_EVENT
		       ? kept_values_cut(&selector->kept, record, &selector->stage, err)
		       : SINK_OPEN;
}

static bool thread_comes_back(struct selector *selector, const struct record *record)
{
	uint64_t key = record_identity(selector->info, record, F_THREAD);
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
	cut = cut_before(event, !selector->is_cut);
	selector->is_cut = false;
	return stage_pass(&selector->stage, &cut, err);
}

static int pass_event(struct selector *selector, const struct record *record, struct error *err)
{
	int state = stage_pass(&selector->stage, record, err);

	if (state == SINK_OPEN && ++selector->passed == selector->selection->max_events)
		return SINK_DONE;
	return state;
}

static int select_to_record(struct record_sink *sink, const struct record *record,
			    struct error *err)
{
	struct selector *selector = container_of(sink, struct selector, stage.sink);

	if (!is_selected(selector->selection, record))
		return leave_out(selector, record, err);
	if (record->kind == RECORD_EXIT)
		free(idmap_remove(&selector->is_thread_cut,
				  record_identity(selector->info, record, F_THREAD)));
	if (record->kind != RECORD_EVENT)
		return stage_pass(&selector->stage, record, err);
	if (restricts_threads(selector->selection))
		kept_values_add(&selector->kept, record);
	return mark_cut(selector, record, err) ?: pass_event(selector, record, err);
}

static int select_to_show(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct selector *selector = container_of(sink, struct selector, stage.sink);
	bool selected = is_selected(selector->selection, record);
	struct record copy;

	if (record->kind == RECORD_EVENT)
		return selected ? pass_event(selector, record, err) : SINK_OPEN;
	copy = *record;
	copy.is_hidden |= !selected;
	return stage_pass(&selector->stage, &copy, err);
}

/* A recording that is trimmed ends with its range. */
static int flush_to_record(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	const struct time_ranges *times =
		&container_of(sink, struct selector, stage.sink)->selection->times;

	return stage_flush(
		sink, times->count ? MIN(complete_ns, time_ranges_hull(times).last) : complete_ns,
		err);
}

static int close_selector(struct record_sink *sink, struct error *err)
{
	struct selector *selector AUTO_FREE = container_of(sink, struct selector, stage.sink);

	idmap_free(&selector->is_thread_cut, free);
	kept_values_free(&selector->kept);
	return stage_close_next(&selector->stage, err);
}

int selection_append(struct chain *chain, const struct selection *selection, bool for_recording,
		     struct error *err)
{
	struct selector *selector;

	if (check_cpus(selection, chain->info, err))
		return -1;
	if (selection->slower_ns && !(stream_parts(chain->info) & PART_DURATION))
		return fail_usage(err, SLOWER_NEEDS_DURATIONS);
	if (!restricts_origin(selection) && !selection->slower_ns && !selection->only_durations &&
	    !selection->max_events)
		return 0;
	selector = xcalloc(1, sizeof(*selector));
	selector->stage.sink =
		(struct record_sink){ for_recording ? select_to_record : select_to_show,
				      for_recording ? flush_to_record : stage_flush,
				      close_selector };
	selector->selection = selection;
	selector->info = chain->info;
	chain_append(chain, &selector->stage, chain->info);
	return 0;
}
