// SPDX-License-Identifier: MIT
#include "recording/encoder.h"

#include "base/mem.h"
#include "model/wait.h"
#include "recording/owners.h"
#include "symbols/kernel_names.h"

/* Large enough to compress well; small enough that damage costs little and zlib does not stall. */
#define FULL_FIELDS (256 * 1024)
#define FULL_SIZE (1024 * 1024)
#define FULL_ENTRIES (1 << 15)

_Static_assert(3 * (FULL_ENTRIES + MAX_STACK_DEPTH + MAX_WAKER_DEPTH + MAX_MENTIONS + 1) <=
		       MAX_TABLE_ENTRIES,
	       "a frame can bring three names");

/* The start of each entry of a table. */
struct link {
	struct link *next; /* with the same hash */
	size_t index;
};

struct origin_key {
	uint32_t kind;
	uint32_t host;
	uint32_t pid;
	uint32_t tid;
	uint32_t event;
	char comm[COMM_SIZE];
};

struct origin {
	struct link link;
	struct origin_key key;
	bool has_mentions;
	uint64_t remembered[];
};

struct known_frame {
	struct link link;
	struct frame frame; /* its text is in `names` */
};

static void add_entry(struct idmap *table, size_t *count, uint64_t hash, struct link *entry)
{
	entry->next = idmap_put(table, hash, entry);
	entry->index = (*count)++;
}

static void free_entries(void *first)
{
	for (struct link *entry = first, *next; entry; entry = next) {
		next = entry->next;
		free(entry);
	}
}

static struct origin *define_origin(struct encoder *encoder, const struct origin_key *key)
{
	struct buf *out = &encoder->columns[COLUMN_FIELDS];
	const struct stream_info *info = encoder->info;
	size_t nr_remembered = 0;
	struct origin *origin;

	buf_varint(out, encoder->nr_origins);
	buf_varint(out, key->kind);
	buf_varint(out, key->host);
	buf_varint(out, key->pid);
	buf_varint(out, key->tid);
	put_block(out, key->comm, strnlen(key->comm, COMM_SIZE));
	if (key->kind == RECORD_EVENT) {
		buf_varint(out, key->event);
		nr_remembered = remembered_numbers(info, &info->events[key->event]);
	}
	encoder->nr_remembered += nr_remembered;
	origin = xcalloc(1, sizeof(*origin) + nr_remembered * sizeof(*origin->remembered));
	origin->key = *key;
	origin->has_mentions = key->kind == RECORD_EVENT && info->kernel_names &&
			       format_names_addresses(info->events[key->event].format);
	return origin;
}

static struct origin *put_origin(struct encoder *encoder, const struct record *record)
{
	struct origin_key key = {
		.kind = record->kind,
		.host = record->host ? record->host - encoder->info->hosts : 0,
		.pid = record->pid,
		.tid = record->tid,
		.event = record->kind == RECORD_EVENT ? record->event->index : 0,
	};
	uint64_t hash = (uint64_t)key.event << 32 | key.tid;
	struct origin *origin;

	memcpy(key.comm, record->comm, COMM_SIZE);
	for (struct link *at = idmap_get(&encoder->origins, hash); at; at = at->next) {
		origin = container_of(at, struct origin, link);
		if (!memcmp(&origin->key, &key, sizeof(key))) {
			buf_varint(&encoder->columns[COLUMN_FIELDS], at->index);
			return origin;
		}
	}
	origin = define_origin(encoder, &key);
	add_entry(&encoder->origins, &encoder->nr_origins, hash, &origin->link);
	return origin;
}

/* Returns a copy that lasts as long as the chunk. */
static const char *put_name(struct encoder *encoder, const char *name)
{
	size_t known = encoder->names.count;
	struct strmap_entry *entry = name ? strmap_add(&encoder->names, name, strlen(name)) : NULL;

	buf_varint(&encoder->columns[COLUMN_FIELDS], entry ? entry->index + 1 : 0);
	if (!entry)
		return NULL;
	if (entry->index == known)
		buf_add(&encoder->columns[COLUMN_BYTES], entry->key, entry->len + 1);
	return entry->key;
}

static bool same_name(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
	return a->ip == b->ip && a->offset == b->offset && a->inlined == b->inlined &&
	       a->language == b->language && same_name(a->sym, b->sym) &&
	       same_name(a->dso, b->dso) && same_name(a->srcline, b->srcline);
}

/* An interpreter may put any number of functions at one address in turn. */
static uint64_t hash_of_frame(const struct frame *frame)
{
	return frame->language && frame->sym
		       ? frame->ip ^ hash_bytes(frame->sym, strlen(frame->sym))
		       : frame->ip;
}

static void put_language(struct buf *column, size_t index, enum language language)
{
	buf_fill(column, LANG_NATIVE, index - column->len);
	buf_char(column, language);
}

static void put_frame(struct encoder *encoder, const struct frame *frame)
{
	struct buf *out = &encoder->columns[COLUMN_FIELDS];
	uint64_t hash = hash_of_frame(frame);
	struct known_frame *known;

	for (struct link *at = idmap_get(&encoder->frames, hash); at; at = at->next) {
		if (same_frame(&container_of(at, struct known_frame, link)->frame, frame)) {
			buf_varint(out, at->index);
			return;
		}
	}
	known = xcalloc(1, sizeof(*known));
	add_entry(&encoder->frames, &encoder->nr_frames, hash, &known->link);
	if (frame->language)
		put_language(&encoder->columns[COLUMN_LANGUAGES], known->link.index,
			     frame->language);
	buf_varint(out, known->link.index);
	buf_varint(out, frame->ip);
	buf_varint(out, frame->offset);
	buf_varint(out, frame->inlined);
	known->frame = *frame;
	known->frame.sym = put_name(encoder, frame->sym);
	known->frame.dso = put_name(encoder, frame->dso);
	known->frame.srcline = put_name(encoder, frame->srcline);
}

static void put_value(struct encoder *encoder, const struct value *value, uint64_t *previous)
{
	struct buf *out = &encoder->columns[COLUMN_FIELDS];
	bool known = value_is_known(value);
	uint32_t len = known ? value->len : 0;

	buf_char(out, value->type | value->state << TAG_STATE_SHIFT | (len ? TAG_HAS_LENGTH : 0));
	if (len)
		buf_varint(out, len);
	if (value->type == VALUE_STR || value->type == VALUE_BYTES)
		buf_add(&encoder->columns[COLUMN_BYTES], value->bytes, len);
	else if (known)
		put_delta(out, previous, value->u);
}

/* A tracepoint may print any of its words as a kernel function, so each name must travel. */
static void put_mentions(struct encoder *encoder, const struct record *record)
{
	const struct kernel_names *names = encoder->info->kernel_names;
	struct cursor raw = cursor_over(record->raw, record->raw_size);
	struct frame mentions[MAX_MENTIONS];
	size_t count = 0;

	while (raw.left >= sizeof(uint64_t) && count < MAX_MENTIONS) {
		struct frame *mention = &mentions[count];

		*mention = (struct frame){ .ip = cursor_u64(&raw) };
		mention->sym = names->look_up(names->context, mention->ip, &mention->offset);
		count += mention->sym != NULL;
	}
	buf_varint(&encoder->columns[COLUMN_FIELDS], count);
	for (size_t i = 0; i < count; i++)
		put_frame(encoder, &mentions[i]);
}

static void put_stack(struct encoder *encoder, struct stack stack, size_t most)
{
	size_t depth = MIN(stack.depth, most);

	buf_varint(&encoder->columns[COLUMN_FIELDS], depth);
	for (size_t i = 0; i < depth; i++)
		put_frame(encoder, &stack.frames[i]);
}

static unsigned int fields_of(const struct record *record)
{
	static const struct frame none;

	return (same_frame(record_location(record), &none) ? 0 : HAS_IP) |
	       (record->caller ? HAS_CALLER : 0) | (record->period ? HAS_PERIOD : 0) |
	       (record->addr ? HAS_ADDR : 0) | (record->raw_size ? HAS_RAW : 0) |
	       (record_stack(record).depth ? HAS_STACK : 0) |
	       (record->counters ? HAS_COUNTERS : 0) |
	       (record_waker_stack(record).depth ? HAS_WAKER : 0);
}

static void put_event(struct encoder *encoder, const struct record *record, struct origin *origin)
{
	struct buf *out = &encoder->columns[COLUMN_FIELDS];
	unsigned int fields = fields_of(record) | (origin->has_mentions ? HAS_MENTIONS : 0);
	uint64_t *remembered = origin->remembered;
	uint64_t *previous_addr = remembered++;

	buf_varint(out, fields);
	for (size_t i = 0; i < event_nr_args(record->event); i++)
		put_value(encoder, &record->args[i], remembered++);
	if (fields & HAS_IP)
		put_frame(encoder, record_location(record));
	if (fields & HAS_CALLER)
		buf_varint(out, record->caller);
	if (fields & HAS_PERIOD)
		buf_varint(out, record->period);
	if (fields & HAS_ADDR)
		put_delta(out, previous_addr, record->addr);
	if (fields & HAS_RAW) {
		buf_varint(out, record->raw_size);
		buf_add(&encoder->columns[COLUMN_BYTES], record->raw, record->raw_size);
	}
	if (fields & HAS_STACK)
		put_stack(encoder, record_stack(record), MAX_STACK_DEPTH);
	for (size_t i = 0; record->counters && i < encoder->info->nr_counters; i++) {
		put_delta(out, remembered++, record->counters[i].value);
		put_delta(out, remembered++, record->counters[i].enabled);
		put_delta(out, remembered++, record->counters[i].running);
	}
	if (fields & HAS_MENTIONS)
		put_mentions(encoder, record);
	if (fields & HAS_WAKER)
		put_stack(encoder, record_waker_stack(record), MAX_WAKER_DEPTH);
	if (event_is_wait(record->event))
		buf_varint(out, record->duration_ns);
}

static void put_call(struct encoder *encoder, uint64_t entry_sp)
{
	struct buf *out = &encoder->columns[COLUMN_CALLS];

	encoder->since_call++;
	if (!entry_sp)
		return;
	buf_varint(out, encoder->since_call);
	put_delta(out, &encoder->entry_sp, entry_sp);
	encoder->since_call = 0;
}

static void put_shared_value(struct encoder *encoder, uint64_t hash)
{
	struct buf *out = &encoder->columns[COLUMN_SHARED];

	if (!hash) {
		encoder->plain_cuts++;
		return;
	}
	for (; encoder->plain_cuts; encoder->plain_cuts--)
		buf_varint(out, 0);
	buf_varint(out, hash);
}

static void put_cut(struct encoder *encoder, const struct record *record)
{
	struct buf *out = &encoder->columns[COLUMN_CUTS];

	buf_varint(out, encoder->since_cut);
	put_delta(out, &encoder->cut_ns, record->time_ns);
	buf_varint(out, record->host ? record->host - encoder->info->hosts : 0);
	buf_varint(out, record->of_one_thread);
	if (record->of_one_thread) {
		buf_varint(out, record->pid);
		buf_varint(out, record->tid);
		buf_varint(out, record->cpu);
	}
	put_shared_value(encoder, record->shared_value);
	encoder->since_cut = 0;
}

static void put_record(struct encoder *encoder, const struct record *record)
{
	struct buf *out = &encoder->columns[COLUMN_FIELDS];
	struct origin *origin = put_origin(encoder, record);

	put_delta(&encoder->columns[COLUMN_TIMES], &encoder->time_ns, record->time_ns);
	put_call(encoder, record->entry_sp);
	buf_varint(out, record->cpu);
	switch (record->kind) {
	case RECORD_EVENT:
		put_event(encoder, record, origin);
		if (record->event->parts & OWNER_PARTS)
			owners_put(&encoder->columns[COLUMN_OWNERS], &encoder->cgroups, record);
		break;
	case RECORD_LOST:
		buf_varint(out, record->lost);
		break;
	case RECORD_COMM:
		buf_varint(out, record->by_exec);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		buf_varint(out, record->parent_pid);
		buf_varint(out, record->parent_tid);
		break;
	case RECORD_CUT:
	case RECORD_NOTE:
	case RECORD_TABLE:
	case RECORD_ROW:
		break;
	}
	encoder->since_cut++;
}

void encoder_add(struct encoder *encoder, const struct record *record)
{
	if (record->kind == RECORD_CUT)
		put_cut(encoder, record);
	else
		put_record(encoder, record);
}

size_t encoder_size(const struct encoder *encoder)
{
	size_t size = 0;

	for (size_t i = 0; i < NR_COLUMNS; i++)
		size += encoder->columns[i].len;
	return size;
}

bool encoder_is_full(const struct encoder *encoder)
{
	return encoder->columns[COLUMN_FIELDS].len >= FULL_FIELDS ||
	       encoder_size(encoder) >= FULL_SIZE ||
	       encoder->nr_origins + encoder->nr_frames + encoder->nr_remembered >= FULL_ENTRIES;
}

void encoder_reset(struct encoder *encoder)
{
	for (size_t i = 0; i < NR_COLUMNS; i++)
		encoder->columns[i].len = 0;
	idmap_free(&encoder->origins, free_entries);
	idmap_free(&encoder->frames, free_entries);
	strmap_free(&encoder->names, NULL);
	strmap_free(&encoder->cgroups, NULL);
	encoder->nr_origins = encoder->nr_frames = encoder->nr_remembered = 0;
	encoder->time_ns = encoder->entry_sp = encoder->since_call = 0;
	encoder->cut_ns = encoder->since_cut = encoder->plain_cuts = 0;
}

void encoder_free(struct encoder *encoder)
{
	encoder_reset(encoder);
	for (size_t i = 0; i < NR_COLUMNS; i++)
		buf_free(&encoder->columns[i]);
}
