// SPDX-License-Identifier: MIT
#include "stages/tables/tabulate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/mem.h"
#include "stages/tables/table_page.h"

/* Files of different boots may lie years apart. */
#define MAX_EMPTY_INTERVALS 1000000

struct tabulator {
	struct stage stage;
	struct stream_info info; /* of what it gives out */
	struct table_columns columns;
	const struct grid *grid;
	uint64_t interval_ns;  /* 0 if the run is one interval */
	uint64_t nr_intervals; /* at most */
	struct idmap open;     /* tables, by the number of their interval */
	uint64_t first_open;   /* all before it are written */
	uint64_t complete_ns;  /* from the origin */
	bool has_run;
	bool has_stopped;
	bool has_overflowed;
	uint64_t nr_lost; /* since the last page */
	uint64_t nr_without_value;
	uint64_t nr_without_counters;
};

static uint64_t since_origin(const struct tabulator *self, uint64_t time_ns)
{
	const struct grid *grid = self->grid;

	return grid->has_origin && time_ns > grid->origin_ns ? time_ns - grid->origin_ns : 0;
}

static struct table *table_of(struct tabulator *self, uint64_t number)
{
	struct table *table = idmap_get(&self->open, number);

	if (table)
		return table;
	table = xcalloc(1, sizeof(*table));
	table->max_keys = self->columns.options->max_keys ?: DEFAULT_MAX_KEYS;
	table->nr_sides = self->columns.nr_sides;
	idmap_put(&self->open, number, table);
	return table;
}

static void release_table(void *table)
{
	table_free(table);
	free(table);
}

static void note_overflow(struct tabulator *self, const struct table *table)
{
	if (!table->other || self->has_overflowed)
		return;
	self->has_overflowed = true;
	if (table->rows.count == table->max_keys)
		note("there were more than %zu keys, and the events of the later ones are in "
		     "[other]; raise --max-keys",
		     table->max_keys);
	else
		note("the keys took over %lu MiB, and the events of the later ones are in [other]; "
		     "lower --strlen or --max-stack",
		     MAX_KEY_BYTES >> 20);
}

static int write_first(struct tabulator *self, uint64_t end_ns, struct error *err)
{
	struct table_page page = { &self->columns, self->first_open++, end_ns, self->nr_lost };
	struct table *table = table_of(self, page.number);
	int state = table_page_write(&page, table, self->stage.next, err);

	note_overflow(self, table);
	if (self->nr_lost && self->interval_ns)
		note("%" PRIu64 " lost events are missing from the table at about %.3f s",
		     self->nr_lost, (double)end_ns / NSEC_PER_SEC);
	self->nr_lost = 0;
	release_table(idmap_remove(&self->open, page.number));
	state = state ?: self->first_open == self->nr_intervals ? SINK_DONE : SINK_OPEN;
	self->has_stopped = state != SINK_OPEN;
	return state;
}

static int write_until(struct tabulator *self, uint64_t number, struct error *err)
{
	int state = self->has_stopped ? SINK_DONE : SINK_OPEN;

	while (state == SINK_OPEN && self->first_open < number) {
		if (!self->open.count && number - self->first_open > MAX_EMPTY_INTERVALS &&
		    number < self->nr_intervals) {
			note("left out %" PRIu64 " intervals in a row that have no events",
			     number - self->first_open);
			self->first_open = number;
			break;
		}
		state = write_first(self, (self->first_open + 1) * self->interval_ns, err);
	}
	return state;
}

static int advance(struct tabulator *self, uint64_t complete_ns, struct error *err)
{
	if (!self->interval_ns)
		return SINK_OPEN;
	self->complete_ns = MAX(self->complete_ns, since_origin(self, complete_ns));
	return write_until(self, self->complete_ns / self->interval_ns, err);
}

static void add_sides(struct tabulator *self, struct table_row *row, const struct record *record,
		      uint64_t count)
{
	bool lacks_counters = false;

	for (size_t i = 0; i < self->columns.nr_sides; i++) {
		const struct table_side *side = &self->columns.sides[i];
		struct value value;

		if (!side->is_of_event[record->event->index])
			continue;
		value = field_read(&side->field, record);
		if (value.state != VALUE_OK) {
			lacks_counters |= side->field.field == F_COUNTER && record->used;
			continue;
		}
		row->sides[i].sum += value.u;
		row->sides[i].count += count;
	}
	self->nr_without_counters += lacks_counters ? count : 0;
}

static void add_event(struct tabulator *self, struct table *table, const struct record *record)
{
	struct table_row *row = table_keys_row(&self->columns.keys, table, record);
	const struct summary *summed = record->summed;
	uint64_t nr_without_value;

	if (summed) {
		summary_merge(&row->summary, summed);
		nr_without_value = summed->count - summed->nr_values;
	} else {
		struct value value = table_value_read(&self->columns.value, record);

		nr_without_value = !summary_add(&row->summary, &value, self->columns.has_buckets);
	}
	if (table_value_is_of(&self->columns.value, record))
		self->nr_without_value += nr_without_value;
	if (record->why)
		table_add_why(table, row, record->why);
	add_sides(self, row, record, summed ? summed->count : 1);
}

static int tabulate_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct tabulator *self = container_of(sink, struct tabulator, stage.sink);
	uint64_t number = self->first_open;
	int state = SINK_OPEN;

	table_keys_see(&self->columns.keys, record);
	if (record->kind == RECORD_LOST) {
		state = self->columns.options->is_live ? SINK_OPEN
						       : advance(self, record->time_ns, err);
		self->nr_lost += record->lost;
	}
	if (record->kind != RECORD_EVENT || record->is_hidden)
		return state;
	self->has_run = true;
	if (!self->columns.options->is_live)
		state = advance(self, record->time_ns, err);
	if (self->interval_ns)
		number = MAX(number, since_origin(self, record->time_ns) / self->interval_ns);
	if (state == SINK_OPEN && number < self->nr_intervals)
		add_event(self, table_of(self, number), record);
	return state;
}

static int tabulate_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct tabulator *self = container_of(sink, struct tabulator, stage.sink);
	/* A stream that has stopped is complete for ever. */
	uint64_t limit_ns = self->columns.options->is_live ? monotonic_ns() : UINT64_MAX;

	self->has_run = true;
	return advance(self, MIN(complete_ns, limit_ns), err)
		       ?: stage_flush(sink, complete_ns, err);
}

/* The last interval of a live run ends with the run, and is left out if it has nothing. */
static int write_rest(struct tabulator *self, struct error *err)
{
	bool is_live = self->columns.options->is_live;
	int state = SINK_OPEN;

	if (self->has_stopped || !self->has_run)
		return 0;
	if (is_live)
		self->complete_ns = since_origin(self, monotonic_ns());
	if (!self->first_open || !is_live)
		table_of(self, self->first_open);
	while (state == SINK_OPEN && self->open.count) {
		uint64_t end_ns = (self->first_open + 1) * self->interval_ns;

		state = write_first(self, is_live ? MIN(end_ns, self->complete_ns) : end_ns, err);
	}
	return MIN(state, 0);
}

static void report(const struct tabulator *self)
{
	if (self->nr_without_value)
		note("%" PRIu64 " events had no number for %s; they are only counted",
		     self->nr_without_value, self->columns.value.name);
	if (self->nr_without_counters && !self->columns.options->is_bare_histogram)
		note("the counters of %" PRIu64
		     " events are not known, and are missing from the sums",
		     self->nr_without_counters);
}

static int tabulate_close(struct record_sink *sink, struct error *err)
{
	struct tabulator *self AUTO_FREE = container_of(sink, struct tabulator, stage.sink);
	struct error later;
	int failed = write_rest(self, err);

	failed |= stage_close_next(&self->stage, failed ? &later : err);
	report(self);
	idmap_free(&self->open, release_table);
	table_columns_free(&self->columns);
	return failed;
}

int tabulate_append(struct chain *chain, const struct table_options *options,
		    const struct grid *grid, struct error *err)
{
	struct tabulator *self;

	if (!options->is_wanted)
		return 0;
	self = xcalloc(1, sizeof(*self));
	*self = (struct tabulator){
		.stage.sink = { tabulate_write, tabulate_flush, tabulate_close },
		.info = *chain->info,
		.grid = grid,
		.interval_ns = options->interval_ms * NSEC_PER_MSEC,
		.nr_intervals = options->interval_count ?: UINT64_MAX,
	};
	if (table_columns_init(&self->columns, chain->info, options, err)) {
		table_columns_free(&self->columns);
		free(self);
		return -1;
	}
	self->info.table = &self->columns;
	chain_append(chain, &self->stage, &self->info);
	return 0;
}

struct grid_finder {
	struct stage stage;
	struct grid *grid;
};

static int find_origin(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct grid_finder *self = container_of(sink, struct grid_finder, stage.sink);

	if (!self->grid->has_origin && record->kind == RECORD_EVENT)
		*self->grid = (struct grid){ true, record->time_ns };
	return stage_pass(&self->stage, record, err);
}

static int close_finder(struct record_sink *sink, struct error *err)
{
	struct grid_finder *self AUTO_FREE = container_of(sink, struct grid_finder, stage.sink);

	return stage_close_next(&self->stage, err);
}

void grid_finder_append(struct chain *chain, struct grid *grid)
{
	struct grid_finder *self = xcalloc(1, sizeof(*self));

	*self = (struct grid_finder){ { { find_origin, stage_flush, close_finder } }, grid };
	chain_append(chain, &self->stage, chain->info);
}
