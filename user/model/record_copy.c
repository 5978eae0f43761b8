// SPDX-License-Identifier: MIT
#include "model/record_copy.h"

#include "base/mem.h"
#include "model/why.h"

struct copy {
	struct record record;
	struct frame *location;
	struct frame *stack;
	struct late_frames *late;
	struct record *waker;
	struct why why;
	uint64_t parts[];
};

/* With no `start`, it only measures. */
struct room {
	char *start;
	size_t used;
};

static void *stow(struct room *room, const void *part, size_t size)
{
	size_t offset = room->used;

	if (!part)
		return NULL;
	room->used += roundup(size, sizeof(uint64_t));
	return room->start ? memcpy(room->start + offset, part, size) : NULL;
}

static void stow_text(struct room *room, const struct value *value, struct value *copy)
{
	const char *bytes;

	if ((value->type != VALUE_STR && value->type != VALUE_BYTES) || !value_is_known(value))
		return;
	bytes = stow(room, value->bytes, value->len);
	if (copy)
		copy->bytes = bytes;
}

static void stow_parts(struct room *room, const struct record *record, size_t nr_counters,
		       struct record *copy)
{
	size_t nr_args = record->event && record->args ? event_nr_args(record->event) : 0;
	struct value *args = stow(room, record->args, nr_args * sizeof(*args));
	struct carried_value *carried =
		stow(room, record->carried, record->nr_carried * sizeof(*carried));

	for (size_t i = 0; i < nr_args; i++)
		stow_text(room, &record->args[i], args ? &args[i] : NULL);
	for (size_t i = 0; i < record->nr_carried; i++)
		stow_text(room, &record->carried[i].value, carried ? &carried[i].value : NULL);
	copy->args = args;
	copy->carried = carried;
	copy->raw = stow(room, record->raw, record->raw_size);
	copy->counters = stow(room, record->counters, nr_counters * sizeof(*record->counters));
	copy->used = stow(room, record->used, nr_counters * sizeof(*record->used));
	copy->weight = stow(room, record->weight, sizeof(*record->weight));
	copy->cgroup = stow(room, record->cgroup, record->cgroup ? strlen(record->cgroup) + 1 : 0);
	copy->note = stow(room, record->note, record->note ? strlen(record->note) + 1 : 0);
}

static size_t name_size(const char *name)
{
	return name ? strlen(name) + 1 : 0;
}

static void move_name(const char **name, char **room)
{
	const char *original = *name;

	if (!original)
		return;
	*name = *room;
	*room = stpcpy(*room, original) + 1;
}

struct frame *frames_copy(const struct frame *frames, size_t count, size_t *bytes)
{
	size_t size = count * sizeof(*frames);
	struct frame *copy;
	char *room;

	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		size += name_size(frames[i].sym) + name_size(frames[i].dso) +
			name_size(frames[i].srcline);
	copy = xreallocarray(NULL, 1, size);
	room = mempcpy(copy, frames, count * sizeof(*frames));
	for (size_t i = 0; i < count; i++) {
		move_name(&copy[i].sym, &room);
		move_name(&copy[i].dso, &room);
		move_name(&copy[i].srcline, &room);
	}
	*bytes += size;
	return copy;
}

static void copy_frames(struct copy *copy, size_t *bytes)
{
	struct record *record = &copy->record;

	if (record->ip.sym || record->ip.dso || record->ip.srcline) {
		copy->location = frames_copy(&record->ip, 1, bytes);
		record->ip = *copy->location;
	}
	record->stack = copy->stack = frames_copy(record->stack, record->depth, bytes);
	if (record->late)
		record->late = copy->late = record->late->copy(record->late, bytes);
}

static void copy_why(struct copy *copy, size_t *bytes)
{
	size_t room = SIZE_MAX;

	why_merge(&copy->why, copy->record.why, &room);
	copy->record.why = &copy->why;
	*bytes += SIZE_MAX - room;
}

struct record *record_copy(const struct record *record, const struct stream_info *info,
			   size_t *bytes)
{
	struct room room = {};
	struct record unused;
	struct copy *copy;

	stow_parts(&room, record, info->nr_counters, &unused);
	*bytes = sizeof(*copy) + room.used;
	copy = xreallocarray(NULL, 1, *bytes);
	*copy = (struct copy){ .record = *record };
	room = (struct room){ .start = (char *)copy->parts };
	stow_parts(&room, record, info->nr_counters, &copy->record);
	copy_frames(copy, bytes);
	if (record->why)
		copy_why(copy, bytes);
	if (record->waker) {
		size_t more;

		copy->record.waker = copy->waker = record_copy(record->waker, info, &more);
		*bytes += more;
	}
	return &copy->record;
}

void record_free(struct record *record)
{
	struct copy *copy;

	if (!record)
		return;
	copy = container_of(record, struct copy, record);
	if (copy->late)
		copy->late->free(copy->late);
	record_free(copy->waker);
	why_free(&copy->why);
	free(copy->location);
	free(copy->stack);
	free(copy);
}
