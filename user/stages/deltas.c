// SPDX-License-Identifier: MIT
#include "stages/deltas.h"

#include <inttypes.h>

#include "base/mem.h"
#include "model/wait.h"
#include "stages/recent.h"
#include "stages/usage.h"

/* Later than any record, so that the next has a delta of 0. */
#define NONE_YET UINT64_MAX

struct deltas {
	struct stage stage;
	const struct stream_info *info;
	struct delta_options options;
	unsigned int parts;
	bool has_begun;
	bool has_had_gap;
	uint64_t first_ns;
	uint64_t latest_ns;
	struct recent latest_by_scope; /* a time */
	struct recent totals;	       /* a reading for each counter, by thread */
	struct value *used;	       /* NULL unless counters are counted between events */
};

static void note_task(struct recent *recent, uint64_t key, enum record_kind kind, bool is_new)
{
	struct recent_entry *entry;

	if (kind == RECORD_EXIT) {
		/* It is kept for now: a thread has a few events after its exit record. */
		recent_finish(recent, key);
	} else if (kind == RECORD_FORK) {
		entry = recent_use(recent, key);
		*entry = (struct recent_entry){ .is_new = is_new };
		memset(entry->data, 0, recent->data_size);
	}
}

/* A tid that is used again is another thread. */
static void follow_task(struct deltas *deltas, const struct record *record)
{
	enum field scope = deltas->options.scope;
	uint64_t thread = record_identity(deltas->info, record, F_THREAD);

	if (scope == F_THREAD || (scope == F_PROCESS && record->tid == record->pid))
		note_task(&deltas->latest_by_scope, thread, record->kind, true);
	if (deltas->used)
		note_task(&deltas->totals, thread, record->kind, false);
}

static uint64_t since(uint64_t now, uint64_t then)
{
	return now > then ? now - then : 0;
}

static uint64_t advance_scope(struct deltas *deltas, const struct record *record)
{
	uint64_t key = record_identity(deltas->info, record, deltas->options.scope);
	struct recent_entry *entry = recent_use(&deltas->latest_by_scope, key);
	uint64_t delta = entry->is_new ? 0 : since(record->time_ns, entry->data[0]);

	entry->is_new = false;
	entry->data[0] = MAX(entry->data[0], record->time_ns);
	return delta;
}

static const struct value *advance_counters(struct deltas *deltas, const struct record *record)
{
	struct recent_entry *entry =
		recent_use(&deltas->totals, record_identity(deltas->info, record, F_THREAD));
	struct reading *before = (struct reading *)entry->data;
	bool maybe_forgotten = entry->is_new && (deltas->totals.forgotten || deltas->has_had_gap);

	usage_between(maybe_forgotten ? NULL : before, record->counters, deltas->info->nr_counters,
		      deltas->used);
	if (record->counters) {
		memcpy(before, record->counters, deltas->totals.data_size);
		entry->is_new = false;
	}
	return deltas->used;
}

static void advance(struct deltas *deltas, struct record *record)
{
	if (!deltas->has_begun)
		deltas->first_ns = record->time_ns;
	deltas->has_begun = true;
	if (deltas->latest_ns == NONE_YET || record->time_ns > deltas->latest_ns)
		deltas->latest_ns = record->time_ns;
	if (deltas->options.is_scoped)
		record->deltatime_ns = advance_scope(deltas, record);
	if (deltas->used && !event_is_wait(record->event))
		record->used = advance_counters(deltas, record);
}

/* Nothing is counted from before a gap, but for reltime. */
static void start_anew(struct deltas *deltas)
{
	deltas->has_had_gap = true;
	deltas->latest_ns = NONE_YET;
	recent_free(&deltas->latest_by_scope);
	recent_free(&deltas->totals);
}

static int deltas_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct deltas *deltas = container_of(sink, struct deltas, stage.sink);
	struct record copy = *record;

	if (deltas->has_begun) {
		copy.reltime_ns = since(record->time_ns, deltas->first_ns);
		if (!deltas->options.is_scoped)
			copy.deltatime_ns = since(record->time_ns, deltas->latest_ns);
	}
	if (record->kind == RECORD_EVENT)
		advance(deltas, &copy);
	else if (is_gap(record, deltas->parts))
		start_anew(deltas);
	else
		follow_task(deltas, record);
	return stage_pass(&deltas->stage, &copy, err);
}

static int deltas_close(struct record_sink *sink, struct error *err)
{
	struct deltas *deltas AUTO_FREE = container_of(sink, struct deltas, stage.sink);
	uint64_t forgotten = MAX(deltas->latest_by_scope.forgotten, deltas->totals.forgotten);
	int result = stage_close_next(&deltas->stage, err);

	if (forgotten)
		note("forgot the previous line of %" PRIu64 " threads, after lines of %d others; "
		     "their next line has a delta of 0 and unknown counters",
		     forgotten, RECENT_LIMIT);
	recent_free(&deltas->latest_by_scope);
	recent_free(&deltas->totals);
	free(deltas->used);
	return result;
}

int deltas_append(struct chain *chain, const struct delta_options *options, struct error *err)
{
	const struct stream_info *info = chain->info;
	unsigned int parts = stream_parts(info);
	bool has_counters = info->nr_counters && !(parts & PART_TITLE);
	struct deltas *deltas;

	if (options->is_scoped && fields_check(1U << options->scope, parts, err))
		return -1;
	if (!options->has_times && !has_counters)
		return 0;
	deltas = xcalloc(1, sizeof(*deltas));
	*deltas = (struct deltas){
		.stage.sink = { deltas_write, stage_flush, deltas_close },
		.info = info,
		.parts = parts,
		.options = *options,
		.latest_by_scope.data_size = sizeof(uint64_t),
		.totals.data_size = info->nr_counters * sizeof(struct reading),
		.used = has_counters ? xcalloc(info->nr_counters, sizeof(struct value)) : NULL,
	};
	chain_append(chain, &deltas->stage, info);
	return 0;
}
