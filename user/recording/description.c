// SPDX-License-Identifier: MIT
#include "recording/description.h"

#include "base/mem.h"
#include "model/wait.h"
#include "parse/spec/event_format.h"

#define MAX_LENGTH_BYTES 10

/* Text that may be NULL. */
static void put_text(struct buf *out, const char *text)
{
	buf_varint(out, text != NULL);
	if (text)
		buf_add(out, text, strlen(text) + 1);
}

static const char *take_text(struct cursor *in)
{
	return take_at_most(in, 1) ? cursor_string(in) : NULL;
}

static const char *take_name(struct cursor *in)
{
	const char *name = take_text(in);

	if (!name)
		cursor_fail(in);
	return name;
}

/* Each entry is a block, so that a later release can add to its end. */
static void end_entry(struct buf *list, struct buf *entry)
{
	put_block(list, entry->data, entry->len);
	entry->len = 0;
}

static void put_host(struct buf *out, const struct stream_host *host)
{
	put_text(out, host->name);
	put_text(out, host->kernel);
	put_text(out, host->command_line);
	buf_varint(out, host->has_wall_offset);
	put_delta(out, &(uint64_t){ 0 }, host->wall_offset_ns);
}

static void take_host(struct cursor *in, struct stream_host *host)
{
	host->name = take_text(in);
	host->kernel = take_text(in);
	host->command_line = take_text(in);
	host->has_wall_offset = take_at_most(in, 1);
	host->wall_offset_ns = take_delta(in, &(uint64_t){ 0 });
}

static void put_type(struct buf *out, const struct stream_field *field)
{
	const uint8_t bytes[] = { field->type, field->width, field->unit, field->look };
	const struct enumeration *names = field->enumeration;
	struct buf type AUTO(buf_free) = { 0 };

	buf_add(&type, bytes, sizeof(bytes));
	if (names)
		buf_varint(&type, names->count);
	for (size_t i = 0; names && i < names->count; i++) {
		put_delta(&type, &(uint64_t){ 0 }, names->items[i].value);
		put_text(&type, names->items[i].name);
	}
	put_block(out, type.data, type.len);
}

static void put_event(struct buf *out, const struct stream_event *event)
{
	size_t nr_args = event_nr_args(event);

	put_text(out, event->name);
	buf_varint(out, event->kind);
	buf_varint(out, event->parts & STORED_PARTS);
	put_text(out, event->format);
	buf_varint(out, nr_args);
	for (size_t i = 0; i < nr_args; i++)
		put_text(out, event->fields[i].name);
	for (size_t i = 0; i < nr_args; i++)
		put_type(out, &event->fields[i]);
}

/* A byte that is missing, or whose meaning a later release gave it, says nothing. */
static unsigned int take_known(struct cursor *in, unsigned int most, unsigned int otherwise)
{
	unsigned int byte = in->left ? cursor_uint(in, 1) : otherwise;

	return byte <= most ? byte : otherwise;
}

static struct enumeration *take_enumeration(struct cursor *in)
{
	size_t count = in->left ? take_at_most(in, MAX_ENUMERATORS) : 0;
	struct enumeration *names = count ? xcalloc(1, sizeof(*names)) : NULL;

	for (size_t i = 0; i < count && !in->failed; i++) {
		uint64_t value = take_delta(in, &(uint64_t){ 0 });

		enumeration_add(names, take_name(in), value);
	}
	if (names)
		enumeration_sort(names);
	return names;
}

static void take_type(struct cursor *in, struct stream_field *field)
{
	struct cursor type = in->left ? take_block(in) : cursor_over("", 0);

	field->type = take_known(&type, VALUE_BYTES, VALUE_ANY);
	field->width = take_known(&type, sizeof(uint64_t), 0);
	field->unit = take_known(&type, UNIT_NANOSECONDS, UNIT_NONE);
	field->look = take_known(&type, LOOK_WORDS, LOOK_PLAIN);
	field->enumeration = take_enumeration(&type);
	if (type.failed)
		cursor_fail(in);
}

/* Whoever reads a wait finds its arguments by their place. */
static bool complete_wait(struct stream_event *event)
{
	size_t count;

	wait_fields(event->kind, &count);
	event->parts |= PART_DURATION;
	return event->nr_fields >= count;
}

static void take_event(struct cursor *in, struct stream_event *event)
{
	struct stream_field *fields;

	event->name = take_name(in);
	event->kind = take_at_most(in, STREAM_PLAIN);
	event->parts = take_at_most(in, UINT32_MAX) & STORED_PARTS;
	event->format = take_text(in);
	event->nr_fields = take_at_most(in, MAX_STREAM_ARGS);
	event->fields = fields = xcalloc(event->nr_fields, sizeof(*fields));
	for (size_t i = 0; i < event->nr_fields; i++)
		fields[i].name = take_name(in);
	for (size_t i = 0; i < event->nr_fields; i++)
		take_type(in, &fields[i]);
	if (event->kind == STREAM_TRACEPOINT && (!event->format || event->nr_fields))
		cursor_fail(in);
	if (event_is_wait(event) && !complete_wait(event))
		cursor_fail(in);
	if (!in->failed && event_apply_format(event, &(struct error){ 0 }))
		cursor_fail(in);
}

static bool fits(const struct stream_info *info, const struct buf *blocks)
{
	size_t nr_names = 0;
	size_t size = 0;

	for (size_t i = 0; i < info->nr_events; i++) {
		if (event_nr_args(&info->events[i]) > MAX_STREAM_ARGS)
			return false;
		nr_names += event_nr_args(&info->events[i]);
	}
	for (size_t i = 0; i < NR_DESCRIPTION_BLOCKS; i++)
		size += MAX_LENGTH_BYTES + blocks[i].len;
	return size <= MAX_CHUNK_BYTES && nr_names <= MAX_STREAM_ARG_NAMES &&
	       info->nr_events <= MAX_STREAM_EVENTS && info->nr_hosts <= MAX_STREAM_HOSTS &&
	       info->nr_counters <= MAX_STREAM_COUNTERS;
}

uint16_t description_version(const struct stream_info *info)
{
	for (size_t i = 0; i < info->nr_events; i++)
		if (info->events[i].kind > STREAM_SAMPLE)
			return VERSION_WITH_WAITS;
	return FIRST_VERSION;
}

int description_encode(const struct stream_info *info, struct buf blocks[NR_DESCRIPTION_BLOCKS],
		       struct error *err)
{
	struct buf entry AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < info->nr_hosts; i++) {
		put_host(&entry, &info->hosts[i]);
		end_entry(&blocks[BLOCK_HOSTS], &entry);
	}
	for (size_t i = 0; i < info->nr_events; i++) {
		put_event(&entry, &info->events[i]);
		end_entry(&blocks[BLOCK_EVENTS], &entry);
	}
	for (size_t i = 0; i < info->nr_counters; i++) {
		put_text(&entry, info->counters[i].name);
		buf_varint(&entry, info->counters[i].is_time);
		end_entry(&blocks[BLOCK_COUNTERS], &entry);
	}
	if (!fits(info, blocks))
		return fail(err,
			    "a recording describes at most %d events of %d arguments, %d "
			    "counters and %d hosts, in %d MiB; select fewer",
			    MAX_STREAM_EVENTS, MAX_STREAM_ARGS, MAX_STREAM_COUNTERS,
			    MAX_STREAM_HOSTS, MAX_CHUNK_BYTES >> 20);
	return 0;
}

static bool take_hosts(struct description *description, struct cursor list)
{
	struct stream_info *info = &description->info;

	while (list.left && info->nr_hosts < MAX_STREAM_HOSTS) {
		struct cursor entry = take_block(&list);

		take_host(&entry, ARRAY_PUSH(description->hosts, info->nr_hosts));
		if (entry.failed)
			return false;
	}
	info->hosts = description->hosts;
	return !list.left && info->nr_hosts;
}

static bool take_events(struct description *description, struct cursor list)
{
	struct stream_info *info = &description->info;
	size_t nr_names = 0;

	while (list.left && info->nr_events < MAX_STREAM_EVENTS) {
		struct stream_event *event = ARRAY_PUSH(description->events, info->nr_events);
		struct cursor entry = take_block(&list);

		event->index = info->nr_events - 1;
		take_event(&entry, event);
		nr_names += event_nr_args(event);
		if (entry.failed || nr_names > MAX_STREAM_ARG_NAMES)
			return false;
	}
	info->events = description->events;
	return !list.left;
}

static bool take_counters(struct description *description, struct cursor list)
{
	struct stream_info *info = &description->info;

	while (list.left && info->nr_counters < MAX_STREAM_COUNTERS) {
		struct stream_counter *counter =
			ARRAY_PUSH(description->counters, info->nr_counters);
		struct cursor entry = take_block(&list);

		counter->name = take_name(&entry);
		counter->is_time = take_at_most(&entry, 1);
		if (entry.failed)
			return false;
	}
	info->counters = description->counters;
	return !list.left;
}

bool description_decode(struct description *description)
{
	struct cursor payload =
		cursor_over(buf_string(&description->payload), description->payload.len);

	return take_hosts(description, take_block(&payload)) &&
	       take_events(description, take_block(&payload)) &&
	       take_counters(description, take_block(&payload)) && !payload.failed;
}

void description_free(struct description *description)
{
	for (size_t i = 0; i < description->info.nr_events; i++) {
		struct stream_event *event = &description->events[i];

		for (size_t j = 0; j < event->nr_fields; j++)
			enumeration_free((struct enumeration *)event->fields[j].enumeration);
		event_format_free(event);
	}
	free(description->events);
	free(description->hosts);
	free(description->counters);
	buf_free(&description->payload);
	*description = (struct description){ 0 };
}
