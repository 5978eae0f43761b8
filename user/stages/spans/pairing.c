// SPDX-License-Identifier: MIT
#include "stages/spans/pairing.h"

#include "base/mem.h"
#include "stages/spans/open_spans.h"
#include "stages/spans/span_fields.h"
#include "stages/usage.h"

static const char *const span_mishaps[NR_MISHAPS] = {
	[NO_BEGIN] = "ends without a begin",
	[NEVER_ENDED] = "spans that never ended",
	[BROKEN] = "spans broken by lost events (raise --buffer-size)",
	[CUT] = "spans broken by a cut in the recording",
	[DROPPED] = "spans dropped because too many were open",
	[NO_KEY] = "begins and ends whose key was unreadable or cut (raise --strlen)",
	[TOO_DEEP] = "calls nested too deeply for the kernel to report their return",
};

/* What a loss or a cut takes from the queue is told when its span begins. */
static const char *const queue_mishaps[NR_MISHAPS] = {
	[NO_BEGIN] = "spans left out because no hit of --from had their key",
	[NEVER_ENDED] = "hits of --from that no span took",
	[DROPPED] = "hits of --from dropped because too many were waiting",
	[NO_KEY] = "hits of --from and begins whose key was unreadable or cut (raise --strlen)",
};

struct pairing {
	struct stage stage;
	const struct span_options *options;
	struct span_roles roles;
	struct span_fields fields;
	struct open_spans *spans;
	struct open_spans *queue; /* from each hit of --from to a begin */
	uint64_t latest_ns;
	bool has_run;
	bool sees_parking;
	struct buf key;
	struct buf carried;
	struct buf of_summed; /* what the next summed end carries */
	struct value used[];  /* for each counter */
};

static const struct span_role *role_of(const struct pairing *pairing, const struct record *record)
{
	return &pairing->roles.by_event[record->event->index];
}

static bool key_in(struct pairing *pairing, struct open_spans *store, const struct record *record,
		   const struct key_fields *fields, uint32_t family, struct span_key *key)
{
	if (span_key_of_fields(fields, record, family, &pairing->key, key))
		return true;
	open_spans_count(store, NO_KEY);
	return false;
}

static bool find_key(struct pairing *pairing, const struct record *record,
		     const struct key_fields *fields, struct span_key *key)
{
	const struct stream_info *info = &pairing->roles.info;
	const struct span_role *role = role_of(pairing, record);

	if (role->tie == TIED_BY_FIELDS)
		return key_in(pairing, pairing->spans, record, fields, role->family, key);
	if (role->tie == TIED_BY_CALL && record->entry_sp)
		*key = span_key_of_call(record_identity(info, record, F_PROCESS), record,
					role->family, &pairing->key);
	else if (role->tie == TIED_BY_GOROUTINE)
		*key = span_key_of_goroutine(record_identity(info, record, F_PROCESS), record,
					     role->family, &pairing->key);
	else
		*key = span_key_of_thread(record_identity(info, record, F_THREAD), role->family);
	return true;
}

static void add_carried(struct pairing *pairing, const struct carried_value *values, size_t count)
{
	buf_add(&pairing->carried, values, count * sizeof(*values));
}

static struct span_begin start_of(struct pairing *pairing, const struct record *record)
{
	pairing->carried.len = 0;
	span_fields_read(&pairing->fields, record, &pairing->carried);
	return (struct span_begin){ .event = &pairing->roles.events[record->event->index],
				    .time_ns = record->time_ns,
				    .spared_ns = record->spared_ns,
				    .pid = record->pid,
				    .tid = record->tid };
}

static void keep(struct pairing *pairing, struct open_spans *store, const struct record *record,
		 struct span_key key, struct span_begin *begin)
{
	begin->carried = (const struct carried_value *)pairing->carried.data;
	begin->nr_carried = pairing->carried.len / sizeof(*begin->carried);
	open_spans_add(store, record, key, begin);
}

static void enqueue(struct pairing *pairing, const struct record *record)
{
	struct span_begin entry = start_of(pairing, record);
	struct span_key key;

	entry.queued = (struct queue_entry){ .pid = record->pid, .tid = record->tid };
	memcpy(entry.queued.comm, record->comm, COMM_SIZE);
	if (key_in(pairing, pairing->queue, record, &role_of(pairing, record)->begin_key, 0, &key))
		keep(pairing, pairing->queue, record, key, &entry);
}

/* Without its time in the queue, a span would pass for a shorter one. */
static void dequeue(struct pairing *pairing, const struct record *record, struct span_begin *begin)
{
	const struct span_begin *entry;
	struct span_key key;

	begin->is_void = true;
	if (!key_in(pairing, pairing->queue, record, &role_of(pairing, record)->begin_key, 0, &key))
		return;
	entry = open_spans_end(pairing->queue, record, key);
	if (!entry) {
		open_spans_count(pairing->queue, NO_BEGIN);
		return;
	}
	begin->is_void = false;
	begin->queued = entry->queued;
	begin->queued.ns = MAX(record->time_ns, entry->time_ns) - entry->time_ns;
	add_carried(pairing, entry->carried, entry->nr_carried);
}

static void begin_span(struct pairing *pairing, const struct record *record)
{
	const struct span_role *role = role_of(pairing, record);
	struct span_begin begin = start_of(pairing, record);
	struct span_key key;

	begin.counters = record->counters;
	if (role->is_queued)
		dequeue(pairing, record, &begin);
	add_carried(pairing, record->carried, record->nr_carried);
	if (find_key(pairing, record, &role->begin_key, &key))
		keep(pairing, pairing->spans, record, key, &begin);
}

static const struct span_begin *end_span(struct pairing *pairing, const struct record *record)
{
	const struct span_role *role = role_of(pairing, record);
	bool all_return = role->family ? record->event->kind == STREAM_RETURN_PROBE
				       : pairing->roles.ends_are_returns;
	const struct span_begin *begin;
	struct span_key key;

	if (!find_key(pairing, record, &role->end_key, &key))
		return NULL;
	/* A file with no stack pointers was made with the kernel's return probes. */
	if (all_return && key.tie == TIED_BY_THREAD && !record->entry_sp)
		open_spans_skip_too_deep(pairing->spans, key);
	begin = open_spans_end(pairing->spans, record, key);
	/* An event that does both measures from one hit to the next, so one comes first. */
	if (!begin && !role->begins)
		open_spans_count(pairing->spans, NO_BEGIN);
	return begin;
}

static bool passes_filter(const struct pairing *pairing, const struct record *record)
{
	const struct filter *filter = pairing->fields.by_event[record->event->index].filter;

	return !filter || filter_accepts(filter, record);
}

/* Makes `span`, which has its event and the time of its end, a span, and passes it on. */
static int give_span(struct pairing *pairing, struct record *span, const struct span_begin *begin,
		     struct error *err)
{
	size_t nr_counters = pairing->roles.info.nr_counters;

	span->duration_ns = MAX(span->time_ns, begin->time_ns) - begin->time_ns + begin->queued.ns;
	span->self_ns = span->duration_ns - begin->inside_ns;
	if (begin->has_left_strand && role_of(pairing, span)->tie == TIED_BY_CALL)
		span->self_ns = UNKNOWN_NS;
	span->queued = begin->queued;
	span->open_since_ns = open_spans_oldest_ns(pairing->spans);
	if (pairing->options->for_why)
		span->busy_since_ns = open_spans_busy_since(pairing->spans, span);
	span->title = begin->event;
	span->first_pid = begin->pid;
	span->first_tid = begin->tid;
	span->was_parked = begin->event->parts & PART_GOROUTINE &&
			   (begin->has_parked || !pairing->sees_parking);
	if (!passes_filter(pairing, span))
		return SINK_OPEN;
	usage_between(begin->has_moved || span->was_parked ? NULL : begin->counters, span->counters,
		      nr_counters, pairing->used);
	span->used = nr_counters ? pairing->used : NULL;
	return stage_pass(&pairing->stage, span, err);
}

/* The source has paired these, and run the filter. */
static int see_summed(struct pairing *pairing, const struct record *record, struct error *err)
{
	struct buf *carried = &pairing->of_summed;
	struct record copy = *record;

	if (role_of(pairing, record)->begins) {
		span_fields_read(&pairing->fields, record, carried);
		return SINK_OPEN;
	}
	copy.event = &pairing->roles.events[record->event->index];
	copy.carried = (const struct carried_value *)carried->data;
	copy.nr_carried = carried->len / sizeof(*copy.carried);
	carried->len = 0;
	return stage_pass(&pairing->stage, &copy, err);
}

static int see_event(struct pairing *pairing, const struct record *record, struct error *err)
{
	const struct span_role *role = role_of(pairing, record);
	const struct span_begin *begin = role->ends ? end_span(pairing, record) : NULL;
	const struct stream_event *event = &pairing->roles.events[record->event->index];
	struct record copy;

	if (event->parts & PART_FOR_PARKING)
		open_spans_see_parking(pairing->spans, record);
	if (role->enqueues)
		enqueue(pairing, record);
	if (role->begins)
		begin_span(pairing, record);
	if (pairing->options->unended || event->parts & PART_SILENT ||
	    (role->ends && (!begin || begin->is_void)))
		return SINK_OPEN;
	copy = *record;
	copy.event = event;
	if (!begin)
		return passes_filter(pairing, &copy) ? stage_pass(&pairing->stage, &copy, err)
						     : SINK_OPEN;
	copy.carried = begin->carried;
	copy.nr_carried = begin->nr_carried;
	return give_span(pairing, &copy, begin, err);
}

static int pass_for_why(struct pairing *pairing, const struct record *record, struct error *err)
{
	uint64_t last_ns = pairing->options->unended ? pairing->options->last_ns : 0;
	struct record copy = *record;

	/* A wait may have been under way where --time cuts the spans. */
	if (last_ns && record->time_ns - record->duration_ns > last_ns)
		return SINK_OPEN;
	/* The begins that the source still holds are later than those that it has let go. */
	copy.busy_since_ns = open_spans_busy_since(pairing->spans, record) ?: record->busy_since_ns;
	return stage_pass(&pairing->stage, &copy, err);
}

static int pairing_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct pairing *pairing = container_of(sink, struct pairing, stage.sink);
	const struct span_options *options = pairing->options;

	pairing->latest_ns = MAX(pairing->latest_ns, record->time_ns);
	if (options->for_why && record->kind == RECORD_EVENT && record->event->parts & PART_FOR_WHY)
		return pass_for_why(pairing, record, err);
	if (options->unended && options->last_ns && record->time_ns > options->last_ns)
		return SINK_OPEN;
	if (record->kind == RECORD_EVENT)
		return (record->summed ? see_summed : see_event)(pairing, record, err);
	if (record->kind != RECORD_EXIT || !pairing->roles.ends_at_exit)
		open_spans_notice(pairing->spans, record);
	open_spans_notice(pairing->queue, record);
	if (options->for_why && record->kind == RECORD_EXIT)
		return pass_for_why(pairing, record, err);
	return stage_pass(&pairing->stage, record, err);
}

/* Spans that never end are given out last, and some are cut earlier. */
static int pairing_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct pairing *pairing = container_of(sink, struct pairing, stage.sink);

	pairing->has_run = true;
	pairing->latest_ns = MAX(pairing->latest_ns, complete_ns);
	return stage_flush(sink, pairing->options->unended ? 0 : complete_ns, err);
}

static int give_unended(struct pairing *pairing, struct error *err)
{
	uint64_t end_ns = MIN(pairing->latest_ns, pairing->options->last_ns ?: UINT64_MAX);
	size_t count;
	const struct span_begin **begins AUTO_FREE =
		open_spans_unended(pairing->spans, end_ns, &count);
	int state = SINK_OPEN;

	for (size_t i = 0; state == SINK_OPEN && i < count; i++) {
		struct record span = *begins[i]->whole.record;

		pairing->carried.len = 0;
		add_carried(pairing, begins[i]->carried, begins[i]->nr_carried);
		add_carried(pairing, &(struct carried_value){ pairing->fields.partial, { .i = 1 } },
			    1);
		span.carried = (const struct carried_value *)pairing->carried.data;
		span.nr_carried = begins[i]->nr_carried + 1;
		span.event = begins[i]->event;
		span.time_ns = begins[i]->cut_ns;
		span.counters = NULL;
		state = give_span(pairing, &span, begins[i], err);
	}
	return state == SINK_OPEN ? stage_flush(&pairing->stage.sink, end_ns, err) : state;
}

static void pairing_free(struct pairing *pairing)
{
	span_fields_free(&pairing->fields);
	span_roles_free(&pairing->roles);
	buf_free(&pairing->key);
	buf_free(&pairing->carried);
	buf_free(&pairing->of_summed);
	free(pairing);
}

static int pairing_close(struct record_sink *sink, struct error *err)
{
	struct pairing *pairing = container_of(sink, struct pairing, stage.sink);
	bool failed =
		pairing->options->unended && pairing->has_run && give_unended(pairing, err) < 0;

	if (stage_close_next(&pairing->stage, failed ? &(struct error){ 0 } : err))
		failed = true;
	open_spans_close(pairing->queue, queue_mishaps);
	open_spans_close(pairing->spans, span_mishaps);
	pairing_free(pairing);
	return failed ? -1 : 0;
}

int pairing_append(struct chain *chain, const struct span_options *options, struct error *err)
{
	struct pairing *pairing;

	if (!options->has_spans)
		return 0;
	pairing = xcalloc(1, sizeof(*pairing) + chain->info->nr_counters * sizeof(*pairing->used));
	if (span_roles_find(&pairing->roles, chain->info, options, err) ||
	    span_fields_choose(&pairing->fields, &pairing->roles, options, err)) {
		pairing_free(pairing);
		return -1;
	}
	pairing->stage.sink = (struct record_sink){ pairing_write, pairing_flush, pairing_close };
	pairing->options = options;
	pairing->spans = open_spans_new(&pairing->roles.info, options->unended);
	pairing->queue = open_spans_new(&pairing->roles.info, false);
	pairing->sees_parking = stream_parts(chain->info) & PART_FOR_PARKING;
	if (options->for_why || pairing->sees_parking)
		open_spans_watch_threads(pairing->spans);
	chain_append(chain, &pairing->stage, &pairing->roles.info);
	return 0;
}
