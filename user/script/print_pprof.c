// SPDX-License-Identifier: MIT
/* A gzipped profile for pprof: a sample for each distinct stack and set of labels. */
#include <math.h>

#include "base/deflater.h"
#include "base/escape.h"
#include "base/mem.h"
#include "base/protobuf.h"
#include "model/frame_name.h"
#include "model/wait.h"
#include "model/why.h"
#include "script/formats.h"
#include "stages/tables/labels.h"

/* Past this, all that is held is written and forgotten. Readers add up what repeats. */
#define MAX_HELD_BYTES (64UL << 20)
#define ENTRY_OVERHEAD 128
#define BATCH_BYTES (64 << 10)

/* The fields of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_DURATION = 10,
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT,
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,
};
enum {
	LABEL_KEY = 1,
	LABEL_STRING,
	LABEL_NUMBER,
	LABEL_UNIT,
};
enum {
	LOCATION_ID = 1,
	LOCATION_LINE = 4,
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER,
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4,
};

struct sum {
	uint64_t count;
	__int128 whole;
	double real;
};

/* Numbers things from 1 in the order in which they are written, also after it has been emptied. */
struct numbering {
	struct strmap known;
	uint64_t forgotten;
};

struct pprof_printer {
	struct printer printer;
	const struct layout *layout;
	bool mixes_events;
	struct deflater *gzip;
	struct buf plain; /* not yet compressed */
	struct numbering strings;
	struct numbering locations; /* each has a function of the same number */
	struct strmap sums;	    /* by a sample's other fields */
	size_t held_bytes;
	uint64_t first_ns;
	uint64_t last_ns;
	struct buf sample;
	struct buf name;
	struct buf text;
};

static bool is_new(struct pprof_printer *pprof, struct numbering *numbering, const void *key,
		   size_t len, uint64_t *number)
{
	size_t count = numbering->known.count;

	*number = 1 + numbering->forgotten + strmap_add(&numbering->known, key, len)->index;
	if (numbering->known.count > count)
		pprof->held_bytes += len + ENTRY_OVERHEAD;
	return numbering->known.count > count;
}

static void forget(struct numbering *numbering)
{
	numbering->forgotten += numbering->known.count;
	strmap_free(&numbering->known, NULL);
}

static uint64_t bytes_id(struct pprof_printer *pprof, const char *bytes, size_t len)
{
	uint64_t id;

	if (is_new(pprof, &pprof->strings, bytes, len, &id)) {
		size_t string = proto_open(&pprof->plain, PROFILE_STRING);

		escape_text(&pprof->plain, bytes, len);
		proto_close(&pprof->plain, string);
	}
	return id;
}

static uint64_t string_id(struct pprof_printer *pprof, const char *text)
{
	return bytes_id(pprof, text, strlen(text));
}

static void write_location(struct pprof_printer *pprof, uint64_t id, const char *name,
			   const char *srcline)
{
	const char *colon = strrchr(srcline, ':');
	uint64_t name_id = string_id(pprof, name);
	uint64_t file_id = colon ? bytes_id(pprof, srcline, colon - srcline) : 0;
	struct buf *out = &pprof->plain;
	size_t message = proto_open(out, PROFILE_FUNCTION), line;

	proto_uint(out, FUNCTION_ID, id);
	proto_uint(out, FUNCTION_NAME, name_id);
	proto_uint(out, FUNCTION_FILE, file_id);
	proto_close(out, message);

	message = proto_open(out, PROFILE_LOCATION);
	proto_uint(out, LOCATION_ID, id);
	line = proto_open(out, LOCATION_LINE);
	proto_uint(out, LINE_FUNCTION, id);
	proto_uint(out, LINE_NUMBER, colon ? strtoul(colon + 1, NULL, 10) : 0);
	proto_close(out, line);
	proto_close(out, message);
}

static void add_frame(struct pprof_printer *pprof, const struct frame *frame)
{
	struct buf *key = &pprof->name;
	uint64_t id;

	key->len = 0;
	frame_add_name(frame, key);
	buf_char(key, '\0');
	buf_str(key, frame->srcline ?: "");
	if (is_new(pprof, &pprof->locations, key->data, key->len, &id))
		write_location(pprof, id, key->data, frame->srcline ?: "");
	buf_varint(&pprof->sample, id);
}

/* A sample needs a frame, so an event with no place has one of its own name. */
static void add_stack(struct pprof_printer *pprof, const struct line *line)
{
	const struct record *record = line->record;
	struct stack stack = line->event->shows_stack ? record_stack(record) : (struct stack){};
	size_t locations = proto_open(&pprof->sample, SAMPLE_LOCATIONS);

	if (event_is_wait(record->event) && record->event->parts & PART_FOR_WALL)
		add_frame(pprof, &(struct frame){ .dso = wait_word(record->event) });
	for (size_t i = 0; i < stack.depth; i++)
		add_frame(pprof, &stack.frames[i]);
	if (!stack.depth && record_location(record)->ip)
		add_frame(pprof, record_location(record));
	if (pprof->sample.len == locations)
		add_frame(pprof, &(struct frame){ .sym = record_title(record)->name });
	proto_close(&pprof->sample, locations);
}

static void add_part_stack(struct pprof_printer *pprof, const struct why_part *part)
{
	struct stack stack = why_stack(part);
	size_t locations = proto_open(&pprof->sample, SAMPLE_LOCATIONS);

	if (part->kind != WHY_RUNNING || !stack.depth)
		add_frame(pprof, &(struct frame){ .dso = why_kind_name(part->kind) });
	for (size_t i = 0; i < stack.depth; i++)
		add_frame(pprof, &stack.frames[i]);
	proto_close(&pprof->sample, locations);
}

/* pprof drops a label that is an empty string, or 0 with no unit. */
static void add_label(struct pprof_printer *pprof, const char *key, struct value value,
		      bool is_time)
{
	struct buf *out = &pprof->sample, *text = &pprof->text;
	size_t label = proto_open(out, SAMPLE_LABEL);

	proto_uint(out, LABEL_KEY, string_id(pprof, key));
	if (value.state == VALUE_OK &&
	    (value.type == VALUE_INT || (value.type == VALUE_UINT && value.i >= 0))) {
		proto_uint(out, LABEL_NUMBER, value.u);
		proto_uint(out, LABEL_UNIT, string_id(pprof, is_time ? "nanoseconds" : "count"));
	} else {
		text->len = 0;
		value_format(&value, text);
		if (!text->len)
			buf_str(text, "\"\"");
		proto_uint(out, LABEL_STRING, bytes_id(pprof, text->data, text->len));
	}
	proto_close(out, label);
}

static void add_own_label(struct pprof_printer *pprof, const char *key, const char *text,
			  size_t max)
{
	const struct table_keys *keys = &pprof->layout->info->profile->keys;

	for (size_t i = 0; i < keys->count; i++)
		if (!strcmp(keys->items[i].name, key))
			return;
	add_label(pprof, key, (struct value){ VALUE_STR, .len = strnlen(text, max), .bytes = text },
		  false);
}

static void add_labels(struct pprof_printer *pprof, const struct line *line)
{
	const struct table_keys *keys = &pprof->layout->info->profile->keys;
	const struct record *record = line->record;

	add_own_label(pprof, "thread", record->comm, COMM_SIZE);
	if (pprof->mixes_events)
		add_own_label(pprof, "event", record_title(record)->name, UINT32_MAX);
	if (line->fields & FIELD(HOST))
		add_own_label(pprof, "host", host_name(record), UINT32_MAX);
	for (size_t i = 0; i < keys->count; i++) {
		const struct table_key *key = &keys->items[i];

		if (!key->is_stack)
			add_label(pprof, key->name, record->labels[i],
				  key->by_event[record->event->index].field.about.unit ==
					  UNIT_NANOSECONDS);
	}
}

static void compress_if_full(struct pprof_printer *pprof, struct buf *out)
{
	if (pprof->plain.len >= BATCH_BYTES)
		deflater_add(pprof->gzip, &pprof->plain, false, out);
}

/* A weight has 64 bits, so a larger sum takes several samples. */
static void write_sample(struct buf *out, const struct strmap_entry *entry)
{
	const struct sum *sum = entry->value;
	__int128 rest = sum->whole + llround(sum->real);
	uint64_t count = sum->count;

	do {
		int64_t weight = MAX(MIN(rest, INT64_MAX), INT64_MIN);
		size_t sample = proto_open(out, PROFILE_SAMPLE), values;

		buf_add(out, entry->key, entry->len);
		values = proto_open(out, SAMPLE_VALUES);
		buf_varint(out, count);
		buf_varint(out, weight);
		proto_close(out, values);
		proto_close(out, sample);
		count = 0;
		rest -= weight;
	} while (rest);
}

static void write_samples(struct pprof_printer *pprof, struct buf *out)
{
	for (size_t i = 0; i < pprof->sums.count; i++) {
		write_sample(&pprof->plain, pprof->sums.entries[i]);
		compress_if_full(pprof, out);
	}
	strmap_free(&pprof->sums, free);
	forget(&pprof->strings);
	forget(&pprof->locations);
	pprof->held_bytes = 0;
}

static void add_weight(struct sum *sum, const struct value *weight)
{
	sum->count++;
	if (weight->type == VALUE_FLOAT || weight->type == VALUE_DOUBLE)
		sum->real += weight->f;
	else
		sum->whole += weight->type == VALUE_INT ? (__int128)weight->i : weight->u;
}

/* Takes the stack that is in pprof->sample. */
static void add_sample(struct pprof_printer *pprof, const struct line *line,
		       const struct value *weight)
{
	struct strmap_entry *entry;

	add_labels(pprof, line);
	entry = strmap_add(&pprof->sums, pprof->sample.data, pprof->sample.len);
	if (!entry->value) {
		entry->value = xcalloc(1, sizeof(struct sum));
		pprof->held_bytes += entry->len + ENTRY_OVERHEAD;
	}
	add_weight(entry->value, weight);
	pprof->sample.len = 0;
}

static void pprof_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct pprof_printer *pprof = container_of(printer, struct pprof_printer, printer);
	const struct record *record = line->record;

	if (!line->event)
		return;
	for (size_t i = 0; record->why && i < record->why->count; i++) {
		add_part_stack(pprof, &record->why->parts[i]);
		add_sample(pprof, line,
			   &(struct value){ VALUE_UINT, .u = record->why->parts[i].ns });
	}
	if (!record->why) {
		add_stack(pprof, line);
		add_sample(pprof, line, record->weight);
	}
	pprof->first_ns = MIN(pprof->first_ns, record->time_ns - record->duration_ns);
	pprof->last_ns = MAX(pprof->last_ns, record->time_ns);
	compress_if_full(pprof, out);
	if (pprof->held_bytes > MAX_HELD_BYTES)
		write_samples(pprof, out);
}

static void pprof_finish(struct printer *printer, struct buf *out)
{
	struct pprof_printer *pprof AUTO_FREE =
		container_of(printer, struct pprof_printer, printer);

	write_samples(pprof, out);
	if (pprof->last_ns > pprof->first_ns)
		proto_uint(&pprof->plain, PROFILE_DURATION, pprof->last_ns - pprof->first_ns);
	deflater_add(pprof->gzip, &pprof->plain, true, out);
	deflater_free(pprof->gzip);
	buf_free(&pprof->plain);
	buf_free(&pprof->sample);
	buf_free(&pprof->name);
	buf_free(&pprof->text);
}

static void write_type(struct pprof_printer *pprof, const char *name, const char *unit)
{
	uint64_t name_id = string_id(pprof, name), unit_id = string_id(pprof, unit);
	size_t type = proto_open(&pprof->plain, PROFILE_SAMPLE_TYPE);

	proto_uint(&pprof->plain, TYPE_NAME, name_id);
	proto_uint(&pprof->plain, TYPE_UNIT, unit_id);
	proto_close(&pprof->plain, type);
}

static const char *weight_name(const struct layout *layout)
{
	const struct table_value *value = &layout->info->profile->value;

	if (value->is_period && value->is_time)
		return "cpu";
	if (layout->parts & PART_FOR_WALL && value->is_time)
		return "wall";
	return value->name ?: "hits";
}

static bool mixes_events(const struct stream_info *info)
{
	const char *first = NULL;

	for (size_t i = 0; i < info->nr_events; i++) {
		if (info->events[i].parts & PART_SILENT)
			continue;
		first = first ?: info->events[i].name;
		if (strcmp(info->events[i].name, first) != 0)
			return true;
	}
	return false;
}

struct printer *pprof_start(const struct layout *layout, struct buf *out UNUSED)
{
	struct pprof_printer *pprof = xcalloc(1, sizeof(*pprof));

	pprof->printer = (struct printer){ pprof_print, pprof_finish };
	pprof->layout = layout;
	pprof->mixes_events = mixes_events(layout->info);
	pprof->gzip = deflater_new(WRAP_GZIP);
	pprof->first_ns = UINT64_MAX;
	proto_string(&pprof->plain, PROFILE_STRING, "");
	write_type(pprof, "samples", "count");
	write_type(pprof, weight_name(layout),
		   layout->info->profile->value.is_time ? "nanoseconds" : "count");
	return &pprof->printer;
}
