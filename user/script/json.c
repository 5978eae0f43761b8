// SPDX-License-Identifier: MIT
#include "script/json.h"

#include <math.h>

#include "base/escape.h"
#include "model/look.h"
#include "model/wait.h"
#include "model/words.h"
#include "script/why_json.h"

void json_string(const char *key, const char *text, struct buf *out)
{
	buf_str(out, key);
	if (text)
		escape_json(out, text, strlen(text));
	else
		buf_str(out, "null");
	buf_char(out, ',');
}

void json_value(const struct value *value, struct buf *out)
{
	bool is_real = value->type == VALUE_FLOAT || value->type == VALUE_DOUBLE;

	if (!value_is_known(value) || (is_real && !isfinite(value->f))) {
		buf_str(out, "null");
	} else if (value->type == VALUE_STR) {
		escape_json(out, value->bytes, value->len);
	} else if (value->type == VALUE_HEX || value->type == VALUE_BYTES) {
		buf_char(out, '"');
		value_format(value, out);
		buf_char(out, '"');
	} else {
		value_format(value, out);
	}
}

static RARE void add_spelt(const struct stream_field *field, const struct value *value,
			   struct buf *out)
{
	char room[SHOWN_ROOM];
	struct value shown = field_shown(field, value, room);

	json_value(&shown, out);
}

static RARE void add_words(const struct value *line, struct buf *out)
{
	buf_char(out, '[');
	words_list(line, escape_json, ",", out);
	buf_char(out, ']');
}

static void add_member(const struct label *label, const struct value *value, struct buf *out)
{
	if (value->state == VALUE_ABSENT)
		return;
	buf_append(out, &label->json);
	if (label->spelt)
		add_spelt(label->spelt, value, out);
	else if (label->look == LOOK_WORDS && value->type == VALUE_STR && value_is_known(value))
		add_words(value, out);
	else
		json_value(value, out);
	buf_char(out, ',');
}

static void add_if_cut(const struct label *label, const struct value *value, struct buf *out)
{
	if (value->state != VALUE_CUT)
		return;
	buf_add(out, label->json.data, label->json.len - strlen(":"));
	buf_char(out, ',');
}

static void each_arg(const struct layout *layout, const struct line *line, const struct value *args,
		     void (*add)(const struct label *, const struct value *, struct buf *),
		     struct buf *out)
{
	const struct carried_value *carried = line->record->carried;

	for (size_t i = 0; i < line->record->event->nr_fields; i++)
		add(&line->event->args[i], &args[i], out);
	for (size_t i = 0; i < line->record->nr_carried; i++)
		add(&layout->carried[carried[i].field->index], &carried[i].value, out);
}

void json_args(const struct layout *layout, const struct line *line, const struct value *args,
	       struct buf *out)
{
	each_arg(layout, line, args, add_member, out);
}

void json_truncated(const struct layout *layout, const struct line *line, const struct value *args,
		    struct buf *out)
{
	size_t start = out->len;

	buf_str(out, "\"truncated\":[");
	each_arg(layout, line, args, add_if_cut, out);
	if (out->data[out->len - 1] == '[') {
		out->len = start;
		return;
	}
	json_close(']', out);
	buf_char(out, ',');
}

static void add_hex(const char *key, uint64_t number, struct buf *out)
{
	buf_str(out, key);
	buf_str(out, "\"0x");
	buf_hex(out, number);
	buf_str(out, "\",");
}

static void add_frame(const struct frame *frame, unsigned int fields, struct buf *out)
{
	if (fields & FIELD(IP))
		add_hex("\"ip\":", frame->ip, out);
	if (fields & FIELD(SYM))
		json_string("\"sym\":", frame->sym, out);
	if (fields & FIELD(SYMOFF) && frame->sym)
		json_number("\"symoff\":", frame->offset, out);
	if (fields & FIELD(DSO))
		json_string("\"dso\":", frame->dso, out);
	if (fields & FIELD(SRCLINE) || frame->language)
		json_string("\"srcline\":", frame->srcline, out);
	if (frame->language)
		json_string("\"lang\":", language_name(frame->language), out);
}

void json_stack(const char *key, struct stack stack, unsigned int fields, struct buf *out)
{
	buf_str(out, key);
	buf_char(out, '[');
	for (size_t i = 0; i < stack.depth; i++) {
		buf_char(out, '{');
		add_frame(&stack.frames[i], fields, out);
		if (stack.frames[i].inlined)
			buf_str(out, "\"inlined\":true");
		json_close('}', out);
		buf_char(out, ',');
	}
	json_close(']', out);
	buf_char(out, ',');
}

void json_place(const struct line *line, struct buf *out)
{
	if (line->fields & FIELD(PERIOD))
		json_number("\"period\":", record_period(line->record), out);
	if (line->fields & FIELD(ADDR))
		add_hex("\"addr\":", line->record->addr, out);
	if (line->fields & PLACE_FIELDS)
		add_frame(record_place(line->record), line->fields, out);
	if (line->event->shows_stack)
		json_stack("\"stack\":", record_stack(line->record), line->fields, out);
	if (line->event->shows_waker)
		json_stack("\"waker_stack\":", record_waker_stack(line->record), line->fields, out);
}

void json_shares(const struct line *line, struct buf *out)
{
	const struct record *record = line->record;

	if (has_queued(record))
		json_number("\"queued_ns\":", record->queued.ns, out);
	if (line->fields & FIELD(SELF) && record->self_ns == UNKNOWN_NS)
		json_string("\"self_ns\":", NULL, out);
	else if (line->fields & FIELD(SELF))
		json_number("\"self_ns\":", record->self_ns, out);
}

void json_why(const struct layout *layout, const struct line *line, struct buf *out)
{
	if (!line->record->why)
		return;
	buf_str(out, "\"why\":");
	why_json(layout, line->record->why, out);
	buf_char(out, ',');
}

void json_counters(const struct layout *layout, const struct value *counters, struct buf *out)
{
	if (!counters)
		return;
	buf_str(out, "\"counters\":{");
	for (size_t i = 0; i < layout->info->nr_counters; i++)
		add_member(&layout->counters[i], &counters[i], out);
	json_close('}', out);
	buf_char(out, ',');
}
