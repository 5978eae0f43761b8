// SPDX-License-Identifier: MIT
#include "recording/merge.h"

#include "base/hashmap.h"
#include "base/heap.h"
#include "base/mem.h"

struct member {
	const struct merge_input *input;
	size_t first_host;	   /* in the merged hosts */
	size_t *event_indexes;	   /* in the merged events, by its own index */
	const struct record *head; /* its next record */
};

struct merge {
	struct record_source source;
	struct stream_info info;
	struct stream_event *events;
	struct stream_host *hosts;
	struct member *members;
	size_t nr_members;
	size_t nr_started;
	struct heap by_time;
	struct member *lender; /* of the last record */
	struct record record;
	struct kernel_names kernel_names;
};

static void add_text(struct buf *key, const char *text)
{
	buf_add(key, text ?: "", strlen(text ?: "") + 1);
}

/* Events stay apart if one number would be shown in two ways. */
static void add_field(struct buf *key, const struct stream_field *field)
{
	add_text(key, field->name);
	buf_varint(key, field->look >= LOOK_SWAPPED ? field->look : LOOK_PLAIN);
	buf_varint(key, field->enumeration ? field->enumeration->count : 0);
	for (size_t i = 0; field->enumeration && i < field->enumeration->count; i++) {
		buf_varint(key, field->enumeration->items[i].value);
		add_text(key, field->enumeration->items[i].name);
	}
}

/* Returns the index of the merged event. `seen` has an entry for each, with the same index. */
static size_t add_event(struct merge *merge, struct strmap *seen, const struct stream_event *event)
{
	struct buf key AUTO(buf_free) = { 0 };
	size_t index;

	buf_varint(&key, event->kind);
	buf_varint(&key, event->parts);
	add_text(&key, event->name);
	add_text(&key, event->format);
	for (size_t i = 0; i < event->nr_fields; i++)
		add_field(&key, &event->fields[i]);
	index = strmap_add(seen, key.data, key.len)->index;
	if (index == merge->info.nr_events) {
		*ARRAY_PUSH(merge->events, merge->info.nr_events) = *event;
		merge->events[index].index = index;
		merge->events[index].fields =
			xmemdup(event->fields, event->nr_fields * sizeof(*event->fields));
	}
	for (size_t i = 0; i < event->nr_fields; i++) {
		struct stream_field *field = (struct stream_field *)&merge->events[index].fields[i];

		if (field->type != event->fields[i].type)
			field->type = VALUE_ANY;
	}
	return index;
}

static void describe(struct merge *merge, int64_t wall_offset_ns)
{
	struct strmap seen = { 0 };

	for (struct member *member = merge->members; member < merge->members + merge->nr_members;
	     member++) {
		const struct stream_info *info = member->input->source->info;

		member->first_host = merge->info.nr_hosts;
		for (size_t i = 0; i < info->nr_hosts; i++) {
			struct stream_host *host = ARRAY_PUSH(merge->hosts, merge->info.nr_hosts);

			*host = info->hosts[i];
			host->wall_offset_ns = wall_offset_ns;
		}
		member->event_indexes = xcalloc(info->nr_events, sizeof(*member->event_indexes));
		for (size_t i = 0; i < info->nr_events; i++)
			member->event_indexes[i] = add_event(merge, &seen, &info->events[i]);
	}
	merge->info.events = merge->events;
	merge->info.hosts = merge->hosts;
	strmap_free(&seen, NULL);
}

static int queue_next(struct merge *merge, struct member *member, struct error *err)
{
	struct record_source *source = member->input->source;
	int got = source->next(source, &member->head, err);

	if (got > 0)
		heap_push(&merge->by_time,
			  (struct heap_entry){ member->head->time_ns + member->input->shift_ns,
					       member - merge->members, member });
	return got < 0 ? -1 : 0;
}

static int merge_next(struct record_source *source, const struct record **record, struct error *err)
{
	struct merge *merge = container_of(source, struct merge, source);
	struct member *member = merge->lender;
	const struct record *head;

	merge->lender = NULL;
	if (member && queue_next(merge, member, err))
		return -1;
	while (merge->nr_started < merge->nr_members) {
		if (queue_next(merge, &merge->members[merge->nr_started++], err))
			return -1;
	}
	if (!merge->by_time.count)
		return 0;
	member = merge->lender = heap_pop(&merge->by_time).item;
	head = member->head;
	merge->record = *head;
	merge->record.time_ns += member->input->shift_ns;
	merge->record.host = &merge->hosts[member->first_host +
					   (head->host - member->input->source->info->hosts)];
	if (head->kind == RECORD_EVENT)
		merge->record.event = &merge->events[member->event_indexes[head->event->index]];
	if (!member->input->source->info->nr_counters)
		merge->record.counters = NULL;
	*record = &merge->record;
	return 1;
}

static const char *look_up(void *context, uint64_t address, uint64_t *offset)
{
	const struct member *lender = ((const struct merge *)context)->lender;
	const struct kernel_names *names =
		lender ? lender->input->source->info->kernel_names : NULL;

	return names ? names->look_up(names->context, address, offset) : NULL;
}

static void merge_close(struct record_source *source)
{
	struct merge *merge = container_of(source, struct merge, source);

	for (size_t i = 0; i < merge->nr_members; i++)
		free(merge->members[i].event_indexes);
	for (size_t i = 0; i < merge->info.nr_events; i++)
		free((void *)merge->events[i].fields);
	free(merge->members);
	free(merge->events);
	free(merge->hosts);
	heap_free(&merge->by_time);
	free(merge);
}

/* The hosts of one source already share a clock. */
static int find_first_clock(const struct merge_input *inputs, size_t count, int64_t *offset_ns,
			    struct error *err)
{
	*offset_ns = INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		const struct stream_host *host = inputs[i].source->info->hosts;

		if (!host->has_wall_offset)
			return fail(err,
				    "%s does not know the time of day, so it cannot be merged; "
				    "give perf record `-k CLOCK_MONOTONIC`",
				    inputs[i].name);
		*offset_ns = MIN(*offset_ns, host->wall_offset_ns);
	}
	return 0;
}

static bool same_counters(const struct stream_info *a, const struct stream_info *b)
{
	for (size_t i = 0; i < MIN(a->nr_counters, b->nr_counters); i++) {
		if (strcmp(a->counters[i].name, b->counters[i].name) != 0)
			return false;
	}
	return a->nr_counters == b->nr_counters;
}

static int find_counters(const struct merge_input *inputs, size_t count, struct stream_info *merged,
			 struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		const struct stream_info *info = inputs[i].source->info;

		if (!info->nr_counters)
			continue;
		if (merged->nr_counters && !same_counters(merged, info))
			return fail(err,
				    "%s was recorded with other --counters than the files before "
				    "it; read it on its own",
				    inputs[i].name);
		merged->counters = info->counters;
		merged->nr_counters = info->nr_counters;
	}
	return 0;
}

struct record_source *merge_open(struct merge_input *inputs, size_t count, struct error *err)
{
	struct stream_info info = { 0 };
	int64_t wall_offset_ns;
	struct merge *merge;

	if (find_first_clock(inputs, count, &wall_offset_ns, err) ||
	    find_counters(inputs, count, &info, err))
		return NULL;
	merge = xcalloc(1, sizeof(*merge));
	merge->source = (struct record_source){ &merge->info, merge_next, merge_close };
	merge->kernel_names = (struct kernel_names){ look_up, merge };
	merge->info = info;
	merge->info.kernel_names = &merge->kernel_names;
	merge->members = xcalloc(count, sizeof(*merge->members));
	merge->nr_members = count;
	for (size_t i = 0; i < count; i++) {
		inputs[i].shift_ns =
			(uint64_t)inputs[i].source->info->hosts->wall_offset_ns - wall_offset_ns;
		merge->members[i].input = &inputs[i];
	}
	describe(merge, wall_offset_ns);
	return &merge->source;
}
