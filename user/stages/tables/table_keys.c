// SPDX-License-Identifier: MIT
#include "stages/tables/table_keys.h"

#include "base/mem.h"
#include "model/frame_name.h"
#include "model/look.h"
#include "stages/tables/text_shape.h"

static const struct value unknown = { .state = VALUE_ABSENT };

struct field_scope table_scope(const struct stream_info *info, const struct stream_event *event)
{
	return (struct field_scope){ event, ~(FIELD(TOD) | FIELD(TRACE)), info };
}

int table_lacks(const struct stream_info *info, const char *flag, const char *name,
		struct error *err)
{
	struct suggestions near = { .typed = name };

	for (size_t i = 0; i < info->nr_events; i++) {
		struct field_scope scope = table_scope(info, &info->events[i]);

		if (!(info->events[i].parts & PART_SILENT))
			field_suggest(&scope, &near);
	}
	for (enum field field = F_PPID; field <= F_CGROUP; field++)
		if (!strcmp(name, field_name(field)))
			return fail_usage(err, "%s: %s was not recorded; record with -F +%s", flag,
					  name, name);
	error_set(err, STATUS_USAGE, 0, "%s: none of these events has '%s'", flag, name);
	return suggest_append(&near, "name its arguments, as in EVENT(path:str,size)", err);
}

static enum key_source source_in_stack(const char *name)
{
	return !strcmp(name, "stack")	 ? KEY_STACK
	       : !strcmp(name, "caller") ? KEY_CALLER
					 : KEY_MISSING;
}

static struct key_binding bind_to_event(const struct stream_info *info,
					const struct stream_event *event, const char *name)
{
	struct field_scope scope = table_scope(info, event);
	struct key_binding binding = { KEY_FIELD };

	if (event->parts & PART_SILENT)
		return (struct key_binding){ KEY_MISSING };
	if (field_bind(&scope, name, &binding.field))
		return binding;
	return (struct key_binding){
		event->parts & PART_STACK ? source_in_stack(name) : KEY_MISSING,
		{ F_OWN, .about = { name, VALUE_STR } },
	};
}

static bool is_named(enum field field)
{
	return field == F_THREAD || field == F_PROCESS;
}

static int bind_key(struct table_key *key, const struct stream_info *info, struct error *err)
{
	bool is_bound = false, has_text = false;

	for (size_t i = 0; i < info->nr_events; i++) {
		struct key_binding *binding = &key->by_event[i];

		*binding = bind_to_event(info, &info->events[i], key->name);
		if (!binding->source)
			continue;
		is_bound = true;
		has_text |= binding->field.about.type == VALUE_STR ||
			    binding->field.about.type == VALUE_ANY;
		key->is_stack |= binding->source == KEY_STACK;
		if (is_named(binding->field.field))
			key->named = binding->field.field;
	}
	if (!is_bound && source_in_stack(key->name))
		return fail_usage(err, "--by %s: these events have no stacks; record them with -g",
				  key->name);
	if (!is_bound)
		return table_lacks(info, "--by", key->name, err);
	if (key->is_shaped && (!has_text || key->is_stack))
		return fail_usage(err,
				  "--by: %s is not a string, so it has no shape; drop :shape, "
				  "or read an argument as %s:str",
				  key->name, key->name);
	return 0;
}

int table_keys_bind(struct table_keys *keys, const struct stream_info *info,
		    const struct table_key_names *names, struct error *err)
{
	*keys = (struct table_keys){
		.info = info,
		.items = xcalloc(names->count, sizeof(*keys->items)),
		.count = names->count,
		.process_names.data_size = COMM_SIZE,
	};
	for (size_t i = 0; i < keys->count; i++) {
		struct table_key *key = &keys->items[i];

		*key = (struct table_key){
			.name = names->items[i].name,
			.is_shaped = names->items[i].is_shaped,
			.named = F_OWN,
			.by_event = xcalloc(info->nr_events, sizeof(*key->by_event)),
		};
		if (bind_key(key, info, err))
			return -1;
		keys->names_threads |= key->named == F_THREAD;
		keys->names_processes |= key->named == F_PROCESS;
	}
	return 0;
}

void table_keys_unbind(struct table_keys *keys)
{
	for (size_t i = 0; i < keys->count; i++)
		free(keys->items[i].by_event);
	free(keys->items);
	recent_free(&keys->process_names);
	buf_free(&keys->packed);
	buf_free(&keys->text);
}

static char *process_name(struct table_keys *keys, const struct record *record)
{
	uint64_t process = record_identity(keys->info, record, F_PROCESS);

	return (char *)recent_use(&keys->process_names, process)->data;
}

/* A process has the name of its main thread, which a thread that it starts has at first too. */
void table_keys_see(struct table_keys *keys, const struct record *record)
{
	char *name;

	if (!keys->names_processes || !*record->comm)
		return;
	name = process_name(keys, record);
	if (record->tid == record->pid || !*name)
		memcpy(name, record->comm, COMM_SIZE);
}

static struct value text_in(struct buf *text, enum value_state state)
{
	return (struct value){ VALUE_STR, state, text->len, .bytes = buf_string(text) };
}

static struct value read_stack(const struct record *record, struct buf *text)
{
	struct stack stack = record_stack(record);
	struct value names;

	for (size_t i = 0; i < stack.depth; i++) {
		frame_add_name(&stack.frames[i], text);
		buf_char(text, '\0');
	}
	names = text_in(text, VALUE_OK);
	return stack.depth ? names : unknown;
}

static bool is_probed(const struct frame *frame, const struct record *record)
{
	const char *colon = strchr(record->event->name, ':');

	return !frame->inlined || (colon && frame->sym && !strcmp(colon + 1, frame->sym));
}

static struct value read_caller(const struct record *record, struct buf *text)
{
	struct stack stack = record_stack(record);
	size_t caller = 0;

	/* The kernel's return probe fires when the function is no longer on the stack. */
	if (record->event->kind != STREAM_RETURN_PROBE || !stack.depth ||
	    stack.frames->ip != record->caller)
		while (caller < stack.depth && !is_probed(&stack.frames[caller++], record))
			;
	if (caller == stack.depth)
		return unknown;
	frame_add_name(&stack.frames[caller], text);
	return text_in(text, VALUE_OK);
}

static struct value read_key(const struct table_key *key, const struct record *record,
			     struct buf *text)
{
	const struct key_binding *binding = &key->by_event[record->event->index];
	struct value value;

	text->len = 0;
	if (binding->source == KEY_MISSING)
		return unknown;
	if (binding->source != KEY_FIELD)
		return (binding->source == KEY_STACK ? read_stack : read_caller)(record, text);
	value = field_read(&binding->field, record);
	if (field_is_spelt(&binding->field.about))
		return field_shown(&binding->field.about, &value, buf_room(text, SHOWN_ROOM));
	if (!key->is_shaped || value.type != VALUE_STR || !value_is_known(&value))
		return value;
	text_shape(value.bytes, value.len, text);
	return text_in(text, value.state);
}

static struct key pack(struct table_keys *keys, const struct record *record)
{
	keys->packed.len = 0;
	for (size_t i = 0; i < keys->count; i++) {
		const struct table_key *key = &keys->items[i];
		const struct key_binding *binding = &key->by_event[record->event->index];
		struct value value = read_key(key, record, &keys->text);

		key_add(&keys->packed, &value);
		if (!is_named(key->named))
			continue;
		/* It tells apart hosts, and a thread from an argument that is called so. */
		value = (struct value){ VALUE_UINT,
					.u = record->host ? record->host - keys->info->hosts : 0 };
		key_add(&keys->packed, binding->field.field == key->named ? &value : &unknown);
	}
	return key_in(&keys->packed);
}

static struct table_row *name_row(struct table_keys *keys, struct table_row *row,
				  const struct record *record)
{
	if (keys->names_threads)
		memcpy(row->thread_name, record->comm, COMM_SIZE);
	if (keys->names_processes)
		memcpy(row->process_name, process_name(keys, record), COMM_SIZE);
	return row;
}

struct table_row *table_keys_row(struct table_keys *keys, struct table *table,
				 const struct record *record)
{
	return name_row(keys, table_row(table, pack(keys, record)), record);
}

void table_keys_of(struct table_keys *keys, const struct record *record, struct value *values,
		   struct buf *text)
{
	struct table_row row = { pack(keys, record) };

	table_keys_read(keys, name_row(keys, &row, record), values, text);
}

void table_keys_read(const struct table_keys *keys, const struct table_row *row,
		     struct value *values, struct buf *text)
{
	struct key rest = row->key;

	/* With room for a thread and a process, nothing moves. */
	text->len = 0;
	buf_room(text, 2 * (COMM_SIZE + 2 * DIGITS_ROOM));
	for (size_t i = 0; i < keys->count; i++) {
		enum field named = keys->items[i].named;
		const char *name = named == F_THREAD ? row->thread_name : row->process_name;
		size_t start = text->len;

		values[i] = key_take(&rest);
		if (!is_named(named) || key_take(&rest).state != VALUE_OK)
			continue;
		buf_add(text, name, strnlen(name, COMM_SIZE));
		buf_char(text, '-');
		buf_i64(text, (int32_t)values[i].u);
		values[i] = (struct value){ VALUE_STR, VALUE_OK, text->len - start,
					    .bytes = text->data + start };
	}
}
