// SPDX-License-Identifier: MIT
/* Tables for programs: JSON Lines and CSV. */
#include "base/escape.h"
#include "base/mem.h"
#include "script/csv_cells.h"
#include "script/formats.h"
#include "script/json.h"
#include "script/table_cells.h"
#include "script/why_json.h"

struct data_printer {
	struct printer printer;
	const struct layout *layout;
	const struct table_columns *columns;
	struct csv_cells cells;
	struct buf text;
};

static void add_name(const char *name, struct buf *out)
{
	escape_json(out, name, strlen(name));
	buf_char(out, ':');
}

static void add_json_key(const struct table_key *key, const struct value *value, struct buf *out)
{
	const char *name = NULL;

	add_name(key->name, out);
	if (key->is_stack && cell_next_function(value, &name)) {
		buf_char(out, '[');
		do
			json_string("", name, out);
		while (cell_next_function(value, &name));
		json_close(']', out);
	} else {
		json_value(value, out);
	}
	buf_char(out, ',');
}

/* Ends an object or an array that began at `start`, or takes it back if it is empty. */
static void end_group(size_t start, char bracket, struct buf *out)
{
	if (out->data[out->len - 1] != ',') {
		out->len = start;
		return;
	}
	json_close(bracket, out);
	buf_char(out, ',');
}

static void add_json_keys(const struct table_keys *keys, const struct value *values,
			  struct buf *out)
{
	size_t start;

	buf_str(out, "\"key\":{");
	for (size_t i = 0; i < keys->count; i++)
		add_json_key(&keys->items[i], &values[i], out);
	json_close('}', out);
	buf_char(out, ',');
	start = out->len;
	buf_str(out, "\"truncated\":[");
	for (size_t i = 0; i < keys->count; i++)
		if (values[i].state == VALUE_CUT)
			json_string("", keys->items[i].name, out);
	end_group(start, ']', out);
}

/* Those of the kinds from `first` to `last`. */
static void add_json_measures(const struct table_columns *columns, const struct shown_row *row,
			      enum measure_kind first, enum measure_kind last, struct buf *out)
{
	for (size_t i = 0; i < columns->nr_measures; i++) {
		const struct measure *measure = &columns->measures[i];

		if (measure->kind < first || measure->kind > last)
			continue;
		escape_json(out, measure->name, strlen(measure->name));
		out->len--;
		buf_str(out, cell_suffix(measure));
		buf_str(out, "\":");
		cell_amount(measure, row->amounts[i], "null", out);
		buf_char(out, ',');
	}
}

static void add_json_group(const struct table_columns *columns, const struct shown_row *row,
			   const char *name, enum measure_kind kind, struct buf *out)
{
	buf_printf(out, "\"%s\":{", name);
	add_json_measures(columns, row, kind, kind, out);
	json_close('}', out);
	buf_char(out, ',');
}

static void print_json_row(struct printer *printer, const struct line *line, struct buf *out)
{
	const struct data_printer *self = container_of(printer, struct data_printer, printer);
	const struct table_columns *columns = self->columns;
	const struct shown_row *row = line->record->row;

	if (line->record->kind != RECORD_ROW)
		return;
	buf_char(out, '{');
	if (columns->options->interval_ms) {
		buf_str(out, "\"interval\":");
		cell_interval(line->record->page, out);
		buf_char(out, ',');
	}
	if (row->keys)
		add_json_keys(&columns->keys, row->keys, out);
	else
		buf_str(out, "\"key\":null,");
	add_json_measures(columns, row, MEASURE_COUNT, MEASURE_SIDE, out);
	if (columns->info->nr_counters) {
		add_json_group(columns, row, "counters", MEASURE_COUNTER, out);
		add_json_group(columns, row, "metrics", MEASURE_RATIO, out);
	}
	if (columns->info->has_why) {
		buf_str(out, "\"why\":");
		why_json(self->layout, &row->row->why, out);
		buf_char(out, ',');
	}
	if (columns->options->has_histogram) {
		buf_str(out, "\"buckets\":");
		cell_buckets(&row->row->summary, columns->value.is_time, out);
	}
	json_close('}', out);
	buf_char(out, '\n');
}

/* Takes what is in self->text. */
static void add_text_cell(struct data_printer *self, struct buf *out)
{
	size_t start = out->len;

	escape_csv(out, buf_string(&self->text), self->text.len, self->cells.separator);
	csv_end_cell(&self->cells, start, out);
	self->text.len = 0;
}

static void add_csv_key(struct data_printer *self, const struct shown_row *row, size_t index,
			struct buf *out)
{
	const struct table_key *key = &self->columns->keys.items[index];
	size_t start = out->len;

	if (!row->keys) {
		buf_str(&self->text, OTHER_KEY);
	} else if (row->keys[index].type == VALUE_STR) {
		cell_key(key, &row->keys[index], &self->text);
	} else {
		cell_key(key, &row->keys[index], out);
		return csv_end_cell(&self->cells, start, out);
	}
	add_text_cell(self, out);
}

static void print_csv_row(struct printer *printer, const struct line *line, struct buf *out)
{
	struct data_printer *self = container_of(printer, struct data_printer, printer);
	const struct table_columns *columns = self->columns;
	const struct shown_row *row = line->record->row;
	size_t row_start = out->len;

	if (line->record->kind != RECORD_ROW)
		return;
	if (columns->options->interval_ms) {
		cell_interval(line->record->page, out);
		csv_end_cell(&self->cells, row_start, out);
	}
	for (size_t i = 0; i < columns->keys.count; i++)
		add_csv_key(self, row, i, out);
	for (size_t i = 0; i < columns->nr_measures; i++) {
		size_t start = out->len;

		cell_amount(&columns->measures[i], row->amounts[i], "", out);
		csv_end_cell(&self->cells, start, out);
	}
	if (columns->options->has_histogram) {
		cell_buckets(&row->row->summary, columns->value.is_time, &self->text);
		add_text_cell(self, out);
	}
	if (columns->info->has_why) {
		why_json(self->layout, &row->row->why, &self->text);
		add_text_cell(self, out);
	}
	csv_end_row(&self->cells, row_start, out);
}

/* Many system calls have an argument that is called count. */
static bool is_taken(const struct table_columns *columns, const char *name)
{
	for (size_t i = 0; i < columns->nr_measures; i++) {
		const struct measure *measure = &columns->measures[i];
		char *heading AUTO_FREE = xasprintf("%s%s", measure->name, cell_suffix(measure));

		if (!strcmp(name, heading))
			return true;
	}
	return (columns->options->interval_ms && !strcmp(name, "interval")) ||
	       (columns->info->has_why && !strcmp(name, "why")) ||
	       (columns->options->has_histogram && !strcmp(name, "buckets"));
}

static void add_heading(struct data_printer *self, const char *first, const char *second,
			struct buf *out)
{
	buf_printf(&self->text, "%s%s", first, second);
	add_text_cell(self, out);
}

static void add_csv_header(struct data_printer *self, struct buf *out)
{
	const struct table_columns *columns = self->columns;
	size_t start = out->len;

	if (columns->options->interval_ms)
		add_heading(self, "interval", "", out);
	for (size_t i = 0; i < columns->keys.count; i++) {
		const char *name = columns->keys.items[i].name;

		add_heading(self, is_taken(columns, name) ? "key_" : "", name, out);
	}
	for (size_t i = 0; i < columns->nr_measures; i++)
		add_heading(self, columns->measures[i].name, cell_suffix(&columns->measures[i]),
			    out);
	if (columns->options->has_histogram)
		add_heading(self, "buckets", "", out);
	if (columns->info->has_why)
		add_heading(self, "why", "", out);
	csv_end_row(&self->cells, start, out);
}

static void data_finish(struct printer *printer, struct buf *out UNUSED)
{
	struct data_printer *self = container_of(printer, struct data_printer, printer);

	buf_free(&self->text);
	free(self);
}

struct printer *table_data_start(const struct layout *layout, struct buf *out)
{
	struct data_printer *self = xcalloc(1, sizeof(*self));
	bool is_csv = layout->style->format == FORMAT_CSV;

	self->printer = (struct printer){ is_csv ? print_csv_row : print_json_row, data_finish };
	self->layout = layout;
	self->columns = layout->info->table;
	self->cells = csv_cells_for(layout->style->separator);
	if (is_csv)
		add_csv_header(self, out);
	return &self->printer;
}
