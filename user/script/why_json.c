// SPDX-License-Identifier: MIT
#include "script/why_json.h"

#include "base/escape.h"
#include "base/mem.h"
#include "model/look.h"
#include "script/json.h"

static void add_stack(const struct layout *layout, const char *key, struct stack stack,
		      struct buf *out)
{
	const struct field_edit *edit = &layout->style->fields.traces;

	json_stack(key, stack, FIELD(IP) | FIELD(SYM) | FIELD(DSO) | edit->added, out);
}

static void add_member(const char *name, struct value value, struct buf *out)
{
	escape_json(out, name, strlen(name));
	buf_char(out, ':');
	json_value(&value, out);
	buf_char(out, ',');
}

static void add_carried(const struct carried_value *carried, struct buf *out)
{
	static const char *const taken[] = { "comm", "pid", "tid", "stack" };
	const struct stream_field *field = &carried->field->about;
	char *name AUTO_FREE = NULL;
	char room[SHOWN_ROOM];

	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		if (!strcmp(field->name, taken[i]))
			name = xasprintf("with_%s", field->name);
	add_member(name ?: field->name, field_shown(field, &carried->value, room), out);
}

static void add_link(const struct layout *layout, const struct record *link, struct buf *out)
{
	buf_str(out, "{\"comm\":");
	escape_json(out, link->comm, comm_length(link));
	json_number(",\"pid\":", link->pid, out);
	json_number("\"tid\":", link->tid, out);
	add_stack(layout, "\"stack\":", record_stack(link), out);
	for (size_t i = 0; i < link->nr_carried; i++)
		add_carried(&link->carried[i], out);
	json_close('}', out);
	buf_char(out, ',');
}

static void add_wakers(const struct layout *layout, const struct why_cause *cause, struct buf *out)
{
	add_stack(layout, "\"waker_stack\":",
		  cause->nr_links ? record_stack(cause->links[0]) : (struct stack){}, out);
	buf_str(out, "\"chain\":[");
	for (size_t i = 0; i < cause->nr_links; i++)
		add_link(layout, cause->links[i], out);
	json_close(']', out);
}

static void add_part(const struct layout *layout, const struct why_part *part, struct buf *out)
{
	const struct record *record = part->cause ? part->cause->record : NULL;

	json_string("{\"kind\":", why_kind_name(part->kind), out);
	json_number("\"ns\":", part->ns, out);
	json_number("\"count\":", part->count, out);
	add_stack(layout, "\"stack\":", why_stack(part), out);
	for (size_t i = 0; record && i < why_nr_args(part); i++)
		add_member(record->event->fields[i].name, why_arg(part, i), out);
	if (record && part->kind == WHY_BLOCKED)
		add_wakers(layout, part->cause, out);
	json_close('}', out);
	buf_char(out, ',');
}

void why_json(const struct layout *layout, const struct why *why, struct buf *out)
{
	buf_char(out, '[');
	for (size_t i = 0; i < why->count; i++)
		add_part(layout, &why->parts[i], out);
	json_close(']', out);
}
