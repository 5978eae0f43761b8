// SPDX-License-Identifier: MIT
/* CSV: the fields, a column for each argument name of the run, then the duration and counters. */
#include "base/escape.h"
#include "base/hashmap.h"
#include "base/mem.h"
#include "model/look.h"
#include "model/wait.h"
#include "script/csv_cells.h"
#include "script/formats.h"
#include "script/text_payload.h"
#include "script/times.h"
#include "script/why_json.h"

struct csv_printer {
	struct printer printer;
	const struct layout *layout;
	struct csv_cells ends;
	bool has_stack;
	bool is_after_gap;
	bool has_waker;
	struct strmap arg_columns;
	size_t **columns; /* for each event, of each argument */
	size_t *carried_columns;
	struct cell {
		const struct stream_field *field;
		const struct value *value; /* or NULL */
	} * cells;			   /* by argument column */
	struct calendar calendar;
	struct buf scratch;
};

static void add_text(const struct csv_printer *csv, const char *text, struct buf *out)
{
	if (text)
		escape_csv(out, text, strlen(text), csv->ends.separator);
}

static void add_hex(uint64_t number, struct buf *out)
{
	value_format(&(struct value){ .type = VALUE_HEX, .u = number }, out);
}

static void add_id(struct value id, struct buf *out)
{
	if (value_is_known(&id))
		buf_u64(out, id.u);
}

static void add_field(struct csv_printer *csv, const struct line *line, enum field field,
		      struct buf *out)
{
	const struct record *record = line->record;
	bool nanoseconds = csv->layout->style->nanoseconds;

	switch (field) {
	case F_HOST:
		return add_text(csv, host_name(record), out);
	case F_COMM:
		return escape_csv(out, record->comm, comm_length(record), csv->ends.separator);
	case F_PID:
		return buf_i64(out, (int32_t)record->pid);
	case F_TID:
		return buf_i64(out, (int32_t)record->tid);
	case F_CPU:
		return buf_i64(out, (int32_t)record->cpu);
	case F_PPID:
	case F_UID:
		return add_id(field_read_common(field, record), out);
	case F_CGROUP:
		return add_text(csv, record->cgroup, out);
	case F_TOD:
		return format_tod(out, &csv->calendar, record, nanoseconds);
	case F_TIME:
		return format_seconds(out, record->time_ns, nanoseconds);
	case F_RELTIME:
		return format_seconds(out, line->record->reltime_ns, nanoseconds);
	case F_DELTATIME:
		return format_seconds(out, line->record->deltatime_ns, nanoseconds);
	case F_PERIOD:
		return buf_u64(out, record_period(record));
	case F_EVENT:
		return add_text(csv, record->event->name, out);
	case F_ADDR:
		return add_hex(record->addr, out);
	case F_IP:
		return add_hex(record_place(record)->ip, out);
	case F_SYM:
		return add_text(csv, record_place(record)->sym, out);
	case F_SYMOFF:
		if (record_place(record)->sym)
			buf_u64(out, record_place(record)->offset);
		return;
	case F_DSO:
		return add_text(csv, record_place(record)->dso, out);
	case F_SRCLINE:
		return add_text(csv, record_place(record)->srcline, out);
	default:
		return;
	}
}

static bool has_column(const struct csv_printer *csv, enum field field)
{
	return field != F_TRACE && field != F_SELF && csv->layout->fields & 1U << field;
}

static void add_stack(struct csv_printer *csv, struct stack stack, struct buf *out)
{
	size_t start = out->len;

	csv->scratch.len = 0;
	for (size_t i = 0; i < stack.depth; i++) {
		buf_str(&csv->scratch, i ? ";" : "");
		buf_str(&csv->scratch, stack.frames[i].sym ?: "[unknown]");
	}
	add_text(csv, buf_string(&csv->scratch), out);
	csv_end_cell(&csv->ends, start, out);
}

static void add_value(struct csv_printer *csv, const struct value *value, struct buf *out)
{
	bool is_known = value_is_known(value);
	struct buf *text = is_known && value->type == VALUE_STR ? &csv->scratch : out;

	csv->scratch.len = 0;
	value_format(value, text);
	if (value->state == VALUE_CUT)
		buf_str(text, "...");
	if (text != out)
		escape_csv(out, text->data, text->len, csv->ends.separator);
}

static void add_arg(struct csv_printer *csv, const struct cell *cell, struct buf *out)
{
	char room[SHOWN_ROOM];
	struct value shown = field_is_spelt(cell->field)
				     ? field_shown(cell->field, cell->value, room)
				     : *cell->value;

	add_value(csv, &shown, out);
}

static void place_args(struct csv_printer *csv, const struct line *line)
{
	const struct value *args = layout_args(line->event, line->record);
	const struct record *record = line->record;

	for (size_t i = 0; i < record->event->nr_fields; i++)
		csv->cells[csv->columns[record->event->index][i]] =
			(struct cell){ &record->event->fields[i], &args[i] };
	for (size_t i = 0; i < record->nr_carried; i++)
		csv->cells[csv->carried_columns[record->carried[i].field->index]] =
			(struct cell){ &record->carried[i].field->about,
				       &record->carried[i].value };
}

static void add_args(struct csv_printer *csv, const struct line *line, struct buf *out)
{
	if (line->fields & FIELD(TRACE))
		place_args(csv, line);
	for (size_t i = 0; i < csv->arg_columns.count; i++) {
		size_t start = out->len;

		if (csv->cells[i].value && csv->cells[i].value->state != VALUE_ABSENT)
			add_arg(csv, &csv->cells[i], out);
		csv->cells[i].value = NULL;
		csv_end_cell(&csv->ends, start, out);
	}
}

static void add_time(struct csv_printer *csv, bool has_it, uint64_t ns, struct buf *out)
{
	size_t start = out->len;

	if (has_it && ns != UNKNOWN_NS)
		format_seconds(out, ns, csv->layout->style->nanoseconds);
	csv_end_cell(&csv->ends, start, out);
}

static void add_measures(struct csv_printer *csv, const struct line *line, struct buf *out)
{
	const struct layout *layout = csv->layout;
	const struct record *record = line->record;

	if (layout->parts & PART_DURATION)
		add_time(csv, has_duration(record), record->duration_ns, out);
	if (layout->parts & PART_QUEUED)
		add_time(csv, has_queued(record), record->queued.ns, out);
	if (layout->fields & FIELD(SELF))
		add_time(csv, line->fields & FIELD(SELF), record->self_ns, out);
	for (size_t i = 0; i < layout->info->nr_counters; i++) {
		size_t start = out->len;

		if (line->record->used && line->record->used[i].state == VALUE_OK)
			text_counter(layout, i, &line->record->used[i], out);
		csv_end_cell(&csv->ends, start, out);
	}
}

static void add_why(struct csv_printer *csv, const struct why *why, struct buf *out)
{
	size_t start = out->len;

	csv->scratch.len = 0;
	if (why)
		why_json(csv->layout, why, &csv->scratch);
	add_text(csv, buf_string(&csv->scratch), out);
	csv_end_cell(&csv->ends, start, out);
}

static void add_gap(struct csv_printer *csv, struct buf *out)
{
	buf_char(out, csv->is_after_gap ? '1' : '0');
	csv_end_cell(&csv->ends, out->len - 1, out);
	csv->is_after_gap = false;
}

static void csv_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct csv_printer *csv = container_of(printer, struct csv_printer, printer);
	const struct stack none = {};
	size_t row = out->len;

	csv->is_after_gap |= line->record->kind == RECORD_CUT;
	if (!line->event)
		return;
	for (enum field field = 0; field < NR_LINE_FIELDS; field++) {
		size_t start = out->len;

		if (!has_column(csv, field))
			continue;
		if (line->fields & 1U << field)
			add_field(csv, line, field, out);
		csv_end_cell(&csv->ends, start, out);
	}
	if (csv->has_stack)
		add_stack(csv, line->event->shows_stack ? record_stack(line->record) : none, out);
	if (csv->has_waker)
		add_stack(csv, line->event->shows_waker ? record_waker_stack(line->record) : none,
			  out);
	add_args(csv, line, out);
	add_measures(csv, line, out);
	if (csv->layout->info->has_why)
		add_why(csv, line->record->why, out);
	if (csv->layout->parts & PART_WINDOWED)
		add_gap(csv, out);
	csv_end_row(&csv->ends, row, out);
}

static void csv_finish(struct printer *printer, struct buf *out UNUSED)
{
	struct csv_printer *csv = container_of(printer, struct csv_printer, printer);

	for (size_t i = 0; i < csv->layout->info->nr_events; i++)
		free(csv->columns[i]);
	free(csv->columns);
	free(csv->carried_columns);
	free(csv->cells);
	strmap_free(&csv->arg_columns, NULL);
	buf_free(&csv->scratch);
	free(csv);
}

static size_t column_for(struct csv_printer *csv, const struct label *label)
{
	return strmap_add(&csv->arg_columns, label->name, strlen(label->name))->index;
}

/* Carried arguments come last, as on a line of text. */
static void assign_columns(struct csv_printer *csv)
{
	const struct layout *layout = csv->layout;

	csv->columns = xcalloc(layout->info->nr_events, sizeof(*csv->columns));
	for (size_t i = 0; i < layout->info->nr_events; i++) {
		const struct event_layout *event = &layout->events[i];
		bool has_args =
			event->fields & FIELD(TRACE) && !(event->event->parts & PART_SILENT);

		csv->has_stack |= event->shows_stack;
		csv->has_waker |= event->shows_waker;
		csv->columns[i] = xcalloc(event->event->nr_fields, sizeof(size_t));
		for (size_t j = 0; has_args && j < event->event->nr_fields; j++)
			csv->columns[i][j] = column_for(csv, &event->args[j]);
	}
	csv->carried_columns = xcalloc(layout->info->nr_carried, sizeof(size_t));
	for (size_t i = 0; layout->fields & FIELD(TRACE) && i < layout->info->nr_carried; i++)
		csv->carried_columns[i] = column_for(csv, &layout->carried[i]);
	csv->cells = xcalloc(csv->arg_columns.count, sizeof(*csv->cells));
}

static void add_heading(const struct csv_printer *csv, const char *name, struct buf *out)
{
	add_text(csv, name, out);
	csv_end_cell(&csv->ends, out->len, out);
}

/* Many tracepoints have a field that is called comm or pid. */
static bool is_taken(const struct csv_printer *csv, const char *name)
{
	for (enum field field = 0; field < NR_LINE_FIELDS; field++)
		if (has_column(csv, field) && !strcmp(name, field_name(field)))
			return true;
	for (size_t i = 0; i < csv->layout->info->nr_counters; i++)
		if (!strcmp(name, csv->layout->counters[i].name))
			return true;
	return (csv->has_stack && !strcmp(name, "stack")) ||
	       (csv->layout->info->has_why && !strcmp(name, "why")) ||
	       (csv->has_waker && !strcmp(name, "waker_stack")) ||
	       (csv->layout->parts & PART_DURATION && !strcmp(name, "duration")) ||
	       (csv->layout->parts & PART_WINDOWED && !strcmp(name, "after_gap")) ||
	       (csv->layout->parts & PART_QUEUED && !strcmp(name, "queued")) ||
	       (csv->layout->fields & FIELD(SELF) && !strcmp(name, "self"));
}

static void add_header(const struct csv_printer *csv, struct buf *out)
{
	size_t row = out->len;

	for (enum field field = 0; field < NR_LINE_FIELDS; field++)
		if (has_column(csv, field))
			add_heading(csv, field_name(field), out);
	if (csv->has_stack)
		add_heading(csv, "stack", out);
	if (csv->has_waker)
		add_heading(csv, "waker_stack", out);
	for (size_t i = 0; i < csv->arg_columns.count; i++) {
		const char *name = csv->arg_columns.entries[i]->key;
		char *heading AUTO_FREE =
			xasprintf("%s%s", is_taken(csv, name) ? "arg_" : "", name);

		add_heading(csv, heading, out);
	}
	if (csv->layout->parts & PART_DURATION)
		add_heading(csv, "duration", out);
	if (csv->layout->parts & PART_QUEUED)
		add_heading(csv, "queued", out);
	if (csv->layout->fields & FIELD(SELF))
		add_heading(csv, "self", out);
	for (size_t i = 0; i < csv->layout->info->nr_counters; i++)
		add_heading(csv, csv->layout->counters[i].name, out);
	if (csv->layout->info->has_why)
		add_heading(csv, "why", out);
	if (csv->layout->parts & PART_WINDOWED)
		add_heading(csv, "after_gap", out);
	csv_end_row(&csv->ends, row, out);
}

struct printer *csv_start(const struct layout *layout, struct buf *out)
{
	struct csv_printer *csv = xcalloc(1, sizeof(*csv));

	csv->printer = (struct printer){ csv_print, csv_finish };
	csv->layout = layout;
	csv->ends = csv_cells_for(layout->style->separator);
	assign_columns(csv);
	add_header(csv, out);
	return &csv->printer;
}
