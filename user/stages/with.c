// SPDX-License-Identifier: MIT
#include "stages/with.h"

#include <inttypes.h>

#include "base/mem.h"
#include "model/field.h"
#include "model/wait.h"
#include "stages/recent.h"

#define NOT_CARRIED SIZE_MAX

/* What a thread has of one name. It owns the bytes of the value. */
struct held {
	uint64_t era; /* 0 before the first hit */
	struct value value;
};

struct with {
	struct stage stage;
	struct stream_info info;
	struct stream_event *events;
	struct carried_field *fields; /* events that share a name share its field */
	struct strmap names;	      /* in the same order */
	/*
	 * For each event: a giver's fields as indexes of `fields`, or whether a taker hides
	 * those.
	 */
	struct role {
		size_t *gives;
		bool *hides;
	} * roles;
	struct recent threads; /* a struct held for each of `fields` */
	uint64_t era;	       /* ends where a hit may be missing */
	struct carried_value *carried;
};

static bool has_bytes(const struct value *value)
{
	return (value->type == VALUE_STR || value->type == VALUE_BYTES) && value_is_known(value);
}

static bool is_for_why(const struct stream_event *event)
{
	return event->parts & PART_FOR_WHY && event->request;
}

static void forget(void *data, size_t size)
{
	struct held *held = data;

	for (size_t i = 0; i < size / sizeof(*held); i++)
		if (has_bytes(&held[i].value))
			free((void *)held[i].value.bytes);
	memset(data, 0, size);
}

static struct held *held_by(struct with *self, const struct record *record)
{
	return (void *)recent_use(&self->threads, record_identity(&self->info, record, F_THREAD))
		->data;
}

static void keep(struct with *self, const struct record *record, const size_t *gives)
{
	struct held *all = held_by(self, record);

	for (size_t i = 0; i < record->event->nr_fields; i++) {
		struct held *held;

		if (gives[i] == NOT_CARRIED)
			continue;
		held = &all[gives[i]];
		forget(held, sizeof(*held));
		*held = (struct held){ self->era, record_field(record, i) };
		if (has_bytes(&held->value))
			held->value.bytes = xmemdup(held->value.bytes, held->value.len);
	}
}

/* What --why wants to know is what the waker was at. */
static const struct held *values_for(struct with *self, const struct record *record)
{
	struct record waker;

	if (!is_for_why(record->event) || record->event->kind != STREAM_BLOCKED)
		return held_by(self, record);
	waker = wait_waker(record);
	return held_by(self, &waker);
}

static int pass_with_values(struct with *self, const struct record *record, const bool *hides,
			    struct error *err)
{
	static const struct value unknown = { .state = VALUE_UNREADABLE };
	const struct held *held = values_for(self, record);
	struct record copy = *record;

	copy.event = &self->events[record->event->index];
	copy.carried = self->carried;
	copy.nr_carried = 0;
	for (size_t i = 0; i < self->info.nr_carried; i++)
		if (!hides[i])
			self->carried[copy.nr_carried++] = (struct carried_value){
				&self->fields[i], held[i].era == self->era ? held[i].value : unknown
			};
	return stage_pass(&self->stage, &copy, err);
}

static void take_notice(struct with *self, const struct record *record)
{
	uint64_t thread = record_identity(&self->info, record, F_THREAD);

	if (record->kind == RECORD_EXIT) {
		/* It is kept for now: a thread has a few events after its exit record. */
		recent_finish(&self->threads, thread);
	} else if (record->kind == RECORD_FORK ||
		   (record->kind == RECORD_CUT && record->of_one_thread)) {
		struct recent_entry *entry = recent_use(&self->threads, thread);

		entry->finished = false;
		forget(entry->data, self->threads.data_size);
	} else if (record->kind == RECORD_LOST || record->kind == RECORD_CUT) {
		self->era++;
	}
}

static int with_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct with *self = container_of(sink, struct with, stage.sink);
	const struct role *role;

	if (record->kind != RECORD_EVENT) {
		take_notice(self, record);
		return stage_pass(&self->stage, record, err);
	}
	role = &self->roles[record->event->index];
	if (role->gives)
		keep(self, record, role->gives);
	return role->hides ? pass_with_values(self, record, role->hides, err) : SINK_OPEN;
}

static void with_free(struct with *self)
{
	for (size_t i = 0; i < self->info.nr_events; i++) {
		free(self->roles[i].gives);
		free(self->roles[i].hides);
	}
	recent_free(&self->threads);
	strmap_free(&self->names, NULL);
	free(self->roles);
	free(self->events);
	free(self->fields);
	free(self->carried);
	free(self);
}

static int with_close(struct record_sink *sink, struct error *err)
{
	struct with *self = container_of(sink, struct with, stage.sink);
	int result = stage_close_next(&self->stage, err);

	if (self->threads.forgotten)
		note("--with forgot %" PRIu64 " threads, after events of %d others; they have ? "
		     "until their next hit",
		     self->threads.forgotten, RECENT_LIMIT);
	with_free(self);
	return result;
}

static bool binds(const struct stream_event *event, unsigned int among, const char *name)
{
	return field_bind(&(struct field_scope){ event, among }, name, &(struct field_ref){ 0 });
}

static size_t field_for(struct with *self, const struct stream_event *giver, size_t index)
{
	const struct stream_field *field = &giver->fields[index];
	/* A tracepoint's pid or comm, which the user has not chosen, is not to hide the line's. */
	bool clashes = giver->tracepoint && binds(giver, FIELD(OWN) - 1, field->name);
	char *name AUTO_FREE = xasprintf("%s%s", clashes ? "with_" : "", field->name);
	const struct strmap_entry *entry = strmap_add(&self->names, name, strlen(name));

	if (entry->index == self->info.nr_carried) {
		struct carried_field *added = ARRAY_PUSH(self->fields, self->info.nr_carried);

		*added = (struct carried_field){ entry->index, *field };
		added->about.name = entry->key;
	}
	return entry->index;
}

static int add_giver(struct with *self, struct stream_event *event, struct error *err)
{
	size_t *gives = self->roles[event->index].gives = xcalloc(event->nr_fields, sizeof(*gives));
	bool gives_any = false;

	event->parts = PART_FOR_WITH | PART_SILENT;
	for (size_t i = 0; i < event->nr_fields; i++) {
		bool is_named = field_is_named(event, event->fields[i].name);

		gives[i] = is_named ? field_for(self, event, i) : NOT_CARRIED;
		gives_any |= is_named;
	}
	if (!gives_any)
		return fail_usage(err,
				  "--with: %s has no named arguments; name some, as in "
				  "EVENT(_,path:str)",
				  event->name);
	return 0;
}

static void add_taker(struct with *self, struct stream_event *event)
{
	bool *hides = self->roles[event->index].hides =
		xcalloc(self->info.nr_carried, sizeof(*hides));

	event->parts |= PART_CARRIED;
	for (size_t i = 0; i < self->names.count; i++)
		hides[i] =
			!is_for_why(event) && binds(event, FIELD(OWN), self->names.entries[i]->key);
}

static int assign_roles(struct with *self, struct error *err)
{
	struct stream_event *end = self->events + self->info.nr_events;
	struct strmap givers = { 0 };
	int failed = 0;

	for (struct stream_event *event = self->events; !failed && event < end; event++) {
		if (!(event->parts & PART_FOR_WITH) || !event->request)
			continue;
		strmap_add(&givers, event->name, strlen(event->name));
		failed = add_giver(self, event, err);
	}
	for (struct stream_event *event = self->events; !failed && event < end; event++) {
		if (self->roles[event->index].gives)
			continue;
		/* It has come a second time, among those that are there by default. */
		if (!event->request && strmap_find(&givers, event->name, strlen(event->name)))
			event->parts = PART_SILENT;
		else
			add_taker(self, event);
	}
	strmap_free(&givers, NULL);
	return failed;
}

static bool is_wanted(const struct stream_info *info)
{
	for (size_t i = 0; i < info->nr_events; i++)
		if (info->events[i].parts & PART_FOR_WITH && info->events[i].request)
			return true;
	return false;
}

int with_append(struct chain *chain, struct error *err)
{
	const struct stream_info *info = chain->info;
	struct with *self;

	if (!is_wanted(info))
		return 0;
	self = xcalloc(1, sizeof(*self));
	*self = (struct with){
		.stage.sink = { with_write, stage_flush, with_close },
		.info = *info,
		.events = xmemdup(info->events, info->nr_events * sizeof(*info->events)),
		.roles = xcalloc(info->nr_events, sizeof(*self->roles)),
		.threads.release = forget,
		.era = 1,
	};
	if (assign_roles(self, err)) {
		with_free(self);
		return -1;
	}
	self->info.events = self->events;
	self->info.carried = self->fields;
	self->threads.data_size = self->info.nr_carried * sizeof(struct held);
	self->carried = xcalloc(self->info.nr_carried, sizeof(*self->carried));
	chain_append(chain, &self->stage, &self->info);
	return 0;
}
