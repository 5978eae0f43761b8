// SPDX-License-Identifier: MIT
#include "script/layout.h"

#include "base/escape.h"
#include "base/mem.h"
#include "model/look.h"
#include "stages/tables/table_keys.h"

static void label_init(struct label *label, const char *name)
{
	label->name = name;
	buf_char(&label->text, ' ');
	escape_text(&label->text, name, strlen(name));
	buf_char(&label->text, '=');
	escape_json(&label->json, name, strlen(name));
	buf_char(&label->json, ':');
}

static void label_field(struct label *label, const struct stream_field *field)
{
	label_init(label, field->name);
	label->look = field->look;
	label->spelt = field_is_spelt(field) ? field : NULL;
}

static void label_free(struct label *label)
{
	buf_free(&label->text);
	buf_free(&label->json);
}

static bool has_stack(const struct layout *layout, const struct stream_event *event)
{
	return event->parts & PART_STACK && !layout->style->hide_stacks;
}

static unsigned int default_fields(const struct layout *layout, const struct stream_event *event)
{
	unsigned int fields = FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT);
	bool is_text = layout->style->format == FORMAT_TEXT;
	bool is_sample = event->kind == STREAM_SAMPLE;

	fields |= is_sample ? FIELD(PERIOD) : 0;
	fields |= is_text && is_sample && !(event->parts & PART_CARRIED) ? 0 : FIELD(TRACE);
	fields |= layout->info->nr_hosts > 1 ? FIELD(HOST) : 0;
	if (is_sample || has_stack(layout, event))
		fields |= FIELD(IP) | FIELD(SYM) | FIELD(DSO) | (is_text ? FIELD(SYMOFF) : 0);
	if (layout->style->format == FORMAT_JSON && event->parts & PART_FOR_SPAN)
		fields |= FIELD(SELF);
	if (layout->style->format == FORMAT_FOLDED)
		fields &= ~FIELD(TID);
	else if (!is_text)
		fields |= FIELD(PID);
	else if (is_sample && !(event->parts & PART_CPU_SHOWN))
		fields &= ~FIELD(CPU);
	return fields;
}

static unsigned int choose_fields(const struct layout *layout, const struct stream_event *event)
{
	const struct style *style = layout->style;
	const struct field_edit *edit =
		event->kind == STREAM_SAMPLE ? &style->fields.samples : &style->fields.traces;
	unsigned int fields = (default_fields(layout, event) & ~edit->removed) | edit->added;

	if (edit->added & FIELD(SYMOFF))
		fields |= FIELD(SYM);
	/* Where columns have names, `time` keeps its meaning. */
	if (style->format != FORMAT_TEXT && style->time_mode != TIME_ABSOLUTE)
		fields |= style->time_mode == TIME_RELATIVE ? FIELD(RELTIME) : FIELD(DELTATIME);
	return fields & fields_available(event->parts);
}

static void name_args(struct event_layout *layout)
{
	const struct stream_event *event = layout->event;

	layout->scratch = xcalloc(event->nr_fields, sizeof(*layout->scratch));
	layout->args = xcalloc(event->nr_fields, sizeof(*layout->args));
	for (size_t i = 0; i < event->nr_fields; i++)
		label_field(&layout->args[i], &event->fields[i]);
}

static void name_events(struct layout *layout)
{
	size_t width = 0;

	for (size_t i = 0; i < layout->info->nr_events; i++) {
		struct event_layout *event = &layout->events[i];
		const char *name = event->event->name;

		escape_json(&event->json_name, name, strlen(name));
		escape_text(&event->text_name, name, strlen(name));
		buf_str(&event->text_name, ": ");
		width = MAX(width, event->text_name.len);
	}
	for (size_t i = 0; i < layout->info->nr_events; i++)
		buf_align_right(&layout->events[i].text_name, 0, width);
}

static int check_fields(const struct layout *layout, struct error *err)
{
	unsigned int needed = fields_asked(&layout->style->fields);

	if (fields_check(needed, layout->parts, err))
		return -1;
	for (size_t i = 0; needed & FIELD(TOD) && i < layout->info->nr_hosts; i++)
		if (!layout->info->hosts[i].has_wall_offset)
			return fail_usage(err,
					  "the file does not tell the time of day; drop the "
					  "field tod, or record with perf record -k monotonic");
	return 0;
}

static int bind_slice_names(struct layout *layout, const char *name, struct error *err)
{
	const struct stream_info *info = layout->info;
	bool is_known = false;

	for (size_t i = 0; i < info->nr_events; i++) {
		struct field_scope scope = table_scope(info, &info->events[i]);
		struct field_ref field;

		if (scope.event->parts & PART_SILENT || !field_bind(&scope, name, &field))
			continue;
		layout->events[i].slice_name = field;
		is_known = true;
	}
	return is_known ? 0 : table_lacks(info, "--name", name, err);
}

int layout_init(struct layout *layout, const struct stream_info *info, const struct style *style,
		struct error *err)
{
	*layout = (struct layout){ .info = info, .style = style, .parts = stream_parts(info) };
	layout->events = xcalloc(info->nr_events, sizeof(*layout->events));
	layout->counters = xcalloc(info->nr_counters, sizeof(*layout->counters));
	layout->carried = xcalloc(info->nr_carried, sizeof(*layout->carried));
	for (size_t i = 0; i < info->nr_carried; i++)
		label_field(&layout->carried[i], &info->carried[i].about);
	for (size_t i = 0; i < info->nr_counters; i++)
		label_init(&layout->counters[i], info->counters[i].name);
	for (size_t i = 0; i < info->nr_events; i++) {
		struct event_layout *event = &layout->events[i];

		event->event = &info->events[i];
		event->fields = choose_fields(layout, event->event);
		event->shows_stack =
			has_stack(layout, event->event) && event->fields & PLACE_FIELDS;
		event->shows_waker = event->shows_stack && event->event->parts & PART_WAKER_STACK;
		if (!event->shows_stack && !(event->event->parts & PART_IP))
			event->fields &= ~PLACE_FIELDS;
		layout->fields |= event->fields;
		name_args(event);
		if (event->event->tracepoint)
			event->event->tracepoint->kernel_names = info->kernel_names;
	}
	name_events(layout);
	if (style->slice_name && bind_slice_names(layout, style->slice_name, err))
		return -1;
	return check_fields(layout, err);
}

static void event_layout_free(struct event_layout *event)
{
	buf_free(&event->text_name);
	buf_free(&event->json_name);
	for (size_t i = 0; i < event->event->nr_fields; i++)
		label_free(&event->args[i]);
	free(event->args);
	free(event->scratch);
}

void layout_free(struct layout *layout)
{
	for (size_t i = 0; i < layout->info->nr_events; i++)
		event_layout_free(&layout->events[i]);
	for (size_t i = 0; i < layout->info->nr_counters; i++)
		label_free(&layout->counters[i]);
	for (size_t i = 0; i < layout->info->nr_carried; i++)
		label_free(&layout->carried[i]);
	free(layout->carried);
	free(layout->events);
	free(layout->counters);
}
