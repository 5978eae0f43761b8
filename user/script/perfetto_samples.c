// SPDX-License-Identifier: MIT
#include "script/perfetto_samples.h"

#include "base/escape.h"
#include "model/frame_name.h"
#include "script/perfetto_packets.h"
#include "script/timeline.h"

/* Past this, all is forgotten and defined anew. */
#define MAX_KNOWN_BYTES (16 << 20)
#define ENTRY_OVERHEAD 96

enum {
	INTERNED_ID = 1,
	INTERNED_TEXT,
};
enum {
	MAPPING_PATH = 7,
};
enum {
	FRAME_NAME = 2,
	FRAME_MAPPING,
};
enum {
	STACK_FRAME = 2,
};
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID,
	SAMPLE_TID,
	SAMPLE_STACK,
};

/* `content` has all fields but the id, and is emptied. */
static uint64_t intern(struct perfetto_samples *samples, enum interned_kind kind,
		       struct buf *content)
{
	static const unsigned int fields[NR_INTERNED_KINDS] = {
		[INTERNED_NAME] = 5,  [INTERNED_PATH] = 17, [INTERNED_MAPPING] = 19,
		[INTERNED_FRAME] = 6, [INTERNED_STACK] = 7,
	};
	size_t count = samples->known[kind].count;
	uint64_t id =
		1 + strmap_add(&samples->known[kind], buf_string(content), content->len)->index;

	if (id > count) {
		size_t definition = proto_open(&samples->fresh, fields[kind]);

		proto_uint(&samples->fresh, INTERNED_ID, id);
		buf_append(&samples->fresh, content);
		proto_close(&samples->fresh, definition);
		samples->bytes += content->len + ENTRY_OVERHEAD;
	}
	content->len = 0;
	return id;
}

static uint64_t intern_text(struct perfetto_samples *samples, enum interned_kind kind,
			    const char *text)
{
	size_t string = proto_open(&samples->content, INTERNED_TEXT);

	escape_text(&samples->content, text, strlen(text));
	proto_close(&samples->content, string);
	return intern(samples, kind, &samples->content);
}

/* The reader puts a slash before a path. */
static uint64_t intern_frame(struct perfetto_samples *samples, const struct frame *frame)
{
	const char *file = frame->dso ?: "[unknown]";
	uint64_t path = intern_text(samples, INTERNED_PATH, file + (*file == '/'));
	uint64_t name, mapping;

	samples->text.len = 0;
	frame_add_name(frame, &samples->text);
	name = intern_text(samples, INTERNED_NAME, buf_string(&samples->text));
	proto_uint(&samples->content, MAPPING_PATH, path);
	mapping = intern(samples, INTERNED_MAPPING, &samples->content);
	proto_uint(&samples->content, FRAME_NAME, name);
	proto_uint(&samples->content, FRAME_MAPPING, mapping);
	return intern(samples, INTERNED_FRAME, &samples->content);
}

static uint64_t intern_stack(struct perfetto_samples *samples, const struct line *line)
{
	struct stack stack =
		line->event->shows_stack ? record_stack(line->record) : (struct stack){};

	if (!stack.depth)
		stack = (struct stack){ record_location(line->record), 1 };
	for (size_t i = stack.depth; i--;)
		proto_uint(&samples->stack, STACK_FRAME, intern_frame(samples, &stack.frames[i]));
	return intern(samples, INTERNED_STACK, &samples->stack);
}

static void forget(struct perfetto_samples *samples)
{
	for (enum interned_kind kind = 0; kind < NR_INTERNED_KINDS; kind++)
		strmap_free(&samples->known[kind], NULL);
	samples->bytes = 0;
}

void perfetto_sample_add(struct perfetto_samples *samples, const struct layout *layout,
			 const struct line *line, struct buf *out)
{
	const struct record *record = line->record;
	unsigned int flags = samples->bytes > MAX_KNOWN_BYTES ? STATE_CLEARED : STATE_NEEDED;
	struct packet packet;
	uint64_t stack;

	if (flags == STATE_CLEARED)
		forget(samples);
	stack = intern_stack(samples, line);
	if (samples->fresh.len) {
		packet = packet_open(out, NULL, flags, PACKET_INTERNED);
		buf_append(out, &samples->fresh);
		packet_close(packet);
		samples->fresh.len = 0;
	}
	packet = packet_open(out, &record->time_ns, STATE_NEEDED, PACKET_SAMPLE);
	proto_uint(out, SAMPLE_CPU, record->event->parts & PART_CPU ? record->cpu : 0);
	proto_uint(out, SAMPLE_PID, timeline_id(layout, record, record->pid));
	proto_uint(out, SAMPLE_TID, timeline_id(layout, record, record->tid));
	proto_uint(out, SAMPLE_STACK, stack);
	packet_close(packet);
}

void perfetto_samples_free(struct perfetto_samples *samples)
{
	forget(samples);
	buf_free(&samples->fresh);
	buf_free(&samples->text);
	buf_free(&samples->content);
	buf_free(&samples->stack);
}
