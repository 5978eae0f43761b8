// SPDX-License-Identifier: MIT
#include "stat/cells.h"

#include <math.h>
#include <string.h>

#include "base/mem.h"
#include "stat/own_metrics.h"

/* A ratio of less than this many nanoseconds, cycles or branches proves nothing. */
#define SOUND_DENOMINATOR 10e6

static uint32_t cpus_behind(const struct shape *shape, const struct tally_row *row, size_t column)
{
	const struct column *event = &shape->columns.items[column];

	if (row->kind == ROW_PLACE) {
		size_t nr_places = shape->places.count;
		size_t cgroup = columns_model_of(&shape->columns, row->id / nr_places);
		size_t fixed_row = cgroup * nr_places + row->id % nr_places;

		return shape->nr_cpus[fixed_row * shape->columns.count + column];
	}
	if (row->kind == ROW_IDLE)
		return 1;
	return event_is_attributable(event->event) == (row->kind != ROW_UNATTRIBUTED);
}

enum cell_state state_at(const struct tally *tally, const struct tally_row *row, size_t column)
{
	const struct shape *shape = tally->shape;

	if (!cpus_behind(shape, row, column))
		return CELL_ABSENT;
	if (!shape->columns.items[column].supported)
		return CELL_NOT_SUPPORTED;
	if (tally_withholds(tally, row, column))
		return CELL_NOT_COUNTED;
	return count_is_known(&row->counts[column]) ? CELL_COUNTED : CELL_NOT_COUNTED;
}

struct cell cell_at(const struct tally *tally, const struct tally_row *row, size_t column)
{
	const struct shape *shape = tally->shape;
	const struct count *count = &row->counts[column];
	const struct column *event = &shape->columns.items[column];
	unsigned int runs = MAX(tally->runs, 1);
	double mean = (double)count_value(shape, count) / runs * event->event->scale;
	struct cell cell = {
		.state = state_at(tally, row, column),
		.value = mean,
		.shown = event->fractional ? mean : round(mean),
		.noise = row->spreads ? noise_percent(tally_moments(tally, row, column)) : NAN,
		.running_ns = (count->running + runs / 2) / runs,
		.running_percent = 100,
		.nr_cpus = cpus_behind(shape, row, column),
	};

	if (tally_withholds(tally, row, column))
		cell.noise = NAN;
	else if (count->running < count->enabled)
		cell.running_percent = MIN(100.0 * count->running / count->enabled, 99.99);
	return cell;
}

static double value_at(const struct tally *tally, const struct tally_row *row, size_t column)
{
	if (column == NO_COLUMN || state_at(tally, row, column) != CELL_COUNTED)
		return NAN;
	return count_value(tally->shape, &row->counts[column]);
}

static bool uses_withheld_count(const struct tally *tally, const struct ratio *ratio)
{
	return tally->withheld[ratio->numerator] ||
	       (ratio->rival != NO_COLUMN && tally->withheld[ratio->rival]);
}

static struct metric built_in_at(const struct tally *tally, const struct tally_row *row,
				 const struct ratio *ratio)
{
	const struct shape *shape = tally->shape;
	double above =
		fmax(value_at(tally, row, ratio->numerator), value_at(tally, row, ratio->rival));
	double below = ratio->denominator == NO_COLUMN ? tally->length_ns - tally->paused_ns
						       : value_at(tally, row, ratio->denominator);
	double value = below > 0 && !uses_withheld_count(tally, ratio)
			       ? ratio->factor * above / below
			       : NAN;
	/* The idle task's time passes with the core stopped. */
	bool may_be_idle = row->kind != ROW_PLACE && !row->pid;

	return (struct metric){
		.ratio = ratio,
		.value = value,
		.implausible = below >= SOUND_DENOMINATOR && !shape->no_scale &&
			       ((value < ratio->least && !may_be_idle) || value > ratio->most),
	};
}

struct metric metric_at(const struct tally *tally, const struct tally_row *row,
			const struct ratio *ratio)
{
	const struct shape *shape = tally->shape;

	if (ratio->style != RATIO_OWN)
		return built_in_at(tally, row, ratio);
	return (struct metric){
		.ratio = ratio,
		.value =
			own_value(tally, row, ratio - shape->ratios.items - first_own_ratio(shape)),
	};
}

/* Each shape numbers the cgroups that its runs add in its own way. */
static const struct tally_row *baseline_row(const struct tally *tally, const struct tally_row *row,
					    const struct tally *baseline)
{
	size_t nr_places = tally->shape->places.count;
	struct tally_row like = *row;

	if (row->kind == ROW_PLACE) {
		const char *cgroup = row_name(tally->shape, row).cgroup;

		like.id = columns_cgroup(&baseline->shape->columns, cgroup) * nr_places +
			  row->id % nr_places;
	}
	return tally_find_like(baseline, &like);
}

struct change change_at(const struct tally *tally, const struct tally_row *row, size_t column,
			const struct tally *baseline)
{
	const struct column *event = &tally->shape->columns.items[column];
	size_t theirs = columns_find(&baseline->shape->columns, event->heading);

	if (theirs == NO_COLUMN || !event->supported || !row->spreads ||
	    row->kind == ROW_OVERFLOW || tally_withholds(tally, row, column) ||
	    baseline->withheld[theirs])
		return NO_CHANGE;
	return change_between(tally_moments(baseline, baseline_row(tally, row, baseline), theirs),
			      tally_moments(tally, row, column));
}

struct change own_change_at(const struct tally *tally, const struct tally_row *row, size_t metric,
			    const struct tally *baseline)
{
	struct moments before = own_moments(baseline, baseline_row(tally, row, baseline), metric);
	struct moments after = own_moments(tally, row, metric);

	/* A percentage of a negative number would mislead. */
	if (before.mean >= 0 && after.mean >= 0)
		return change_between(before, after);
	return NO_CHANGE;
}

struct row_name row_name(const struct shape *shape, const struct tally_row *row)
{
	static const char *const special[] = {
		[ROW_OVERFLOW] = "[overflow]",
		[ROW_UNATTRIBUTED] = "[all]",
		[ROW_OTHER] = "[other]",
		[ROW_IDLE] = "[all]",
	};
	struct row_name name = { .text = special[row->kind],
				 .cgroup = columns_cgroup_name(&shape->columns, 0) };

	if (row->kind == ROW_PLACE) {
		name.text = shape->places.labels[row->id % shape->places.count];
		name.cgroup = columns_cgroup_name(&shape->columns, row->id / shape->places.count);
	} else if (row->kind == ROW_THREADS) {
		name.text = row->comm;
		name.has_id = shape->grouping != BY_COMM;
		name.id = row->id;
		name.pid = row->pid;
	}
	return name;
}

struct sort_key {
	uint64_t value;
	const struct tally_row *row;
};

static int by_falling_value(const void *one, const void *other)
{
	const struct sort_key *a = one, *b = other;

	if (a->value != b->value)
		return COMPARE(b->value, a->value);
	if (a->row->id != b->row->id)
		return COMPARE(a->row->id, b->row->id);
	if (a->row->serial != b->row->serial)
		return COMPARE(a->row->serial, b->row->serial);
	return strcmp(a->row->comm, b->row->comm);
}

void ranking_sort(struct ranking *ranking, size_t column)
{
	if (ranking->nr_threads < 2 || column == NO_COLUMN)
		return;

	struct sort_key *keys AUTO_FREE = xcalloc(ranking->nr_threads, sizeof(*keys));

	for (size_t i = 0; i < ranking->nr_threads; i++) {
		keys[i].row = ranking->rows[i];
		keys[i].value = count_value(ranking->tally->shape, &keys[i].row->counts[column]);
	}
	qsort(keys, ranking->nr_threads, sizeof(*keys), by_falling_value);
	for (size_t i = 0; i < ranking->nr_threads; i++)
		ranking->rows[i] = keys[i].row;
}

void ranking_init(struct ranking *ranking, const struct tally *tally, size_t column, size_t top)
{
	*ranking = (struct ranking){
		.tally = tally,
		.rows = xcalloc(tally->nr_rows + 1, sizeof(*ranking->rows)),
	};
	for (size_t i = 0; i < tally->nr_rows; i++) {
		enum row_kind kind = tally->rows[i]->kind;

		if (kind == ROW_THREADS || kind == ROW_PLACE)
			ranking->rows[ranking->count++] = tally->rows[i];
		ranking->nr_threads += kind == ROW_THREADS;
	}
	ranking_sort(ranking, column);
	if (top && ranking->nr_threads > top) {
		ranking->other = tally_row_new(tally->shape, ROW_OTHER);
		for (size_t i = top; i < ranking->nr_threads; i++)
			tally_row_merge(ranking->other, ranking->rows[i],
					tally->shape->columns.count);
		ranking->count = ranking->nr_threads = top;
	}
	if (tally->overflow)
		ranking->rows[ranking->count++] = tally->overflow;
	if (tally->unattributed)
		ranking->rows[ranking->count++] = tally->unattributed;
	if (ranking->other)
		ranking->rows[ranking->count++] = ranking->other;
}

void ranking_show_idle(struct ranking *ranking)
{
	const struct tally *tally = ranking->tally;

	if (tally->nr_rows > !!tally->unattributed)
		return;
	ranking->idle = tally_row_new(tally->shape, ROW_IDLE);
	if (tally->unattributed)
		tally_row_merge(ranking->idle, tally->unattributed, tally->shape->columns.count);
	ranking->rows[0] = ranking->idle;
	ranking->count = 1;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->idle);
	free(ranking->rows);
	free(ranking->other);
}
