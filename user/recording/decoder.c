// SPDX-License-Identifier: MIT
#include "recording/decoder.h"

#include "base/mem.h"
#include "model/late_names.h"
#include "model/wait.h"
#include "recording/owners.h"
#include "symbols/demangle.h"

#define NO_CUT UINT64_MAX

struct origin {
	enum record_kind kind;
	uint32_t pid;
	uint32_t tid;
	uint32_t remembered; /* where its numbers start */
	char comm[COMM_SIZE];
	const struct stream_host *host;
	const struct stream_event *event;
};

struct name {
	const char *stored;
	const char *as_symbol; /* NULL until it is needed; allocated if it is not `stored` */
};

struct stack_room {
	struct frame *frames;
	size_t capacity;
};

struct decoder {
	const struct stream_info *info;
	const struct naming *naming;
	struct redeemer *redeemer;
	struct cursor times, fields, bytes, calls, cuts, languages, shared;
	struct owners_reader owners;
	uint64_t time_ns;
	uint64_t entry_sp;
	uint64_t until_call; /* records until the next one with an entry_sp; 0 if there is none */
	uint64_t cut_ns;
	uint64_t until_cut; /* records before the next cut; NO_CUT if there is none */

	/* What the chunk has defined so far. */
	struct origin *origins;
	size_t nr_origins;
	struct frame *frames;
	size_t nr_frames;
	struct name *names;
	size_t nr_names;
	size_t demangled_bytes;
	uint64_t *remembered;
	size_t nr_remembered;

	struct record record;
	struct value args[MAX_STREAM_ARGS];
	struct reading *counters;
	struct stack_room stack;
	struct record waker;
	struct stack_room waker_stack;
	struct frame mentions[MAX_MENTIONS];
	size_t nr_mentions;
};

struct decoder *decoder_new(const struct stream_info *info, const struct naming *naming,
			    struct redeemer *redeemer)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->info = info;
	decoder->naming = naming;
	decoder->redeemer = redeemer;
	decoder->until_cut = NO_CUT;
	decoder->counters = xcalloc(info->nr_counters, sizeof(*decoder->counters));
	return decoder;
}

static void forget_tables(struct decoder *decoder)
{
	for (size_t i = 0; i < decoder->nr_names; i++) {
		if (decoder->names[i].as_symbol != decoder->names[i].stored)
			free((void *)decoder->names[i].as_symbol);
	}
	decoder->nr_origins = decoder->nr_frames = decoder->nr_names = decoder->nr_remembered = 0;
	decoder->demangled_bytes = decoder->owners.nr_cgroups = 0;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	forget_tables(decoder);
	free(decoder->origins);
	free(decoder->frames);
	free(decoder->names);
	free(decoder->remembered);
	free(decoder->counters);
	free(decoder->stack.frames);
	free(decoder->waker_stack.frames);
	free(decoder->owners.cgroups);
	free(decoder);
}

static void find_next_call(struct decoder *decoder)
{
	decoder->until_call = decoder->calls.left ? cursor_varint(&decoder->calls) : 0;
}

static void find_next_cut(struct decoder *decoder)
{
	decoder->until_cut = decoder->cuts.left ? cursor_varint(&decoder->cuts) : NO_CUT;
}

void decoder_start(struct decoder *decoder, struct cursor payload)
{
	forget_tables(decoder);
	decoder->times = take_block(&payload);
	decoder->fields = take_block(&payload);
	decoder->bytes = take_block(&payload);
	decoder->calls = payload.left ? take_block(&payload) : (struct cursor){ 0 };
	decoder->cuts = payload.left ? take_block(&payload) : (struct cursor){ 0 };
	decoder->owners.column = payload.left ? take_block(&payload) : (struct cursor){ 0 };
	decoder->languages = payload.left ? take_block(&payload) : (struct cursor){ 0 };
	decoder->shared = payload.left ? take_block(&payload) : (struct cursor){ 0 };
	decoder->time_ns = decoder->entry_sp = decoder->cut_ns = 0;
	find_next_call(decoder);
	find_next_cut(decoder);
}

/* An index into a table of `count` entries, or `count` itself for one that is defined next. */
static size_t take_index(struct cursor *in, size_t count)
{
	return take_at_most(in, MIN(count, MAX_TABLE_ENTRIES - 1));
}

static RARE void define_origin(struct decoder *decoder)
{
	struct origin *origin = ARRAY_PUSH(decoder->origins, decoder->nr_origins);
	const struct stream_info *info = decoder->info;
	struct cursor *in = &decoder->fields;
	struct cursor comm;
	uint64_t event;

	origin->kind = take_at_most(in, RECORD_EXIT);
	origin->host = &info->hosts[take_at_most(in, info->nr_hosts - 1)];
	origin->pid = take_at_most(in, UINT32_MAX);
	origin->tid = take_at_most(in, UINT32_MAX);
	comm = cursor_slice(in, take_at_most(in, COMM_SIZE));
	if (comm.left)
		memcpy(origin->comm, comm.at, MIN(comm.left, COMM_SIZE - 1));
	if (origin->kind != RECORD_EVENT)
		return;
	event = cursor_varint(in);
	if (event >= info->nr_events) {
		cursor_fail(in);
		return;
	}
	origin->event = &info->events[event];
	origin->remembered = decoder->nr_remembered;
	for (size_t left = remembered_numbers(info, origin->event); left; left--)
		ARRAY_PUSH(decoder->remembered, decoder->nr_remembered);
	if (decoder->nr_remembered > MAX_TABLE_ENTRIES)
		cursor_fail(in);
}

static struct name *take_name(struct decoder *decoder)
{
	size_t number = take_index(&decoder->fields, decoder->nr_names + 1);

	if (number > decoder->nr_names)
		ARRAY_PUSH(decoder->names, decoder->nr_names)->stored =
			cursor_string(&decoder->bytes);
	return number ? &decoder->names[number - 1] : NULL;
}

static const char *take_text(struct decoder *decoder)
{
	struct name *name = take_name(decoder);

	return name ? name->stored : NULL;
}

static const char *as_symbol(struct decoder *decoder, const char *stored)
{
	char *demangled;

	/* A short name can grow a hundredfold, so a crafted chunk needs a limit. */
	if (decoder->naming->no_demangle || decoder->demangled_bytes > MAX_CHUNK_BYTES)
		return stored;
	demangled = demangle(stored);
	decoder->demangled_bytes += demangled ? strlen(demangled) : 0;
	return demangled ?: stored;
}

static const char *take_symbol(struct decoder *decoder)
{
	struct name *name = take_name(decoder);

	if (name && !name->as_symbol)
		name->as_symbol = as_symbol(decoder, name->stored);
	return name ? name->as_symbol : NULL;
}

static RARE void define_frame(struct decoder *decoder)
{
	struct frame *frame = ARRAY_PUSH(decoder->frames, decoder->nr_frames);
	struct cursor *in = &decoder->fields;
	uint8_t language = cursor_u8(&decoder->languages);

	frame->language = language < NR_LANGUAGES ? language : LANG_NATIVE;
	frame->ip = cursor_varint(in);
	frame->offset = cursor_varint(in);
	frame->inlined = take_at_most(in, 1);
	frame->sym = take_symbol(decoder);
	frame->dso = take_text(decoder);
	frame->srcline = take_text(decoder);
	if (decoder->redeemer && frame_ticket(frame))
		decoder->redeemer->redeem(decoder->redeemer, frame);
}

static inline const struct frame *take_frame(struct decoder *decoder)
{
	size_t index = take_index(&decoder->fields, decoder->nr_frames);

	if (index == decoder->nr_frames)
		define_frame(decoder);
	return &decoder->frames[index];
}

static void take_stack(struct decoder *decoder, struct record *record, struct stack_room *room,
		       size_t most)
{
	size_t depth = take_at_most(&decoder->fields, most);
	size_t max = decoder->naming->max_stack ?: MAX_STACK_DEPTH;

	if (depth > room->capacity)
		*room = (struct stack_room){
			xreallocarray(room->frames, depth, sizeof(*room->frames)), depth
		};
	record->stack = room->frames;
	record->depth = 0;
	for (; depth && !decoder->fields.failed; depth--) {
		const struct frame *frame = take_frame(decoder);

		if (record->depth < max && (!frame->inlined || decoder->naming->inlines))
			room->frames[record->depth++] = *frame;
	}
}

static void take_value(struct decoder *decoder, struct value *value, uint64_t *previous)
{
	struct cursor *in = &decoder->fields;
	uint8_t tag = cursor_u8(in);
	unsigned int type = tag & TAG_TYPE;
	unsigned int state = (tag & TAG_STATE) >> TAG_STATE_SHIFT;
	bool is_text = type == VALUE_STR || type == VALUE_BYTES;

	/* The usual case: a number that was read. */
	if (tag < VALUE_STR) {
		*value = (struct value){ .type = tag, .u = take_delta(in, previous) };
		return;
	}
	*value = (struct value){ .type = type, .state = state };
	if (type > VALUE_BYTES || state > VALUE_ABSENT ||
	    (tag & TAG_HAS_LENGTH && !value_is_known(value)))
		cursor_fail(in);
	if (tag & TAG_HAS_LENGTH)
		value->len = take_at_most(in, is_text ? MAX_CHUNK_BYTES : sizeof(value->u));
	if (is_text)
		value->bytes = cursor_take(&decoder->bytes, value->len);
	else if (value_is_known(value))
		value->u = take_delta(in, previous);
}

static const struct reading *take_counters(struct decoder *decoder, uint64_t *remembered)
{
	for (size_t i = 0; i < decoder->info->nr_counters; i++) {
		decoder->counters[i].value = take_delta(&decoder->fields, remembered++);
		decoder->counters[i].enabled = take_delta(&decoder->fields, remembered++);
		decoder->counters[i].running = take_delta(&decoder->fields, remembered++);
	}
	return decoder->counters;
}

static void take_event(struct decoder *decoder, struct record *record, uint64_t *remembered)
{
	struct cursor *in = &decoder->fields;
	unsigned int fields = take_at_most(in, HAS_ALL);
	uint64_t *previous_addr = remembered++;

	record->args = decoder->args;
	for (size_t i = 0; i < event_nr_args(record->event); i++)
		take_value(decoder, &decoder->args[i], remembered++);
	if (fields & HAS_IP)
		record->ip = *take_frame(decoder);
	decoder->nr_mentions = 0;
	if (!(fields & ~HAS_IP))
		return;
	if (fields & HAS_CALLER)
		record->caller = cursor_varint(in);
	if (fields & HAS_PERIOD)
		record->period = cursor_varint(in);
	if (fields & HAS_ADDR)
		record->addr = take_delta(in, previous_addr);
	if (fields & HAS_RAW) {
		record->raw_size = take_at_most(in, MAX_CHUNK_BYTES);
		record->raw = cursor_take(&decoder->bytes, record->raw_size);
	}
	if (fields & HAS_STACK)
		take_stack(decoder, record, &decoder->stack, MAX_STACK_DEPTH);
	if (fields & HAS_COUNTERS)
		record->counters = take_counters(decoder, remembered);
	if (fields & HAS_MENTIONS)
		decoder->nr_mentions = take_at_most(in, MAX_MENTIONS);
	for (size_t i = 0; i < decoder->nr_mentions; i++)
		decoder->mentions[i] = *take_frame(decoder);
	if (fields & HAS_WAKER) {
		take_stack(decoder, &decoder->waker, &decoder->waker_stack, MAX_WAKER_DEPTH);
		record->waker = &decoder->waker;
	}
}

static void take_record(struct decoder *decoder, struct record *record)
{
	struct cursor *in = &decoder->fields;
	size_t index = take_index(in, decoder->nr_origins);
	const struct origin *origin;

	if (index == decoder->nr_origins)
		define_origin(decoder);
	if (in->failed)
		return;
	origin = &decoder->origins[index];
	record_clear(record);
	record->kind = origin->kind;
	record->host = origin->host;
	record->event = origin->event;
	record->pid = origin->pid;
	record->tid = origin->tid;
	memcpy(record->comm, origin->comm, COMM_SIZE);
	record->time_ns = take_delta(&decoder->times, &decoder->time_ns);
	if (decoder->until_call && !--decoder->until_call) {
		record->entry_sp = take_delta(&decoder->calls, &decoder->entry_sp);
		find_next_call(decoder);
	}
	record->cpu = take_at_most(in, UINT32_MAX);
	switch (record->kind) {
	case RECORD_EVENT:
		take_event(decoder, record, &decoder->remembered[origin->remembered]);
		if (event_is_wait(record->event))
			record->duration_ns = cursor_varint(in);
		if (record->event->parts & OWNER_PARTS)
			owners_take(&decoder->owners, record);
		break;
	case RECORD_LOST:
		record->lost = cursor_varint(in);
		break;
	case RECORD_COMM:
		record->by_exec = take_at_most(in, 1);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		record->parent_pid = take_at_most(in, UINT32_MAX);
		record->parent_tid = take_at_most(in, UINT32_MAX);
		break;
	case RECORD_CUT:
	case RECORD_NOTE:
	case RECORD_TABLE:
	case RECORD_ROW:
		break;
	}
	decoder->until_cut--;
}

static RARE void take_cut(struct decoder *decoder, struct record *record)
{
	struct cursor *in = &decoder->cuts;

	*record =
		(struct record){ .kind = RECORD_CUT, .time_ns = take_delta(in, &decoder->cut_ns) };
	record->host = &decoder->info->hosts[take_at_most(in, decoder->info->nr_hosts - 1)];
	record->of_one_thread = take_at_most(in, 1);
	if (record->of_one_thread) {
		record->pid = take_at_most(in, UINT32_MAX);
		record->tid = take_at_most(in, UINT32_MAX);
		record->cpu = take_at_most(in, UINT32_MAX);
	}
	if (decoder->shared.left)
		record->shared_value = cursor_varint(&decoder->shared);
	find_next_cut(decoder);
}

int decoder_next(struct decoder *decoder, const struct record **record)
{
	bool more = decoder->times.left || decoder->fields.left || !decoder->until_cut;

	if (!decoder->until_cut)
		take_cut(decoder, &decoder->record);
	else if (more)
		take_record(decoder, &decoder->record);
	if (decoder->times.failed || decoder->fields.failed || decoder->bytes.failed ||
	    decoder->calls.failed || decoder->cuts.failed || decoder->owners.column.failed) {
		decoder->times = decoder->fields = decoder->bytes = decoder->calls = decoder->cuts =
			decoder->owners.column = (struct cursor){ 0 };
		decoder->until_cut = NO_CUT;
		return -1;
	}
	*record = &decoder->record;
	return more;
}

static const char *look_up(void *context, uint64_t address, uint64_t *offset)
{
	const struct decoder *decoder = context;

	for (size_t i = 0; i < decoder->nr_mentions; i++) {
		if (decoder->mentions[i].ip == address) {
			*offset = decoder->mentions[i].offset;
			return decoder->mentions[i].sym;
		}
	}
	return NULL;
}

struct kernel_names decoder_kernel_names(struct decoder *decoder)
{
	return (struct kernel_names){ look_up, decoder };
}
