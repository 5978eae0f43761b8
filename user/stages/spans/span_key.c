// SPDX-License-Identifier: MIT
#include "stages/spans/span_key.h"

#include "base/cursor.h"
#include "base/mem.h"
#include "model/left_out.h"

/* No record_identity() reaches these bits. */
#define FAMILY_SHIFT 45
#define HASHED (UINT64_C(1) << 63)

static int bind_one(const struct stream_event *event, const char *name, struct field_ref *ref,
		    struct error *err)
{
	const struct field_scope scope = { event, FIELD(OWN) };
	struct suggestions near = { .typed = name };

	if (field_bind(&scope, name, ref))
		return 0;
	field_suggest(&scope, &near);
	error_set(err, STATUS_USAGE, 0, "--key: %s has no argument '%s'", event->name, name);
	return suggest_append(&near,
			      event->parts & PART_FOR_SPAN
				      ? "name the arguments of both ends, as in EVENT(id,size)(id)"
				      : "name its arguments, as in EVENT(id,size)",
			      err);
}

int key_fields_bind(struct key_fields *fields, const struct stream_event *event, const char *names,
		    size_t len, struct error *err)
{
	char *copy AUTO_FREE = xstrndup(names, len);
	int result = 0;

	for (char *rest = copy; rest && !result;) {
		if (fields->count == MAX_SPAN_KEY_FIELDS)
			result = fail_usage(err, "--key joins at most %d arguments; name fewer",
					    MAX_SPAN_KEY_FIELDS);
		else
			result = bind_one(event, strsep(&rest, "+"),
					  ARRAY_PUSH(fields->items, fields->count), err);
	}
	if (result)
		key_fields_free(fields);
	return result;
}

void key_fields_free(struct key_fields *fields)
{
	free(fields->items);
	*fields = (struct key_fields){ 0 };
}

uint64_t strand_of(const struct stream_info *info, const struct record *record)
{
	uint64_t goroutine[] = { goroutine_of(record->entry_sp), 0 };

	if (!(record->event->parts & PART_GOROUTINE))
		return record_identity(info, record, F_THREAD);
	goroutine[1] = record_identity(info, record, F_PROCESS);
	return hash_bytes(goroutine, sizeof(goroutine)) | HASHED;
}

struct span_key span_key_of_thread(uint64_t thread, uint32_t family)
{
	return (struct span_key){ TIED_BY_THREAD, thread | (uint64_t)family << FAMILY_SHIFT };
}

static struct span_key hashed(enum span_tie tie, const struct buf *bytes)
{
	return (struct span_key){ tie, hash_bytes(bytes->data, bytes->len) | HASHED, bytes->data,
				  bytes->len };
}

struct span_key span_key_of_goroutine(uint64_t process, const struct record *record,
				      uint32_t family, struct buf *room)
{
	const uint64_t goroutine[] = { process | (uint64_t)family << FAMILY_SHIFT,
				       goroutine_of(record->entry_sp) };

	room->len = 0;
	buf_add(room, goroutine, sizeof(goroutine));
	return hashed(TIED_BY_GOROUTINE, room);
}

struct span_key span_key_of_call(uint64_t process, const struct record *record, uint32_t family,
				 struct buf *room)
{
	const uint64_t call[] = { process | (uint64_t)family << FAMILY_SHIFT, record->entry_sp,
				  record->ip.ip };

	room->len = 0;
	buf_add(room, call, sizeof(call));
	return hashed(TIED_BY_CALL, room);
}

/* The two ends may give one number different types, so only its bits count. */
bool span_key_of_fields(const struct key_fields *fields, const struct record *record,
			uint32_t family, struct buf *room, struct span_key *key)
{
	room->len = 0;
	buf_varint(room, family);
	for (size_t i = 0; i < fields->count; i++) {
		struct value value = field_read(&fields->items[i], record);
		bool has_bytes = value.type == VALUE_STR || value.type == VALUE_BYTES;

		if (value.state != VALUE_OK)
			return false;
		buf_char(room, has_bytes);
		buf_varint(room, has_bytes ? value.len : value.u);
		if (has_bytes)
			buf_add(room, value.bytes, value.len);
	}
	*key = hashed(TIED_BY_FIELDS, room);
	return true;
}

bool span_key_is_marked(struct span_key key, const struct idmap *marks, uint64_t least)
{
	struct cursor in = cursor_over(key.bytes, key.len);

	cursor_varint(&in);
	while (in.left) {
		bool has_bytes = cursor_varint(&in);
		uint64_t number = cursor_varint(&in);
		uint64_t hash = has_bytes ? hash_bytes(cursor_take(&in, number), number)
					  : number_hash(number);

		if ((uintptr_t)idmap_get(marks, hash) <= least)
			return false;
	}
	return true;
}
