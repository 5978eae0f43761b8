// SPDX-License-Identifier: MIT
#include "script/text_payload.h"

#include "base/escape.h"
#include "model/look.h"
#include "model/wait.h"
#include "parse/trace/tracepoint.h"
#include "script/text_call.h"
#include "script/times.h"

void payload_memory_free(struct payload_memory *memory)
{
	buf_free(&memory->scratch);
	for (size_t i = 0; i < ARRAY_SIZE(memory->addresses); i++)
		buf_free(&memory->addresses[i].text);
}

static RARE void add_spelt(const struct stream_field *field, const struct value *value,
			   struct buf *out)
{
	char room[SHOWN_ROOM];
	struct value shown = field_shown(field, value, room);

	if (shown.type != value->type)
		value_format(&shown, out);
	else
		text_value(value, LOOK_PLAIN, out);
}

static ALWAYS_INLINE void add_arg(const struct label *label, const struct value *value,
				  struct buf *out)
{
	if (value->state == VALUE_OK && value->type == VALUE_INT && !label->spelt) {
		struct buf name = label->text;
		int64_t number = value->i;
		char *at = buf_room(out, name.len + 1 + DIGITS_ROOM);

		return buf_take(out, put_i64(put_buf(at, name), number));
	}
	if (value->state == VALUE_ABSENT)
		return;
	buf_append(out, &label->text);
	if (label->spelt)
		add_spelt(label->spelt, value, out);
	else
		text_value(value, label->look, out);
}

static void add_probe(const struct line *line, struct payload_memory *memory, struct buf *out)
{
	const struct record *record = line->record;
	struct memo *address =
		&memory->addresses[record->event->index % ARRAY_SIZE(memory->addresses)];

	if (memo_is_stale(address, record->ip.ip)) {
		buf_char(&address->text, '(');
		buf_hex(&address->text, record->ip.ip);
		buf_char(&address->text, ')');
	}
	buf_append(out, &address->text);
	if (record->event->kind == STREAM_RETURN_PROBE) {
		out->len--;
		buf_str(out, " <- ");
		buf_hex(out, record->caller);
		buf_char(out, ')');
	}
	for (size_t i = 0; i < line->record->event->nr_fields; i++)
		add_arg(&line->event->args[i], &record->args[i], out);
}

static bool is_integer(const struct value *value)
{
	return value->state == VALUE_OK && value->type <= VALUE_HEX;
}

static void add_register(uint64_t bits, size_t min_digits, struct buf *out)
{
	buf_str(out, "0x");
	buf_hex_padded(out, bits, min_digits, '0');
}

static void add_syscall_args(const struct line *line, struct buf *out)
{
	const struct stream_field *fields = line->record->event->fields;
	size_t start = out->len;

	for (size_t i = 0; i < line->record->event->nr_fields; i++) {
		const struct buf *label = &line->event->args[i].text;
		const struct value *value = &line->record->args[i];

		if (value->state == VALUE_ABSENT)
			continue;
		if (out->len > start)
			buf_str(out, ", ");
		buf_add(out, label->data + 1, label->len - 2);
		buf_str(out, ": ");
		if (is_integer(value))
			add_register(fields[i].width == sizeof(int) ? (uint32_t)value->u : value->u,
				     8, out);
		else
			text_value(value, LOOK_PLAIN, out);
	}
}

static void add_syscall_result(const struct line *line, struct buf *out)
{
	if (line->record->event->nr_fields && is_integer(line->record->args))
		add_register(line->record->args->u, 1, out);
	else
		buf_char(out, '?');
}

static void add_tracepoint(const struct line *line, struct buf *scratch, struct buf *out)
{
	scratch->len = 0;
	tracepoint_text(line->record->event->tracepoint, line->record->raw, line->record->raw_size,
			scratch);
	if (scratch->len && scratch->data[scratch->len - 1] == '\n')
		scratch->len--;
	escape_text(out, scratch->data, scratch->len);
}

/* Text has only the arguments that say something. The last of a wait is `partial`. */
static void add_known(const struct line *line, struct buf *out)
{
	const struct stream_event *event = line->record->event;

	out->len -= out->len && out->data[out->len - 1] == ' ';
	for (size_t i = 0; i < event->nr_fields; i++) {
		const struct value *value = &line->record->args[i];

		if (!value_is_known(value) ||
		    (event_is_wait(event) && i + 1 == event->nr_fields && !value->u))
			continue;
		if (event->fields[i].look == LOOK_BARE && value->type == VALUE_STR) {
			buf_append(out, &line->event->args[i].text);
			escape_text(out, value->bytes, value->len);
		} else {
			add_arg(&line->event->args[i], value, out);
		}
	}
}

void text_trace(const struct line *line, struct payload_memory *memory, struct buf *out)
{
	switch (line->record->event->kind) {
	case STREAM_PROBE:
	case STREAM_RETURN_PROBE:
		add_probe(line, memory, out);
		break;
	case STREAM_TRACEPOINT:
		add_tracepoint(line, &memory->scratch, out);
		break;
	case STREAM_SYSCALL_ENTER:
		add_syscall_args(line, out);
		break;
	case STREAM_SYSCALL_EXIT:
		add_syscall_result(line, out);
		break;
	case STREAM_BLOCKED:
	case STREAM_RUNQ:
	case STREAM_PLAIN:
		add_known(line, out);
		break;
	case STREAM_CALL:
		text_call(line->record, out);
		break;
	case STREAM_SAMPLE:
		break;
	}
}

void text_counter(const struct layout *layout, size_t index, const struct value *used,
		  struct buf *out)
{
	if (used->state == VALUE_OK && layout->info->counters[index].is_time)
		format_seconds(out, used->u, layout->style->nanoseconds);
	else
		value_format(used, out);
}

void text_carried(const struct layout *layout, const struct carried_value *carried, struct buf *out)
{
	const struct label *label = &layout->carried[carried->field->index];
	const struct stream_field *about = &carried->field->about;
	const struct value *value = &carried->value;

	if (about->look == LOOK_REGISTER && is_integer(value)) {
		buf_append(out, &label->text);
		add_register(about->width == sizeof(int) ? (uint32_t)value->u : value->u, 8, out);
	} else if (about->look == LOOK_BARE && value->type == VALUE_STR && value_is_known(value)) {
		buf_append(out, &label->text);
		escape_text(out, value->bytes, value->len);
	} else {
		add_arg(label, value, out);
	}
}

void text_measures(const struct layout *layout, const struct line *line, struct buf *out)
{
	const struct record *record = line->record;

	for (size_t i = 0; line->fields & FIELD(TRACE) && i < record->nr_carried; i++)
		text_carried(layout, &record->carried[i], out);
	if (has_duration(record)) {
		buf_str(out, " duration=");
		format_seconds(out, record->duration_ns, layout->style->nanoseconds);
	}
	if (has_queued(record)) {
		buf_str(out, " queued=");
		format_seconds(out, record->queued.ns, layout->style->nanoseconds);
	}
	if (line->fields & FIELD(SELF)) {
		buf_str(out, " self=");
		if (record->self_ns == UNKNOWN_NS)
			buf_char(out, '?');
		else
			format_seconds(out, record->self_ns, layout->style->nanoseconds);
	}
	for (size_t i = 0; record->used && i < layout->info->nr_counters; i++) {
		buf_append(out, &layout->counters[i].text);
		text_counter(layout, i, &record->used[i], out);
	}
}
