// SPDX-License-Identifier: MIT
#include "recording/perf_events.h"

#include <inttypes.h>

#include "base/mem.h"
#include "parse/spec/event_format.h"
#include "parse/spec/generic_events.h"
#include "parse/trace/tracepoint.h"
#include "recording/format.h"

struct mapped_event {
	const struct stream_event *event; /* or NULL */
	char *made_name;
	/* Of a probe. Its fields are one or two addresses, and then the arguments. */
	struct tracepoint *probe;
};

struct perf_events {
	struct stream_info info;
	struct stream_event *events;
	struct mapped_event *mapped; /* by the index in the header */
	size_t nr_mapped;
	struct value args[MAX_STREAM_ARGS];
};

/* How the kernel prints those types of a probe's arguments that a value can hold. */
static const struct conversion {
	const char *text;
	enum value_type type;
} conversions[] = {
	{ "%d", VALUE_INT },	     { "%Ld", VALUE_INT },  { "%u", VALUE_UINT },
	{ "%Lu", VALUE_UINT },	     { "0x%x", VALUE_HEX }, { "0x%Lx", VALUE_HEX },
	{ "\\\"%s\\\"", VALUE_STR },
};

static bool skip(const char **text, const char *expected)
{
	size_t len = strlen(expected);

	if (strncmp(*text, expected, len) != 0)
		return false;
	*text += len;
	return true;
}

/* Only the text to print tells hexadecimal from decimal. */
static bool take_conversion(const char **print, struct tracepoint_field *field)
{
	if (!skip(print, " ") || !skip(print, field->name) || !skip(print, "="))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++) {
		enum value_type type = conversions[i].type;

		if (!skip(print, conversions[i].text))
			continue;
		if (type == VALUE_HEX && field->type == VALUE_UINT)
			field->type = VALUE_HEX;
		return field->type == type;
	}
	return false;
}

static bool has_address(const struct tracepoint *tracepoint, size_t index, const char *name)
{
	return index < tracepoint->nr_fields && tracepoint->fields[index].type == VALUE_UINT &&
	       !strcmp(tracepoint->fields[index].name, name);
}

/* The number of addresses before a probe's arguments; 0 if it is to stay a tracepoint. */
static size_t match_probe(struct tracepoint *tracepoint, const char *format)
{
	const char *print = strstr(format, "\nprint fmt: \"") ?: "";
	size_t nr_addresses;

	skip(&print, "\nprint fmt: \"");
	if (has_address(tracepoint, 0, "__probe_ip") && skip(&print, "(%lx)"))
		nr_addresses = 1;
	else if (has_address(tracepoint, 0, "__probe_func") &&
		 has_address(tracepoint, 1, "__probe_ret_ip") && skip(&print, "(%lx <- %lx)"))
		nr_addresses = 2;
	else
		return 0;
	for (size_t i = nr_addresses; i < tracepoint->nr_fields; i++) {
		if (!take_conversion(&print, &tracepoint->fields[i]))
			return 0;
	}
	return *print == '"' && tracepoint->nr_fields <= MAX_STREAM_ARGS ? nr_addresses : 0;
}

static int describe_tracepoint(struct mapped_event *mapped, struct stream_event *event,
			       const char *format, struct error *err)
{
	struct tracepoint *tracepoint = tracepoint_parse(format, err);
	size_t nr_addresses = tracepoint ? match_probe(tracepoint, format) : 0;
	struct stream_field *fields;

	if (!tracepoint)
		return -1;
	if (!nr_addresses) {
		tracepoint_free(tracepoint);
		event->kind = STREAM_TRACEPOINT;
		event->format = format;
		return event_apply_format(event, err);
	}
	event->kind = nr_addresses == 1 ? STREAM_PROBE : STREAM_RETURN_PROBE;
	event->nr_fields = tracepoint->nr_fields - nr_addresses;
	event->fields = fields = xcalloc(event->nr_fields, sizeof(*fields));
	for (size_t i = 0; i < event->nr_fields; i++)
		fields[i] = tracepoint_describe(&tracepoint->fields[nr_addresses + i]);
	mapped->probe = tracepoint;
	return 0;
}

/* With no format, all that can be shown of a tracepoint is its bytes. */
static void describe_opaque(struct stream_event *event)
{
	static const struct stream_field raw = { "raw", VALUE_BYTES };

	event->kind = STREAM_PROBE;
	event->fields = xmemdup(&raw, sizeof(raw));
	event->nr_fields = 1;
}

struct name_search {
	const struct perf_event_attr *attr;
	char *name;
};

static void consider_name(void *context, const struct generic_event *generic)
{
	struct name_search *search = context;

	if (!search->name && generic->kind == EVENT_COUNTER &&
	    generic->type == search->attr->type && generic->config == search->attr->config)
		search->name = xstrdup(generic->name);
}

/* For a file that has lost its names. */
static char *make_name(const struct perf_event_attr *attr)
{
	struct name_search search = { .attr = attr };
	uint64_t config = attr->config;

	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("tracepoint:%" PRIu64, config);
	generic_events_each(consider_name, &search);
	return search.name ?: xasprintf("pmu%" PRIu32 "/config=0x%" PRIx64 "/", attr->type, config);
}

static unsigned int parts_of(const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type;

	return (type & PERF_SAMPLE_TID ? PART_PPID : 0) |
	       (type & PERF_SAMPLE_CGROUP ? PART_CGROUP : 0) |
	       (type & PERF_SAMPLE_CPU ? PART_CPU | PART_CPU_SHOWN : 0) |
	       (type & PERF_SAMPLE_PERIOD || !attr->freq ? PART_PERIOD : 0) |
	       (type & PERF_SAMPLE_IP ? PART_IP : 0) | (type & PERF_SAMPLE_ADDR ? PART_ADDR : 0) |
	       (type & PERF_SAMPLE_CALLCHAIN || branches_are_calls(attr) ? PART_STACK : 0);
}

static void add_event(struct perf_events *events, const struct perf_header *header,
		      const struct perf_header_event *from, struct input *input)
{
	bool is_tracepoint = from->attr.type == PERF_TYPE_TRACEPOINT;
	const struct perf_tracepoint *known =
		is_tracepoint ? idmap_get(&header->tracepoints, from->attr.config) : NULL;
	struct stream_event *event = &events->events[events->info.nr_events];
	struct mapped_event *mapped = &events->mapped[from->index];
	struct error err;

	mapped->event = event;
	event->index = events->info.nr_events++;
	event->kind = STREAM_SAMPLE;
	event->parts = parts_of(&from->attr);
	if (wraps_off_cpu(from))
		event->parts |= PART_PERIOD | PART_IP | PART_STACK;
	event->name = from->name ?: known ? known->name : NULL;
	if (!event->name)
		event->name = mapped->made_name = make_name(&from->attr);
	if (known && describe_tracepoint(mapped, event, known->format, &err))
		input_damage(input, "%s: %s", event->name, err.text);
	if (is_tracepoint && event->kind == STREAM_SAMPLE)
		describe_opaque(event);
}

struct perf_events *perf_events_new(const struct perf_header *header, struct input *input)
{
	struct perf_events *events = xcalloc(1, sizeof(*events));

	events->nr_mapped = header->nr_events;
	events->mapped = xcalloc(header->nr_events, sizeof(*events->mapped));
	events->events = xcalloc(header->nr_events, sizeof(*events->events));
	events->info = (struct stream_info){
		.events = events->events,
		.hosts = &header->host,
		.nr_hosts = 1,
	};
	for (size_t i = 0; i < header->nr_events; i++) {
		const struct perf_event_attr *attr = &header->events[i]->attr;

		if (attr->type != PERF_TYPE_SOFTWARE || attr->config != PERF_COUNT_SW_DUMMY)
			add_event(events, header, header->events[i], input);
	}
	return events;
}

void perf_events_free(struct perf_events *events)
{
	if (!events)
		return;
	for (size_t i = 0; i < events->nr_mapped; i++) {
		free(events->mapped[i].made_name);
		tracepoint_free(events->mapped[i].probe);
	}
	for (size_t i = 0; i < events->info.nr_events; i++)
		event_format_free(&events->events[i]);
	free(events->mapped);
	free(events->events);
	free(events);
}

const struct stream_info *perf_events_info(const struct perf_events *events)
{
	return &events->info;
}

/* The kernel gives a string that it could not read a length of 0, with not even a NUL. */
static bool string_faulted(const struct tracepoint_field *field, struct cursor raw)
{
	cursor_take(&raw, field->offset);
	return field->storage != FIELD_INLINE && !(cursor_u32(&raw) >> 16);
}

static void fill_probe(const struct tracepoint *probe, struct cursor raw, struct value *args,
		       struct record *record)
{
	const struct tracepoint_field *field = probe->fields;

	record->ip.ip = tracepoint_value(field++, raw.at, raw.left).u;
	if (record->event->kind == STREAM_RETURN_PROBE)
		record->caller = tracepoint_value(field++, raw.at, raw.left).u;
	for (size_t i = 0; i < record->event->nr_fields; i++, field++) {
		args[i] = tracepoint_value(field, raw.at, raw.left);
		if (field->type == VALUE_STR && string_faulted(field, raw))
			args[i] = (struct value){ .type = VALUE_STR, .state = VALUE_UNREADABLE };
	}
}

bool perf_events_fill(struct perf_events *events, const struct perf_header_event *event,
		      struct cursor raw, struct record *record)
{
	const struct mapped_event *mapped = &events->mapped[event->index];

	record->event = mapped->event;
	record->args = events->args;
	if (!mapped->event)
		return false;
	if (mapped->probe) {
		fill_probe(mapped->probe, raw, events->args, record);
	} else if (mapped->event->kind == STREAM_TRACEPOINT) {
		record->raw = raw.at;
		record->raw_size = raw.left;
	} else if (mapped->event->nr_fields) {
		events->args[0] = (struct value){ .type = VALUE_BYTES, .len = raw.left };
		events->args[0].bytes = raw.left ? (const char *)raw.at : "";
	}
	return true;
}
