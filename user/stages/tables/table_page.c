// SPDX-License-Identifier: MIT
#include "stages/tables/table_page.h"

#include <unistd.h>

#include "base/mem.h"
#include "base/terminal.h"

/* The heading, [other], and the line that the cursor rests on. */
#define SPARE_LINES 3

struct ranked_row {
	struct amount rank;
	const struct table_row *row;
};

/* What percentages are of: the samples of the row's own event if events differ, or else all. */
struct wholes {
	struct table by_event;
	size_t event_key; /* its index; or the number of keys */
	double of_all;
};

struct writer {
	struct table_page *page;
	struct wholes wholes;
	struct value *keys;
	struct amount *amounts;
	struct buf text;
};

static struct summary *whole_of_event(struct writer *writer)
{
	const struct value *event = &writer->keys[writer->wholes.event_key];

	return &table_row(&writer->wholes.by_event, (struct key){ event->bytes, event->len })
			->summary;
}

/* Reads the row's keys, and tells whether an event is among them. */
static bool has_own_whole(struct writer *writer, const struct table_row *row)
{
	const struct table_keys *keys = &writer->page->columns->keys;

	if (writer->wholes.event_key == keys->count || !row->key.bytes)
		return false;
	table_keys_read(keys, row, writer->keys, &writer->text);
	return writer->keys[writer->wholes.event_key].type == VALUE_STR;
}

static void add_up_wholes(struct writer *writer, const struct table *table)
{
	const struct table_columns *columns = writer->page->columns;
	struct wholes *wholes = &writer->wholes;
	__int128 all = table->other ? table->other->summary.sum : 0;

	*wholes =
		(struct wholes){ .by_event.max_keys = SIZE_MAX, .event_key = columns->keys.count };
	for (size_t i = 0; columns->value.mixes_periods && i < columns->keys.count; i++)
		if (!strcmp(columns->keys.items[i].name, field_name(F_EVENT)))
			wholes->event_key = i;
	for (size_t i = 0; i < table->rows.count; i++) {
		const struct table_row *row = table->rows.entries[i]->value;

		all += row->summary.sum;
		if (has_own_whole(writer, row))
			whole_of_event(writer)->sum += row->summary.sum;
	}
	wholes->of_all = wholes->event_key == columns->keys.count ? (double)all : 0;
}

static double whole_for(struct writer *writer, const struct table_row *row)
{
	if (!has_own_whole(writer, row))
		return writer->wholes.of_all;
	return writer->page->overflow ? 0 : (double)whole_of_event(writer)->sum;
}

static int by_rank(const void *left, const void *right)
{
	const struct ranked_row *ours = left, *theirs = right;

	return amount_compare(theirs->rank, ours->rank)
		       ?: key_compare(ours->row->key, theirs->row->key);
}

static void sort_rows(struct writer *writer, const struct table *table)
{
	struct table_page *page = writer->page;
	const struct table_columns *columns = page->columns;
	struct ranked_row *ranked AUTO_FREE = xcalloc(table->rows.count, sizeof(*ranked));

	page->nr_rows = table->rows.count;
	page->rows = xcalloc(page->nr_rows, sizeof(*page->rows));
	for (size_t i = 0; i < page->nr_rows; i++) {
		const struct table_row *row = ranked[i].row = table->rows.entries[i]->value;

		if (columns->order)
			ranked[i].rank =
				measure_row(columns, columns->order, row, whole_for(writer, row));
	}
	qsort(ranked, page->nr_rows, sizeof(*ranked), by_rank);
	for (size_t i = 0; i < page->nr_rows; i++)
		page->rows[i] = ranked[i].row;
}

static size_t most_shown(const struct table_options *options)
{
	size_t lines = options->fits_terminal ? terminal_size(STDOUT_FILENO).lines : 0;
	size_t most = options->top ?: SIZE_MAX;

	return lines > SPARE_LINES ? MIN(most, lines - SPARE_LINES) : most;
}

static int write_row(struct writer *writer, const struct table_row *row, struct record_sink *sink,
		     struct error *err)
{
	const struct table_columns *columns = writer->page->columns;
	struct shown_row shown = { row, row->key.bytes ? writer->keys : NULL, writer->amounts };
	struct record record = { .kind = RECORD_ROW, .page = writer->page, .row = &shown };
	double whole = whole_for(writer, row);

	if (shown.keys)
		table_keys_read(&columns->keys, row, writer->keys, &writer->text);
	for (size_t i = 0; i < columns->nr_measures; i++)
		writer->amounts[i] = measure_row(columns, &columns->measures[i], row, whole);
	return sink->write(sink, &record, err);
}

/* An interval with no rows has this one, so that a reader sees every tick. */
static int write_other(struct writer *writer, struct record_sink *sink, struct error *err)
{
	const struct table_page *page = writer->page;
	size_t nr_sides = page->columns->nr_sides;
	struct table_row *other = row_new(nr_sides);
	int state = SINK_OPEN;

	if (page->overflow)
		row_merge(other, page->overflow, nr_sides);
	for (size_t i = page->nr_shown; i < page->nr_rows; i++)
		row_merge(other, page->rows[i], nr_sides);
	if (other->summary.count || (!page->nr_rows && page->columns->options->interval_ms))
		state = write_row(writer, other, sink, err);
	row_free(other);
	return state;
}

int table_page_write(struct table_page *page, struct table *table, struct record_sink *sink,
		     struct error *err)
{
	const struct table_columns *columns = page->columns;
	struct value *keys AUTO_FREE = xcalloc(columns->keys.count + 1, sizeof(*keys));
	struct amount *amounts AUTO_FREE = xcalloc(columns->nr_measures, sizeof(*amounts));
	struct writer writer = { page, .keys = keys, .amounts = amounts };
	int state;

	if (!columns->keys.count)
		table_row(table, (struct key){ "", 0 });
	page->overflow = table->other;
	add_up_wholes(&writer, table);
	sort_rows(&writer, table);
	page->nr_shown = MIN(page->nr_rows, most_shown(columns->options));

	state = sink->write(sink, &(struct record){ .kind = RECORD_TABLE, .page = page }, err);
	for (size_t i = 0; state == SINK_OPEN && i < page->nr_shown; i++)
		state = write_row(&writer, page->rows[i], sink, err);
	state = state ?: write_other(&writer, sink, err);

	free(page->rows);
	table_free(&writer.wholes.by_event);
	buf_free(&writer.text);
	return state;
}
