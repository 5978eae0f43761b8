// SPDX-License-Identifier: MIT
#include "host/bpf/stream.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "host/bpf/stream_state.h"
#include "host/bpf/tracer_waits.h"
#include "symbols/kernel_names.h"

/* Covers the kernel's records of mappings, which are stamped before they become visible. */
#define SLACK_NS NSEC_PER_MSEC
#define LOOK_FOR_MISSES_NS NSEC_PER_SEC
#define MAX_WAKE_BYTES (1 << 20)
/* At the end, how long to wait for a writer that was preempted in the middle of a record. */
#define LAST_WRITER_MS 2000
/* When a thread that is woken and has no CPU gets its stack taken, and when it is too late. */
#define COLLECT_STACKS_NS (100 * NSEC_PER_MSEC)
#define GIVE_UP_STACKS_NS NSEC_PER_SEC

static bool needs_names(const struct stream_options *options, const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_sites; i++)
		if (plan->sites[i].abi.raw_size &&
		    format_names_addresses(plan->sites[i].event->format))
			return true;
	return options->naming.ip || plan->config.max_frames || plan->nr_with_hook[HOOK_SAMPLER];
}

static void describe_host(struct stream *stream, const char *command_line)
{
	uname(&stream->names);
	stream->host = (struct stream_host){
		.name = stream->names.nodename,
		.kernel = stream->names.release,
		.command_line = command_line,
		.has_wall_offset = true,
		.wall_offset_ns = clock_ns(CLOCK_REALTIME) - monotonic_ns(),
	};
	stream->unpacker.info.hosts = stream->unpacker.record.host = &stream->host;
	stream->unpacker.info.nr_hosts = 1;
}

static void tell_waits_of_run(struct stream *stream)
{
	const struct tracer *tracer = stream->tracer;

	if (stream->waits)
		wait_queue_set_run(stream->waits, tracer->state->from_ns + tracer->clock_offset_ns,
				   tracer->state->running
					   ? UINT64_MAX
					   : tracer->state->until_ns + tracer->clock_offset_ns);
}

static int start(struct stream *stream, const struct stream_options *options, struct error *err)
{
	const struct plan_request *request = &options->request;
	struct tracer *tracer;
	uint64_t ring_size;

	if (rings_choose_size(options->buffer_bytes, &ring_size, err))
		return -1;
	if (request->capture.owner_parts & PART_CGROUP &&
	    !(stream->cgroups = cgroup_names_open(err)))
		return -1;
	tracer = stream->tracer = tracer_open(request, MIN(ring_size / 8, MAX_WAKE_BYTES), err);
	if (!tracer || rings_open(&stream->rings, tracer, ring_size, err))
		return -1;
	stream->order = order_new(stream->rings.rings, stream->rings.count);
	unpacker_init(&stream->unpacker, &tracer->plan);
	describe_host(stream, options->command_line);
	stream->sheets = sheets_open(tracer, &stream->unpacker);

	if (plan_streams_waits(&tracer->plan))
		stream->waits = wait_queue_new(&stream->unpacker);
	if (request->nr_counted || stream->waits) {
		stream->counters = cpu_counters_open(tracer, err);
		stream->slots = stream->counters ? slots_open(tracer, err) : NULL;
		if (!stream->slots)
			return -1;
	}
	if (options->task_events || needs_names(options, &tracer->plan)) {
		stream->sideband =
			sideband_open(request->target, request->command_pid, &options->naming, err);
		if (!stream->sideband)
			return -1;
		unnamed_init(&stream->unnamed, sideband_symbolizer(stream->sideband));
		stream->kernel_names = kernel_names_from(sideband_symbolizer(stream->sideband));
		stream->unpacker.info.kernel_names = &stream->kernel_names;
		stream->unpacker.info.late_names =
			symbolizer_late_names(sideband_symbolizer(stream->sideband));
	}
	stream->next_look_ns = monotonic_ns() + LOOK_FOR_MISSES_NS;
	if (tracer_start(tracer, err))
		return -1;
	stream->unpacker.info.start_ns = tracer->state->from_ns + tracer->clock_offset_ns;
	if (needs_names(options, &tracer->plan)) {
		stream->deputy = deputy_start(stream->order);
		symbolizer_on_stall(sideband_symbolizer(stream->sideband),
				    deputy_hook(stream->deputy));
	}
	tell_waits_of_run(stream);
	return 0;
}

struct stream *stream_open(const struct stream_options *options, struct error *err)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->naming = options->naming;
	stream->notes = options->notes;
	stream->task_events = options->task_events;
	if (!start(stream, options, err))
		return stream;
	stream_close(stream);
	return NULL;
}

void stream_close(struct stream *stream)
{
	wait_queue_free(stream->waits);
	sheets_close(stream->sheets);
	if (stream->sideband)
		sideband_close(stream->sideband);
	deputy_stop(stream->deputy);
	introductions_free(&stream->introductions);
	cgroup_names_close(stream->cgroups);
	slots_close(stream->slots);
	cpu_counters_close(stream->counters);
	unpacker_free(&stream->unpacker);
	order_free(stream->order);
	rings_close(&stream->rings);
	tracer_close(stream->tracer);
	strmap_free(&stream->causes, NULL);
	free(stream);
}

const struct stream_info *stream_info(const struct stream *stream)
{
	return &stream->unpacker.info;
}

struct load_hook stream_load_hook(const struct stream *stream)
{
	return tracer_load_hook(stream->tracer);
}

void stream_wake_fds(const struct stream *stream, int fds[STREAM_WAKE_FDS])
{
	fds[0] = stream->rings.wake_fd;
	fds[1] = stream->slots ? slots_alert_fd(stream->slots) : -1;
}

/* A failure shows as waits that lack their stacks. */
static void collect_overdue_stacks(struct stream *stream)
{
	uint64_t now_ns = monotonic_ns();

	if (now_ns < stream->next_visit_ns ||
	    now_ns - COLLECT_STACKS_NS < wait_queue_oldest_ns(stream->waits))
		return;
	if (tracer_waits_visit(stream->tracer, &(struct error){ 0 }) <= 0)
		stream->next_visit_ns = monotonic_ns() + COLLECT_STACKS_NS;
}

/* Rows wait in the kernel until their interval is over; but a cgroup's name may not last. */
static uint64_t rows_due_ns(const struct stream *stream)
{
	uint64_t length_ns = stream->tracer->plan.config.shortcuts.interval_ns;
	uint64_t from_ns = stream->tracer->state->from_ns, now_ns = tracer_now(stream->tracer);

	if (stream->cgroups)
		return now_ns;
	return length_ns ? now_ns - (now_ns - from_ns) % length_ns : 0;
}

void stream_poll(struct stream *stream)
{
	uint64_t watermark_ns;

	if (stream->waits && stream->tracer->state->running)
		collect_overdue_stacks(stream);
	rings_acknowledge(&stream->rings);
	stream->lost_before_round = stream->tracer->state->lost;
	watermark_ns = order_scan(stream->order, tracer_now(stream->tracer));
	stream->limit_ns = MAX(watermark_ns, SLACK_NS) - SLACK_NS;
	if (stream->sideband)
		sideband_drain(stream->sideband);
	if (stream->sheets)
		sheets_collect(stream->sheets, rows_due_ns(stream));
	if (stream->slots) {
		cpu_counters_follow_hotplug(stream->counters);
		slots_harvest(stream->slots, HARVEST_DEAD, NULL, NULL);
	}
	if (monotonic_ns() >= stream->next_look_ns) {
		stream->next_look_ns = monotonic_ns() + LOOK_FOR_MISSES_NS;
		stream_tell_of_misses(stream);
	}
}

static bool has_all_until(struct stream *stream, uint64_t time_ns)
{
	if (stream->sheets)
		sheets_collect(stream->sheets, time_ns);
	return order_scan(stream->order, tracer_now(stream->tracer)) >= time_ns &&
	       (!stream->sheets || sheets_complete_ns(stream->sheets) >= time_ns);
}

int stream_stop(struct stream *stream, struct error *err)
{
	uint64_t stopped_ns;
	int waited_ms = 0, more;

	tracer_stop(stream->tracer);
	tell_waits_of_run(stream);
	more = tracer_waits_visit(stream->tracer, err);
	stream->is_last_round = more <= 0;
	stopped_ns = tracer_now(stream->tracer);
	while (!has_all_until(stream, stopped_ns) && waited_ms++ < LAST_WRITER_MS)
		usleep(1000);
	stream->cut_short = waited_ms > LAST_WRITER_MS;
	stream_poll(stream);
	stream->limit_ns = tracer_now(stream->tracer);
	return more;
}

static const struct record *hand_out(struct stream *stream, struct record *record)
{
	stream->latest_ns = MAX(stream->latest_ns, record->time_ns);
	record->time_ns += stream->tracer->clock_offset_ns;
	record->host = &stream->host;
	return record;
}

static const struct record *next_task_record(struct stream *stream, uint64_t time_ns)
{
	const struct record *task;

	while ((task = sideband_advance(stream->sideband, time_ns))) {
		if (!stream->task_events)
			continue;
		introductions_see(&stream->introductions, task);
		stream->aside = *task;
		stream->aside.time_ns = MAX(task->time_ns, stream->latest_ns);
		return hand_out(stream, &stream->aside);
	}
	return NULL;
}

/* It stands just before the first event that came after the loss, or after the last of all. */
static const struct record *loss_record(struct stream *stream, uint64_t count)
{
	const struct bt_record *next = stream->waiting;

	stream->lost += count;
	stream->aside = (struct record){
		.kind = RECORD_LOST,
		.time_ns = MAX(next ? next->time_ns : stream->limit_ns, stream->latest_ns),
		.cpu = next ? next->cpu : 0,
		.lost = count,
	};
	return hand_out(stream, &stream->aside);
}

static void attach_frames(struct stream *stream, struct record *record)
{
	const struct bt_ticket *ticket = stream->unpacker.ticket;
	bool has_stack = record->event->parts & PART_STACK;
	unsigned int flags = has_stack && !record->ip.ip ? LOCATE_BY_LEAF : 0;

	if ((has_stack || record->ip.ip) &&
	    (stream->naming.ip || record->event->kind == STREAM_SAMPLE))
		flags |= NAME_LOCATION;
	if (ticket && ticket->code_version)
		sideband_meet(stream->sideband, record->pid, ticket->code_version);
	unnamed_attach(&stream->unnamed, record, has_stack ? &stream->unpacker.stack : NULL, flags);
}

/* It is a loss, though none that BPF has counted. */
static const struct record *malformed_record(struct stream *stream)
{
	const struct record *loss = loss_record(stream, 1);

	stream->lost--;
	stream->malformed++;
	stream->waiting = NULL;
	return loss;
}

static const struct record *event_record(struct stream *stream)
{
	struct record *record = &stream->unpacker.record;

	if (!unpacker_unpack(&stream->unpacker, stream->waiting, order_size_of(stream->waiting)))
		return malformed_record(stream);
	stream->late += stream->waiting->time_ns < stream->latest_ns;
	if (stream->repeated++ == stream->unpacker.repeats) {
		stream->waiting = NULL;
		stream->repeated = 0;
	}
	if (record->busy_since_ns > BT_LONG_AGO)
		record->busy_since_ns += stream->tracer->clock_offset_ns;
	if (stream->cgroups)
		record->cgroup = cgroup_name(stream->cgroups, stream->unpacker.cgroup_id);
	if (stream->sideband)
		attach_frames(stream, record);
	return hand_out(stream, record);
}

static const struct bt_record *next_raw(struct stream *stream)
{
	const struct bt_record *raw = order_next(stream->order, stream->limit_ns);

	return raw && stream->deputy ? order_keep(stream->order, raw) : raw;
}

static const struct record *next_record(struct stream *stream)
{
	const struct bt_record *raw = stream->waiting;
	const struct record *task;
	int32_t newly_lost;

	if (!raw)
		raw = stream->waiting = next_raw(stream);
	if (stream->sideband &&
	    (task = next_task_record(stream, raw ? raw->time_ns : stream->limit_ns)))
		return task;
	if (raw && stream->task_events && raw->tid != raw->pid &&
	    introduce(&stream->introductions, raw->pid, &stream->aside)) {
		stream->aside.time_ns = MAX(raw->time_ns, stream->latest_ns);
		stream->aside.cpu = raw->cpu;
		return hand_out(stream, &stream->aside);
	}
	if (raw) {
		newly_lost = (int32_t)(raw->lost - (uint32_t)stream->lost);
		return newly_lost > 0 ? loss_record(stream, newly_lost) : event_record(stream);
	}
	if (stream->lost_before_round > stream->lost &&
	    (order_is_drained(stream->order) || !stream->tracer->state->running))
		return loss_record(stream, stream->lost_before_round - stream->lost);
	return NULL;
}

static const struct record *next_among_waits(struct stream *stream)
{
	uint64_t due_ns =
		MAX(stream->limit_ns + stream->tracer->clock_offset_ns, GIVE_UP_STACKS_NS) -
		GIVE_UP_STACKS_NS;
	const struct record *record;

	while (!(record = wait_queue_next(stream->waits, 0))) {
		record = next_record(stream);
		if (!record)
			return wait_queue_next(stream->waits,
					       stream->is_last_round ? UINT64_MAX : due_ns);
		if (!wait_queue_take(stream->waits, record))
			break;
	}
	return record;
}

/* Rows, and at the end the begins that are still held. Neither has a place in time order. */
static const struct record *next_kept_back(struct stream *stream)
{
	struct record *record = stream->sheets ? sheets_next(stream->sheets) : NULL;

	if (!record && stream->is_last_round &&
	    pads_next(&stream->pads, stream->tracer, &stream->unpacker)) {
		record = &stream->unpacker.record;
		record->late = NULL;
	}
	if (!record)
		return NULL;
	if (stream->cgroups && record->kind == RECORD_EVENT)
		record->cgroup = cgroup_name(stream->cgroups, stream->unpacker.cgroup_id);
	record->time_ns += stream->tracer->clock_offset_ns;
	record->host = &stream->host;
	return record;
}

const struct record *stream_next(struct stream *stream)
{
	const struct record *record =
		stream->waits ? next_among_waits(stream) : next_record(stream);

	return record ?: next_kept_back(stream);
}

uint64_t stream_complete_ns(const struct stream *stream)
{
	uint64_t limit_ns = stream->limit_ns;

	if (stream->sheets && stream->tracer->plan.config.shortcuts.interval_ns)
		limit_ns = MIN(limit_ns, sheets_complete_ns(stream->sheets));
	limit_ns += stream->tracer->clock_offset_ns;
	return stream->waits ? MIN(limit_ns, wait_queue_oldest_ns(stream->waits)) : limit_ns;
}
