// SPDX-License-Identifier: MIT
/* JSON Lines. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/mem.h"
#include "script/formats.h"
#include "script/head_cache.h"
#include "script/json.h"
#include "script/times.h"

struct json_printer {
	struct printer printer;
	const struct layout *layout;
	struct head_cache heads;
	struct calendar calendar;
	bool is_after_gap;
};

static void format_head(const struct line *line, struct buf *out)
{
	const struct record *record = line->record;

	if (line->fields & FIELD(HOST))
		json_string("\"host\":", host_name(record), out);
	if (line->fields & FIELD(COMM)) {
		buf_str(out, "\"comm\":");
		escape_json(out, record->comm, comm_length(record));
		buf_char(out, ',');
	}
	if (line->fields & FIELD(PID))
		buf_printf(out, "\"pid\":%" PRId32 ",", (int32_t)record->pid);
	if (line->fields & FIELD(TID))
		buf_printf(out, "\"tid\":%" PRId32 ",", (int32_t)record->tid);
	if (line->fields & FIELD(CPU))
		buf_printf(out, "\"cpu\":%" PRId32 ",", (int32_t)record->cpu);
}

static void add_times(struct json_printer *json, const struct line *line, struct buf *out)
{
	if (line->fields & FIELD(TIME))
		json_number("\"time_ns\":", line->record->time_ns, out);
	if (line->fields & FIELD(RELTIME))
		json_number("\"reltime_ns\":", line->record->reltime_ns, out);
	if (line->fields & FIELD(DELTATIME))
		json_number("\"deltatime_ns\":", line->record->deltatime_ns, out);
	if (line->fields & FIELD(TOD)) {
		buf_str(out, "\"tod\":\"");
		format_tod(out, &json->calendar, line->record, json->layout->style->nanoseconds);
		buf_str(out, "\",");
	}
}

static RARE void add_owner(const struct line *line, struct buf *out)
{
	for (enum field field = F_PPID; field <= F_CGROUP; field++) {
		struct value value = field_read_common(field, line->record);

		if (!(line->fields & 1U << field))
			continue;
		buf_printf(out, "\"%s\":", field_name(field));
		json_value(&value, out);
		buf_char(out, ',');
	}
}

static void add_event(const struct layout *layout, const struct line *line, struct buf *out)
{
	if (line->fields & OWNER_FIELDS)
		add_owner(line, out);
	if (line->fields & FIELD(EVENT)) {
		buf_str(out, "\"event\":");
		buf_append(out, &line->event->json_name);
		buf_char(out, ',');
	}
	if (line->fields & FIELD(TRACE)) {
		const struct value *args = layout_args(line->event, line->record);

		buf_str(out, "\"args\":{");
		json_args(layout, line, args, out);
		json_close('}', out);
		buf_char(out, ',');
		json_truncated(layout, line, args, out);
	}
	if (has_duration(line->record))
		json_number("\"duration_ns\":", line->record->duration_ns, out);
	json_shares(line, out);
	json_counters(layout, line->record->used, out);
	json_place(line, out);
	json_why(layout, line, out);
}

static void add_task(const struct record *record, struct buf *out)
{
	if (record->kind == RECORD_COMM) {
		json_string("\"task\":", record->by_exec ? "exec" : "comm", out);
		return;
	}
	json_string("\"task\":", record->kind == RECORD_FORK ? "fork" : "exit", out);
	json_number("\"parent_pid\":", record->parent_pid, out);
	json_number("\"parent_tid\":", record->parent_tid, out);
}

static void json_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct json_printer *json = container_of(printer, struct json_printer, printer);

	if (line->record->kind == RECORD_LOST) {
		buf_printf(out, "{\"lost\": %" PRIu64 "}\n", line->record->lost);
		return;
	}
	if (line->record->kind == RECORD_CUT) {
		json->is_after_gap = true;
		return;
	}
	buf_char(out, '{');
	add_times(json, line, out);
	head_cache_add(&json->heads, line, format_head, out);
	if (line->event)
		add_event(json->layout, line, out);
	else
		add_task(line->record, out);
	if (json->is_after_gap && line->event) {
		buf_str(out, "\"after_gap\":true");
		json->is_after_gap = false;
	}
	json_close('}', out);
	buf_char(out, '\n');
}

static void json_finish(struct printer *printer, struct buf *out UNUSED)
{
	struct json_printer *json = container_of(printer, struct json_printer, printer);

	head_cache_free(&json->heads);
	free(json);
}

struct printer *json_start(const struct layout *layout, struct buf *out UNUSED)
{
	struct json_printer *json = xcalloc(1, sizeof(*json));

	json->printer = (struct printer){ json_print, json_finish };
	json->layout = layout;
	return &json->printer;
}
