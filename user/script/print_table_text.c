// SPDX-License-Identifier: MIT
/* Tables for people. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/mem.h"
#include "base/terminal.h"
#include "script/formats.h"
#include "script/header.h"
#include "script/table_cells.h"
#include "script/text_width.h"
#include "script/why_text.h"

#define TIME_WIDTH 8
#define NUMBER_WIDTH 10
#define LEAST_KEY_WIDTH 8
/* A longer key pushes the rest of its own line to the right. */
#define MOST_KEY_WIDTH 100
#define UNDER_ROW "        "
/* A longer run of empty octaves is left out. */
#define MOST_EMPTY_OCTAVES 16

struct text_table {
	struct printer printer;
	const struct layout *layout;
	const struct table_columns *columns;
	bool clears;
	struct terminal_size screen; /* that the page must fit; or zeros */
	size_t lines_left;
	size_t *key_widths;
	size_t nr_key_columns;
	struct value *keys;
	struct buf names;
	struct buf plain;
};

static void end_line(struct text_table *self, size_t start, struct buf *out)
{
	if (self->screen.columns)
		text_cut(out, start, self->screen.columns);
	buf_char(out, '\n');
	if (self->lines_left)
		self->lines_left--;
	else
		out->len = start;
}

static void add_digits(double number, struct buf *out)
{
	double size = fabs(number);

	buf_printf(out, "%.*f", size < 9.9995 ? 3 : size < 99.995 ? 2 : size < 999.95, number);
}

static void add_time(double ns, struct buf *out)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	size_t unit = 0;

	for (; fabs(ns) >= 999.95 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	if (unit)
		add_digits(ns, out);
	else
		buf_printf(out, "%.0f", ns);
	buf_str(out, units[unit]);
}

static void add_amount(struct amount amount, bool is_time, struct buf *out)
{
	double size = fabs(amount.real);

	if (!amount.kind)
		buf_char(out, '?');
	else if (is_time)
		add_time(amount_as_real(amount), out);
	else if (amount.kind == AMOUNT_WHOLE)
		amount_format(amount, out);
	else if (size >= 1 && size < 1e10)
		add_digits(amount.real, out);
	else
		buf_printf(out, "%.4g", amount.real);
}

static size_t width_of_measure(const struct measure *measure)
{
	return MAX(NUMBER_WIDTH, strlen(measure->name) + 1);
}

static bool is_percentage(const struct table_columns *columns, const struct measure *measure)
{
	return measure->kind == MEASURE_PERCENT ||
	       (measure->kind == MEASURE_RATIO &&
		columns->ratios.items[measure->which].style == RATIO_PERCENT);
}

/* `row` is NULL for the heading. */
static void add_measures(const struct table_columns *columns, const struct shown_row *row,
			 struct buf *out)
{
	for (size_t i = 0; i < columns->nr_measures; i++) {
		const struct measure *measure = &columns->measures[i];
		size_t start = out->len + 1;

		if (measure->is_detail)
			continue;
		buf_char(out, ' ');
		if (!row)
			escape_text(out, measure->name, strlen(measure->name));
		else if (is_percentage(columns, measure) && row->amounts[i].kind)
			buf_printf(out, "%.2f%%", row->amounts[i].real);
		else if (measure->kind == MEASURE_RATIO && row->amounts[i].kind)
			buf_fixed(out, row->amounts[i].real, 3);
		else
			add_amount(row->amounts[i], measure->is_time, out);
		buf_align_right(out, start, width_of_measure(measure));
	}
}

static void add_key(struct text_table *self, size_t index, const struct value *value,
		    struct buf *out)
{
	const struct table_key *key = &self->columns->keys.items[index];
	const char *leaf = NULL;

	self->plain.len = 0;
	if (key->is_stack && cell_next_function(value, &leaf))
		buf_str(&self->plain, leaf);
	else
		cell_key(key, value, &self->plain);
	if (self->plain.len)
		escape_text(out, self->plain.data, self->plain.len);
	else
		buf_str(out, "\"\"");
}

static void end_key(const struct text_table *self, size_t index, size_t start, struct buf *out)
{
	size_t width = self->key_widths[index], used = text_width(out, start);

	if (self->screen.columns && used > width) {
		text_cut(out, start, width - strlen("..."));
		buf_str(out, "...");
	}
	buf_fill(out, ' ', width - MIN(used, width));
	if (index + 1 < self->nr_key_columns)
		buf_str(out, "  ");
}

/* The numbers matter more than the end of the widest key. */
static void fit_keys(struct text_table *self)
{
	struct buf numbers AUTO(buf_free) = { 0 };
	size_t width = self->columns->options->interval_ms ? TIME_WIDTH : 0;

	add_measures(self->columns, NULL, &numbers);
	width += numbers.len;
	for (size_t i = 0; i < self->nr_key_columns; i++)
		width += strlen("  ") + self->key_widths[i];
	for (; width > self->screen.columns; width--) {
		size_t *widest = self->key_widths;

		for (size_t i = 0; i < self->nr_key_columns; i++)
			if (self->key_widths[i] > *widest)
				widest = &self->key_widths[i];
		/* On a narrow terminal it is the last numbers that go. */
		if (*widest <= self->screen.columns / 4 || *widest <= LEAST_KEY_WIDTH)
			return;
		--*widest;
	}
}

static void measure_keys(struct text_table *self, const struct table_page *page)
{
	const struct table_keys *keys = &self->columns->keys;
	struct buf text AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < self->nr_key_columns; i++)
		self->key_widths[i] =
			MAX(LEAST_KEY_WIDTH, keys->count ? strlen(keys->items[i].name) : 0);
	for (size_t row = 0; row < page->nr_shown; row++) {
		table_keys_read(keys, page->rows[row], self->keys, &self->names);
		for (size_t i = 0; i < keys->count; i++) {
			text.len = 0;
			add_key(self, i, &self->keys[i], &text);
			self->key_widths[i] =
				MAX(self->key_widths[i], MIN(text_width(&text, 0), MOST_KEY_WIDTH));
		}
	}
	if (self->screen.columns)
		fit_keys(self);
}

static void print_heading(struct text_table *self, const struct table_page *page, struct buf *out)
{
	const struct table_keys *keys = &self->columns->keys;
	size_t line;

	if (self->columns->options->fits_terminal)
		self->screen = terminal_size(STDOUT_FILENO);
	self->lines_left = self->screen.lines > 1 ? self->screen.lines - 1 : SIZE_MAX;
	measure_keys(self, page);
	if (self->clears)
		buf_str(out, CLEAR_TERMINAL);
	line = out->len;
	buf_str(out, self->columns->options->interval_ms ? "#   time  " : "# ");
	for (size_t i = 0; i < self->nr_key_columns; i++) {
		const char *name = keys->count ? keys->items[i].name : "";
		size_t start = out->len;

		escape_text(out, name, strlen(name));
		end_key(self, i, start, out);
	}
	add_measures(self->columns, NULL, out);
	end_line(self, line, out);
}

static void print_stack(struct text_table *self, const struct value *stack, struct buf *out)
{
	for (const char *name = NULL; cell_next_function(stack, &name);) {
		size_t line = out->len;

		buf_str(out, UNDER_ROW);
		escape_text(out, name, strlen(name));
		end_line(self, line, out);
	}
}

static void add_bound(const struct text_table *self, struct amount bound, struct buf *out)
{
	size_t start = out->len;

	add_amount(bound, self->columns->value.is_time, out);
	buf_align_right(out, start, NUMBER_WIDTH);
}

static void print_octave(struct text_table *self, const struct summary *summary,
			 struct octave octave, struct buf *out)
{
	size_t line = out->len;

	buf_str(out, UNDER_ROW);
	add_bound(self, octave_first(octave.index, summary->real_sum), out);
	buf_str(out, " .. ");
	add_bound(self, octave_last(octave.index, summary->real_sum), out);
	buf_printf(out, " %*" PRIu64, NUMBER_WIDTH, octave.count);
	cell_bar(summary, octave.count, out);
	end_line(self, line, out);
}

static void print_bars(struct text_table *self, const struct summary *summary, struct buf *out)
{
	struct octave octave;
	int next = INT_MIN;

	for (size_t position = 0; summary_next_octave(summary, &position, &octave);) {
		if (next >= octave.index - MOST_EMPTY_OCTAVES)
			for (; next < octave.index; next++)
				print_octave(self, summary, (struct octave){ next }, out);
		print_octave(self, summary, octave, out);
		next = octave.index + 1;
	}
}

static void print_why(struct text_table *self, const struct why *why, struct buf *out)
{
	self->plain.len = 0;
	why_text(self->layout, why, &self->plain);
	for (char *text = buf_string(&self->plain); *text;) {
		size_t line = out->len;

		buf_str(out, strsep(&text, "\n"));
		end_line(self, line, out);
	}
}

static void print_row(struct text_table *self, const struct record *record, struct buf *out)
{
	const struct table_columns *columns = self->columns;
	const struct shown_row *row = record->row;
	size_t line = out->len;

	if (columns->options->interval_ms) {
		cell_interval(record->page, out);
		buf_align_right(out, line, TIME_WIDTH);
	}
	buf_str(out, "  ");
	for (size_t i = 0; i < self->nr_key_columns; i++) {
		size_t start = out->len;

		if (row->keys && columns->keys.count)
			add_key(self, i, &row->keys[i], out);
		else
			buf_str(out, row->keys ? "[all]" : OTHER_KEY);
		end_key(self, i, start, out);
	}
	add_measures(columns, row, out);
	end_line(self, line, out);
	if (row->row->why.count)
		print_why(self, &row->row->why, out);
	for (size_t i = 0; row->keys && i < columns->keys.count; i++)
		if (columns->keys.items[i].is_stack)
			print_stack(self, &row->keys[i], out);
	if (columns->options->has_histogram)
		print_bars(self, &row->row->summary, out);
}

static void text_table_print(struct printer *printer, const struct line *line, struct buf *out)
{
	struct text_table *self = container_of(printer, struct text_table, printer);

	if (line->record->kind == RECORD_TABLE)
		print_heading(self, line->record->page, out);
	else
		print_row(self, line->record, out);
}

static void text_table_finish(struct printer *printer, struct buf *out UNUSED)
{
	struct text_table *self = container_of(printer, struct text_table, printer);

	buf_free(&self->names);
	buf_free(&self->plain);
	free(self->key_widths);
	free(self->keys);
	free(self);
}

struct printer *table_text_start(const struct layout *layout, struct buf *out)
{
	struct text_table *self = xcalloc(1, sizeof(*self));

	self->printer = (struct printer){ text_table_print, text_table_finish };
	self->layout = layout;
	self->columns = layout->info->table;
	self->clears = layout->style->clears_screen;
	self->nr_key_columns = MAX(self->columns->keys.count, 1);
	self->key_widths = xcalloc(self->nr_key_columns, sizeof(*self->key_widths));
	self->keys = xcalloc(self->nr_key_columns, sizeof(*self->keys));
	if (layout->style->header)
		header_format(layout->info, NULL, out);
	return &self->printer;
}
