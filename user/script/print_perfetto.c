// SPDX-License-Identifier: MIT
/*
 * Perfetto's protobuf: spans and waits as slices, samples with their stacks, and the rest as
 * instants.
 */
#include "base/deflater.h"
#include "base/escape.h"
#include "base/mem.h"
#include "model/frame_name.h"
#include "model/look.h"
#include "model/wait.h"
#include "script/formats.h"
#include "script/perfetto_packets.h"
#include "script/perfetto_samples.h"
#include "script/perfetto_tracks.h"
#include "script/timeline.h"
#include "script/why_text.h"

/* Packets are compressed this many bytes at a time. */
#define BATCH_BYTES (128 << 10)

struct perfetto_printer {
	struct printer printer;
	const struct layout *layout;
	struct deflater *zlib;
	struct buf packets;
	struct tracks tracks;
	struct perfetto_samples samples;
	uint64_t notices; /* the track of losses and gaps, or 0 */
	uint64_t nr_flows;
	struct buf text;
};

/* Takes what is in perfetto->text. */
static void add_text(struct perfetto_printer *perfetto, unsigned int field, struct buf *out)
{
	size_t string = proto_open(out, field);

	escape_text(out, buf_string(&perfetto->text), perfetto->text.len);
	proto_close(out, string);
	perfetto->text.len = 0;
}

static void annotate(struct perfetto_printer *perfetto, const char *name, const struct value *value,
		     struct buf *out)
{
	size_t annotation;

	if (value->state == VALUE_ABSENT || value->state == VALUE_NULL)
		return;
	annotation = proto_open(out, EVENT_ANNOTATION);
	buf_str(&perfetto->text, name);
	add_text(perfetto, ANNOTATION_NAME, out);
	if (value->state == VALUE_OK &&
	    (value->type == VALUE_INT || (value->type == VALUE_UINT && value->i >= 0))) {
		proto_uint(out, ANNOTATION_INT, value->u);
	} else if (value->state == VALUE_OK &&
		   (value->type == VALUE_FLOAT || value->type == VALUE_DOUBLE)) {
		proto_double(out, ANNOTATION_DOUBLE, value->f);
	} else {
		value_format(value, &perfetto->text);
		buf_str(&perfetto->text, value->state == VALUE_CUT ? "..." : "");
		add_text(perfetto, ANNOTATION_STRING, out);
	}
	proto_close(out, annotation);
}

static void annotate_number(struct perfetto_printer *perfetto, const char *name, uint64_t number,
			    struct buf *out)
{
	annotate(perfetto, name, &(struct value){ VALUE_UINT, .u = number }, out);
}

static void annotate_field(struct perfetto_printer *perfetto, const struct stream_field *field,
			   const struct value *value, struct buf *out)
{
	char room[SHOWN_ROOM];
	struct value shown = field_shown(field, value, room);

	annotate(perfetto, field->name, &shown, out);
}

/* Only samples can have stacks of their own. */
static void annotate_stack(struct perfetto_printer *perfetto, struct stack stack, struct buf *out)
{
	size_t annotation;

	if (!stack.depth)
		return;
	annotation = proto_open(out, EVENT_ANNOTATION);
	proto_string(out, ANNOTATION_NAME, "stack");
	for (size_t i = 0; i < stack.depth; i++) {
		buf_str(&perfetto->text, i ? " < " : "");
		frame_add_name(&stack.frames[i], &perfetto->text);
	}
	add_text(perfetto, ANNOTATION_STRING, out);
	proto_close(out, annotation);
}

/* The lines of text, as why_1, why_2 and so on. */
static void annotate_why(struct perfetto_printer *perfetto, const struct why *why, struct buf *out)
{
	struct buf text AUTO(buf_free) = {};
	unsigned int number = 0;

	why_text(perfetto->layout, why, &text);
	for (char *rest = buf_string(&text); *rest;) {
		char *name AUTO_FREE = xasprintf("why_%u", ++number);
		const char *line = strsep(&rest, "\n");

		line += strspn(line, " ");
		annotate(perfetto, name,
			 &(struct value){ VALUE_STR, .len = strlen(line), .bytes = line }, out);
	}
}

static void add_details(struct perfetto_printer *perfetto, const struct line *line, struct buf *out)
{
	const struct stream_info *info = perfetto->layout->info;
	const struct record *record = line->record;

	timeline_slice_name(line, &perfetto->text);
	add_text(perfetto, EVENT_NAME, out);
	if (line->fields & FIELD(TRACE)) {
		const struct value *args = layout_args(line->event, record);

		for (size_t i = 0; i < record->event->nr_fields; i++)
			annotate_field(perfetto, &record->event->fields[i], &args[i], out);
		for (size_t i = 0; i < record->nr_carried; i++)
			annotate_field(perfetto, &record->carried[i].field->about,
				       &record->carried[i].value, out);
	}
	if (has_queued(record))
		annotate_number(perfetto, "queued_ns", record->queued.ns, out);
	if (line->fields & FIELD(SELF) && record->self_ns != UNKNOWN_NS)
		annotate_number(perfetto, "self_ns", record->self_ns, out);
	for (size_t i = 0; record->used && i < info->nr_counters; i++)
		annotate(perfetto, info->counters[i].name, &record->used[i], out);
	if (record->why)
		annotate_why(perfetto, record->why, out);
	if (line->event->shows_stack)
		annotate_stack(perfetto, record_stack(record), out);
}

/* An instant on the other thread, which is written first: a tie would lose the arrow otherwise. */
static uint64_t start_arrow(struct perfetto_printer *perfetto, struct track_owner from,
			    const char *name, uint64_t time_ns, struct stack stack)
{
	uint64_t track = thread_track_uuid(tracks_thread(&perfetto->tracks, from));
	struct packet packet = event_open(&perfetto->packets, INSTANT, track, time_ns);

	proto_string(packet.out, EVENT_NAME, name);
	proto_fixed64(packet.out, EVENT_FLOW_START, ++perfetto->nr_flows);
	annotate_stack(perfetto, stack, packet.out);
	packet_close(packet);
	return perfetto->nr_flows;
}

/* These two return the id of the arrow, or 0 if there is none. */
static uint64_t from_waker(struct perfetto_printer *perfetto, const struct line *line)
{
	const struct record *record = line->record;
	const struct value *args = record->args;
	struct track_owner waker = { record };

	if (record->event->kind != STREAM_BLOCKED || args[BLOCKED_WAKER_TID].state != VALUE_OK)
		return 0;
	waker.pid = args[BLOCKED_WAKER_PID].u;
	waker.tid = args[BLOCKED_WAKER_TID].u;
	if (args[BLOCKED_WAKER].type == VALUE_STR && value_is_known(&args[BLOCKED_WAKER])) {
		waker.name = args[BLOCKED_WAKER].bytes;
		waker.name_len = args[BLOCKED_WAKER].len;
	}
	return start_arrow(perfetto, waker, "wake", record->time_ns,
			   line->event->shows_waker ? record_waker_stack(record)
						    : (struct stack){});
}

static uint64_t from_queue(struct perfetto_printer *perfetto, const struct record *record)
{
	const struct track_owner sender = { record, record->queued.pid, record->queued.tid,
					    record->queued.comm,
					    strnlen(record->queued.comm, COMM_SIZE) };

	if (!has_queued(record))
		return 0;
	return start_arrow(perfetto, sender, "enqueue", record->time_ns - record->duration_ns,
			   (struct stack){});
}

static void add_slice(struct perfetto_printer *perfetto, struct thread_track *thread,
		      const struct line *line)
{
	const struct record *record = line->record;
	uint64_t enqueued = from_queue(perfetto, record), woken = from_waker(perfetto, line);
	struct slice_place place = tracks_open_slice(&perfetto->tracks, thread, record);
	struct packet packet =
		event_open(place.begin, SLICE_BEGIN, place.uuid,
			   record->time_ns - MIN(record->duration_ns, record->time_ns));

	add_details(perfetto, line, packet.out);
	if (enqueued)
		proto_fixed64(packet.out, EVENT_FLOW_END, enqueued);
	packet_close(packet);
	packet = event_open(place.end, SLICE_END, place.uuid, record->time_ns);
	if (woken)
		proto_fixed64(packet.out, EVENT_FLOW_END, woken);
	packet_close(packet);
	tracks_close_slice(&perfetto->tracks, thread, place);
}

static void add_counters(struct perfetto_printer *perfetto, struct thread_track *thread,
			 const struct record *record)
{
	for (size_t i = 0; record->used && i < perfetto->layout->info->nr_counters; i++) {
		struct packet packet;

		if (record->used[i].state != VALUE_OK)
			continue;
		packet = event_open(&perfetto->packets, COUNTER,
				    tracks_counter(&perfetto->tracks, thread, i), record->time_ns);
		proto_uint(packet.out, EVENT_COUNT, record->used[i].u);
		packet_close(packet);
	}
}

static void add_event(struct perfetto_printer *perfetto, const struct line *line)
{
	const struct record *record = line->record;
	const struct track_owner owner = { record, record->pid, record->tid, record->comm,
					   comm_length(record) };
	struct thread_track *thread = tracks_thread(&perfetto->tracks, owner);

	if (has_duration(record)) {
		add_slice(perfetto, thread, line);
	} else if (record->event->kind == STREAM_SAMPLE) {
		/* --wall also has the running time that no sample fell in. */
		if (!(record->event->parts & PART_FOR_WALL) || record_location(record)->ip)
			perfetto_sample_add(&perfetto->samples, perfetto->layout, line,
					    &perfetto->packets);
	} else {
		struct packet packet = event_open(&perfetto->packets, INSTANT,
						  thread_track_uuid(thread), record->time_ns);

		add_details(perfetto, line, packet.out);
		packet_close(packet);
	}
	add_counters(perfetto, thread, record);
	tracks_tidy(&perfetto->tracks);
}

static void add_notice(struct perfetto_printer *perfetto, const struct record *record)
{
	struct packet packet;

	perfetto->notices = perfetto->notices ?: tracks_global(&perfetto->tracks, "btscript");
	packet = event_open(&perfetto->packets, INSTANT, perfetto->notices, record->time_ns);
	proto_string(packet.out, EVENT_NAME, record->kind == RECORD_LOST ? "lost" : "gap");
	if (record->kind == RECORD_LOST)
		annotate_number(perfetto, "lost", record->lost, packet.out);
	packet_close(packet);
}

static void write_batch(struct perfetto_printer *perfetto, struct buf *out)
{
	size_t packet, compressed;

	if (!perfetto->packets.len)
		return;
	packet = proto_open(out, TRACE_PACKET);
	compressed = proto_open(out, PACKET_COMPRESSED);
	deflater_add(perfetto->zlib, &perfetto->packets, true, out);
	proto_close(out, compressed);
	proto_close(out, packet);
}

static void perfetto_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct perfetto_printer *perfetto = container_of(printer, struct perfetto_printer, printer);

	if (line->event)
		add_event(perfetto, line);
	else
		add_notice(perfetto, line->record);
	if (perfetto->packets.len >= BATCH_BYTES)
		write_batch(perfetto, out);
}

static void perfetto_flush(struct printer *printer, struct buf *out)
{
	struct perfetto_printer *perfetto = container_of(printer, struct perfetto_printer, printer);

	tracks_release(&perfetto->tracks);
	write_batch(perfetto, out);
}

static void perfetto_finish(struct printer *printer, struct buf *out)
{
	struct perfetto_printer *perfetto AUTO_FREE =
		container_of(printer, struct perfetto_printer, printer);

	perfetto_flush(printer, out);
	tracks_free(&perfetto->tracks);
	perfetto_samples_free(&perfetto->samples);
	deflater_free(perfetto->zlib);
	buf_free(&perfetto->packets);
	buf_free(&perfetto->text);
}

struct printer *perfetto_start(const struct layout *layout, struct buf *out)
{
	struct perfetto_printer *perfetto = xcalloc(1, sizeof(*perfetto));

	perfetto->printer = (struct printer){ perfetto_print, perfetto_finish, perfetto_flush };
	perfetto->layout = layout;
	perfetto->zlib = deflater_new(WRAP_ZLIB);
	perfetto->tracks = (struct tracks){ layout, &perfetto->packets };
	packet_close(packet_open(out, NULL, STATE_CLEARED, PACKET_INTERNED));
	return &perfetto->printer;
}
