// SPDX-License-Identifier: MIT
#include "recording/perf_reader.h"

#include <inttypes.h>

#include "base/mem.h"
#include "parse/trace/perf_record.h"
#include "recording/perf_deferred.h"
#include "recording/perf_events.h"
#include "recording/perf_features.h"
#include "recording/perf_names.h"
#include "recording/perf_queue.h"
#include "recording/perf_stream.h"
#include "recording/perf_threads.h"
#include "symbols/kernel_names.h"

struct perf_reader {
	struct file_reader file;
	struct input *input;
	struct naming naming;
	struct perf_header header;
	struct perf_events *events;
	struct perf_stream stream;
	struct perf_queue *queue;
	struct perf_deferred *deferred; /* or NULL */
	struct perf_threads threads;
	struct idmap cgroups; /* paths by id */
	struct perf_names names;
	struct kernel_names kernel_names;
	struct stream_info info;

	struct record record;
	/* The last sample, which has more to give while it has `counts`. */
	struct perf_sample sample;
	const struct perf_header_event *sampled;
	const struct cursor *user_chain; /* if it was deferred, and has come */
	struct idmap totals;		 /* the last of each counter that samples read */

	uint64_t latest_ns; /* of a sample */
	uint64_t latest_other_ns;
	uint64_t lost_in_rings;
	uint64_t lost_by_counters;
	uint64_t nr_late;
	uint64_t nr_malformed;
	uint64_t first_malformed_ns;
	bool too_many_threads;
	enum {
		READING,
		DRAINING_QUEUE,
		DRAINING_DEFERRED,
		ENDED,
	} stage;
};

bool is_perf_data(struct input *input)
{
	struct cursor start = input_peek(input, PERF_MAGIC_SIZE);
	const void *magic = cursor_take(&start, PERF_MAGIC_SIZE);

	return magic && (!memcmp(magic, PERF_MAGIC, PERF_MAGIC_SIZE) ||
			 !memcmp(magic, PERF_MAGIC_SWAPPED, PERF_MAGIC_SIZE) ||
			 !memcmp(magic, PERF_MAGIC_VERSION_1, PERF_MAGIC_SIZE));
}

/* The functions that take a record return whether they have left one in reader->record. */
static bool reject(struct perf_reader *reader)
{
	if (!reader->nr_malformed++)
		reader->first_malformed_ns = reader->latest_ns;
	return false;
}

static bool give_event(struct perf_reader *reader, const struct perf_header_event *event,
		       uint64_t period)
{
	const struct perf_sample *sample = &reader->sample;
	struct record *record = &reader->record;

	record_clear(record);
	record->time_ns = sample->time_ns;
	record->pid = sample->pid;
	record->tid = sample->tid;
	record->cpu = sample->cpu;
	record->host = &reader->header.host;
	record->ip.ip = sample->ip;
	record->period = period;
	record->addr = sample->addr;
	record->cgroup = sample->cgroup ? idmap_get(&reader->cgroups, sample->cgroup) : NULL;
	if (!perf_events_fill(reader->events, event, sample->raw, record))
		return false;
	if (!windows_overlap(window_at(record->time_ns), reader->file.window)) {
		file_totals_count(&reader->file.skipped, record);
		return false;
	}
	reader->nr_late += record->time_ns < reader->latest_ns;
	perf_threads_name(&reader->threads, record);
	perf_names_attach(&reader->names, &reader->sampled->attr, sample, reader->user_chain,
			  record);
	return true;
}

/* With :S, a sample stands for each event of its group that has counted since the last one. */
static bool take_count(struct perf_reader *reader)
{
	const struct perf_event_attr *attr = &reader->sampled->attr;
	const struct perf_header_event *event;
	uint64_t total, id, key, period;
	uint64_t *last;

	perf_sample_take_count(attr, &reader->sample.counts, &total, &id);
	event = idmap_get(&reader->header.events_by_id, id);
	/* An inherited counter is read for the sampled thread alone. */
	key = attr->inherit ? id ^ (uint64_t)reader->sample.tid << 40 : id;
	last = idmap_get(&reader->totals, key);
	if (!event || (!last && reader->totals.count == MAX_PERF_IDS))
		return reject(reader);
	if (!last) {
		last = xcalloc(1, sizeof(*last));
		idmap_put(&reader->totals, key, last);
	}
	period = total >= *last ? total - *last : total;
	*last = total;
	return period && give_event(reader, event, period);
}

static bool take_sample(struct perf_reader *reader, const struct perf_header_event *event,
			const struct stored_record *stored)
{
	struct perf_sample *sample = &reader->sample;

	reader->sampled = event;
	if (!perf_sample_parse(&event->attr, stored, sample) ||
	    (wraps_off_cpu(event) && !perf_sample_unwrap_off_cpu(sample))) {
		sample->counts.left = 0;
		return reject(reader);
	}
	/* Sums over the run belong at its end, and not centuries later. */
	if (sample->time_ns >= OFF_CPU_SUMS_NS && is_bpf_output(&event->attr))
		sample->time_ns = MAX(reader->latest_ns, reader->latest_other_ns);
	reader->latest_ns = MAX(reader->latest_ns, sample->time_ns);
	if (!(event->attr.read_format & PERF_FORMAT_ID))
		sample->counts.left = 0;
	return !sample->counts.left && give_event(reader, event, sample->period);
}

static bool give_other(struct perf_reader *reader, const struct record *record)
{
	reader->latest_other_ns = MAX(reader->latest_other_ns, record->time_ns);
	if (window_is_empty(reader->file.window)) {
		file_totals_count(&reader->file.skipped, record);
		return false;
	}
	reader->record = *record;
	reader->record.host = &reader->header.host;
	perf_threads_name(&reader->threads, &reader->record);
	return true;
}

static bool take_task(struct perf_reader *reader, const struct perf_record *parsed)
{
	const struct record *record = &parsed->record;

	if (!perf_threads_follow(&reader->threads, record))
		reader->too_many_threads = true;
	if (parsed->predates_run)
		symbolizer_thread(reader->names.symbolizer, record->pid, record->tid);
	else
		symbolizer_task(reader->names.symbolizer, record);
	return give_other(reader, record);
}

/*
 * A ring tells of a loss only when it next has room. So at its end perf asks each counter for its
 * losses, and writes those with no time. They include all that the rings have told.
 */
static bool take_loss(struct perf_reader *reader, const struct stored_record *stored,
		      const struct perf_record *parsed)
{
	if (stored->type == PERF_RECORD_LOST) {
		reader->lost_in_rings += parsed->record.lost;
	} else if (stored->misc & MISC_LOST_TO_FILTER) {
		return false;
	} else if (!parsed->trailer.time_ns) {
		reader->lost_by_counters += parsed->record.lost;
		return false;
	}
	return give_other(reader, &parsed->record);
}

static bool take_cgroup(struct perf_reader *reader, struct cursor body)
{
	uint64_t id = cursor_u64(&body);
	const char *path = cursor_string(&body);

	if (body.failed)
		return reject(reader);
	if (reader->cgroups.count < MAX_PERF_CGROUPS)
		free(idmap_put(&reader->cgroups, id, xstrndup(path, PATH_MAX)));
	return false;
}

static bool take_record(struct perf_reader *reader, const struct stored_record *stored)
{
	const struct perf_header_event *event = perf_header_event_of(&reader->header, stored);
	struct perf_record parsed;

	if (stored->type == PERF_RECORD_SAMPLE)
		return event ? take_sample(reader, event, stored) : reject(reader);
	if (stored->type == PERF_RECORD_CGROUP)
		return take_cgroup(reader, stored_body(stored));
	/* perf's own side-band events are not among those that it describes. */
	event = event ?: reader->header.events[0];
	if (!perf_record_parse(stored, stored->size,
			       event->attr.sample_id_all ? event->attr.sample_type : 0, &parsed))
		return stored->type <= PERF_RECORD_LOST_SAMPLES && reject(reader);
	switch (parsed.kind) {
	case PERF_KIND_CODE_MAPPING:
		if (!is_guest_mode(stored_mode(stored)))
			perf_names_map(&reader->names, &parsed.mapping);
		return false;
	case PERF_KIND_TASK:
		return take_task(reader, &parsed);
	case PERF_KIND_LOST:
		return take_loss(reader, stored, &parsed);
	default:
		return false;
	}
}

static bool take_end(struct perf_reader *reader)
{
	struct record loss = { .kind = RECORD_LOST, .time_ns = reader->latest_ns };

	reader->stage = ENDED;
	if (reader->nr_malformed)
		input_damage(reader->input,
			     "%" PRIu64
			     " malformed records were left out, the first after time " TIME_FORMAT,
			     reader->nr_malformed, TIME_PARTS(reader->first_malformed_ns));
	if (reader->too_many_threads)
		input_damage(reader->input, "past %d threads at once, names are missing",
			     MAX_PERF_THREADS);
	loss.lost = reader->lost_by_counters - reader->lost_in_rings;
	return reader->lost_by_counters > reader->lost_in_rings && give_other(reader, &loss);
}

/* Moves one record from the file towards the queue. */
static int read_more(struct perf_reader *reader, struct error *err)
{
	const struct stored_record *stored;
	uint64_t offset;
	uint32_t type;

	if (!perf_stream_next(&reader->stream, &stored, &offset)) {
		perf_queue_finish(reader->queue);
		reader->stage = DRAINING_QUEUE;
		return 0;
	}
	type = stored->type;
	if (type < PERF_TOOL_RECORDS)
		return perf_queue_add(reader->queue, stored, offset, err);
	if (type == PERF_TOOL_AUXTRACE_INFO || type == PERF_TOOL_AUXTRACE)
		return perf_feature_check(FEATURE_AUXTRACE, reader->input, err);
	if (type == PERF_TOOL_FINISHED_ROUND)
		perf_queue_end_round(reader->queue);
	if (type == PERF_TOOL_BUILD_ID && !perf_feature_parse(&reader->header, FEATURE_BUILD_ID,
							      cursor_over(stored, stored->size)))
		reject(reader);
	return 0;
}

/* For when no record is due. Returns as step() does. */
static int refill(struct perf_reader *reader, struct error *err)
{
	if (reader->stage == READING)
		return read_more(reader, err);
	if (reader->stage == DRAINING_DEFERRED || !reader->deferred)
		return take_end(reader);
	perf_deferred_finish(reader->deferred);
	reader->stage = DRAINING_DEFERRED;
	return 0;
}

/* Returns 1 if it has left a record, else 0 or -1. */
static int step(struct perf_reader *reader, struct error *err)
{
	const struct stored_record *stored;
	int got;

	if (reader->sample.counts.left)
		return take_count(reader);
	if (reader->deferred &&
	    (stored = perf_deferred_next(reader->deferred, &reader->user_chain)))
		return take_record(reader, stored);
	got = perf_queue_next(reader->queue, &stored, err);
	if (got <= 0)
		return got < 0 ? -1 : refill(reader, err);
	if (!reader->deferred)
		return take_record(reader, stored);
	perf_deferred_add(reader->deferred, stored);
	return 0;
}

static int reader_next(struct record_source *source, const struct record **record,
		       struct error *err)
{
	struct perf_reader *reader = container_of(source, struct perf_reader, file.source);
	int got = 0;

	while (!got && reader->stage != ENDED)
		got = step(reader, err);
	*record = &reader->record;
	return got;
}

static void reader_report(const struct file_reader *file, struct loss_notes *notes)
{
	const struct perf_reader *reader = container_of(file, struct perf_reader, file);

	symbolizer_report(reader->names.symbolizer, notes);
	if (reader->stream.lacks_tail && !reader->input->abandoned)
		loss_notes_add(
			notes,
			"%s: perf did not write the end of its compressed data, so the last events are missing; to have all, record without -z",
			reader->input->name);
	if (reader->names.nr_without_user)
		loss_notes_add(
			notes,
			"%s: %" PRIu64
			" stacks lack their user frames, which were deferred and never came; to have all, record without `defer`",
			reader->input->name, reader->names.nr_without_user);
	if (reader->nr_late)
		loss_notes_add(notes,
			       "%s: %" PRIu64 " events were written too late to be put in order",
			       reader->input->name, reader->nr_late);
}

static void reader_close(struct record_source *source)
{
	struct perf_reader *reader = container_of(source, struct perf_reader, file.source);

	perf_names_free(&reader->names);
	perf_deferred_free(reader->deferred);
	perf_queue_free(reader->queue);
	perf_stream_free(&reader->stream);
	perf_threads_free(&reader->threads);
	perf_events_free(reader->events);
	perf_header_free(&reader->header);
	idmap_free(&reader->totals, free);
	idmap_free(&reader->cgroups, free);
	free(reader);
}

static bool has_user_stacks(const struct perf_header *header)
{
	for (size_t i = 0; i < header->nr_events; i++) {
		if (header->events[i]->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	}
	return false;
}

struct file_reader *perf_data_open(struct input *input, const struct naming *naming,
				   struct file_opener *opener, struct error *err)
{
	struct perf_reader *reader = xcalloc(1, sizeof(*reader));

	if (perf_header_read(&reader->header, input, err)) {
		reader_close(&reader->file.source);
		return NULL;
	}
	reader->input = input;
	reader->naming = *naming;
	/* perf shows inlined calls only in stacks that it unwinds by DWARF. */
	reader->naming.inlines &= has_user_stacks(&reader->header);
	reader->events = perf_events_new(&reader->header, input);
	reader->stream = (struct perf_stream){ .input = input, .end = reader->header.data_end };
	reader->queue = perf_queue_new(&reader->header, input);
	reader->deferred = perf_deferred_new(&reader->header);
	perf_names_init(&reader->names, &reader->header, &reader->naming, opener);
	reader->kernel_names = kernel_names_from(reader->names.symbolizer);
	reader->info = *perf_events_info(reader->events);
	reader->info.kernel_names = &reader->kernel_names;
	if (!input->is_file)
		reader->info.late_names = symbolizer_late_names(reader->names.symbolizer);
	reader->file = (struct file_reader){
		.source = { &reader->info, reader_next, reader_close },
		.format = "perf.data",
		.window = ALL_TIME,
		.skipped = NO_TOTALS,
		.report = reader_report,
	};
	return &reader->file;
}
