// SPDX-License-Identifier: MIT
#include "stages/unmatched.h"

#include "base/hashmap.h"
#include "base/mem.h"
#include "parse/spec/event_spec.h"

struct unmatched {
	struct stage stage;
	const struct event_requests *requests;
	const struct selection *selection;
	const struct stream_info *info;
	bool *event_came; /* by index */
	bool *comm_came;  /* beside selection->comms */
	size_t nr_comms_awaited;
	bool has_run;
	bool has_stopped;
	bool has_losses;
};

static void see_comm(struct unmatched *unmatched, const char *comm)
{
	const struct comm_list *comms = &unmatched->selection->comms;

	for (size_t i = 0; i < comms->count; i++) {
		if (unmatched->comm_came[i] || strncmp(comms->items[i].text, comm, COMM_SIZE) != 0)
			continue;
		unmatched->comm_came[i] = true;
		unmatched->nr_comms_awaited--;
	}
}

static int unmatched_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct unmatched *unmatched = container_of(sink, struct unmatched, stage.sink);
	int state = stage_pass(&unmatched->stage, record, err);

	if (record->kind == RECORD_EVENT) {
		unmatched->event_came[record->event->index] = true;
		if (unmatched->nr_comms_awaited)
			see_comm(unmatched, record->comm);
	}
	unmatched->has_losses |= record->kind == RECORD_LOST;
	unmatched->has_stopped |= state != SINK_OPEN;
	return state;
}

static int unmatched_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct unmatched *unmatched = container_of(sink, struct unmatched, stage.sink);
	int state = stage_flush(sink, complete_ns, err);

	unmatched->has_run = true;
	unmatched->has_stopped |= state != SINK_OPEN;
	return state;
}

static bool selects_any(const struct event_spec *spec, const struct stream_info *info,
			const bool *among)
{
	for (size_t i = 0; i < info->nr_events; i++)
		if ((!among || among[i]) && event_spec_matches(spec, info->events[i].name))
			return true;
	return false;
}

static bool is_selected(const struct event_specs *lists, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < lists[i].count; j++)
			if (event_spec_matches(&lists[i].items[j], name))
				return true;
	return false;
}

/* Some events are printed under another name than was typed, as with the term `name=`. */
static bool renamed_event_came(const struct unmatched *unmatched, const struct event_specs *lists)
{
	for (size_t i = 0; i < unmatched->info->nr_events; i++)
		if (unmatched->event_came[i] &&
		    !(unmatched->info->events[i].parts &
		      (PART_FOR_SPAN | PART_FOR_WHY | PART_FOR_PARKING)) &&
		    !is_selected(lists, unmatched->requests->count,
				 unmatched->info->events[i].name))
			return true;
	return false;
}

static void report_events(const struct unmatched *unmatched, const char *where)
{
	size_t count = unmatched->requests->count;
	struct event_specs *lists AUTO_FREE = xcalloc(count, sizeof(*lists));
	struct strmap told = { 0 };
	struct error ignored;
	bool renamed_came;

	for (size_t i = 0; i < count; i++)
		if (!(unmatched->requests->items[i].use &
		      (PART_FOR_SPAN | PART_FOR_WALL | PART_FOR_WHY)))
			event_specs_parse(&lists[i], unmatched->requests->items[i].events,
					  &ignored);
	renamed_came = renamed_event_came(unmatched, lists);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < lists[i].count; j++) {
			const struct event_spec *spec = &lists[i].items[j];
			size_t nr_told = told.count;

			if (selects_any(spec, unmatched->info, unmatched->event_came) ||
			    (renamed_came && !selects_any(spec, unmatched->info, NULL)))
				continue;
			if (strmap_add(&told, spec->text, strlen(spec->text))->index == nr_told)
				note("%s matched nothing%s%s", spec->text, where,
				     unmatched->requests->items[i].filter ? ", with its --filter"
									  : "");
		}
		event_specs_free(&lists[i]);
	}
	strmap_free(&told, NULL);
}

static void report_span(const struct unmatched *unmatched, const struct event_request *request,
			const char *where)
{
	for (size_t i = 0; i < unmatched->info->nr_events; i++)
		if (unmatched->event_came[i] && unmatched->info->events[i].request == request)
			return;
	note("%s matched nothing%s", request->events, where);
}

static void report(const struct unmatched *unmatched)
{
	const struct comm_list *comms = &unmatched->selection->comms;
	/* Outside --time, a file may not have been read. */
	char *where AUTO_FREE =
		xasprintf("%s%s", unmatched->selection->times.count ? " within --time" : "",
			  unmatched->has_losses ? " among the events that were not lost" : "");

	report_events(unmatched, where);
	for (size_t i = 0; i < unmatched->requests->count; i++)
		if (unmatched->requests->items[i].use == PART_FOR_SPAN)
			report_span(unmatched, &unmatched->requests->items[i], where);
	for (size_t i = 0; i < comms->count; i++)
		if (!unmatched->comm_came[i])
			note("-c %s matched nothing%s; it takes a thread's whole name",
			     comms->items[i].text, where);
}

static int unmatched_close(struct record_sink *sink, struct error *err)
{
	struct unmatched *unmatched AUTO_FREE = container_of(sink, struct unmatched, stage.sink);
	int result = stage_close_next(&unmatched->stage, err);

	if (!result && unmatched->has_run && !unmatched->has_stopped)
		report(unmatched);
	free(unmatched->event_came);
	free(unmatched->comm_came);
	return result;
}

void unmatched_append(struct chain *chain, const struct event_requests *requests,
		      const struct selection *selection)
{
	const struct stream_info *info = chain->info;
	struct unmatched *unmatched;

	if (!requests->count && !selection->comms.count)
		return;
	unmatched = xcalloc(1, sizeof(*unmatched));
	*unmatched = (struct unmatched){
		.stage = { { unmatched_write, unmatched_flush, unmatched_close } },
		.requests = requests,
		.selection = selection,
		.info = info,
		.event_came = xcalloc(info->nr_events, sizeof(bool)),
		.comm_came = xcalloc(selection->comms.count, sizeof(bool)),
		.nr_comms_awaited = selection->comms.count,
	};
	chain_append(chain, &unmatched->stage, info);
}
