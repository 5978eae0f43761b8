// SPDX-License-Identifier: MIT
#include "stat/own_metrics.h"

#include <math.h>

#include "base/clock.h"
#include "stat/cells.h"

/* No term is shorter than "{a}+". */
#define MAX_TERMS (MAX_FORMULA_LENGTH / 4)

/* Of a hybrid CPU's events, a row of one core has only some. */
static double term_value(const struct tally *tally, const struct tally_row *row,
			 const struct id_list *events)
{
	const struct columns *columns = &tally->shape->columns;
	bool has_any = false;
	double sum = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct placement *place = &columns->placements[events->ids[i]];
		const struct event *event = columns->items[place->column].event;
		enum cell_state state = state_at(tally, row, place->column);
		double count = count_value(tally->shape, &row->counts[place->column]);

		if (place->merged || state == CELL_ABSENT)
			continue;
		if (state != CELL_COUNTED)
			return NAN;
		sum += event_counts_ns(event) ? count / NSEC_PER_SEC : count * event->scale;
		has_any = true;
	}
	return has_any ? sum : NAN;
}

double own_value(const struct tally *tally, const struct tally_row *row, size_t metric)
{
	const struct own_metric *own = &tally->shape->own[metric];
	double seconds = (double)(tally->length_ns - tally->paused_ns) / NSEC_PER_SEC;
	unsigned int runs = MAX(tally->runs, 1);
	double terms[MAX_TERMS];

	for (size_t i = 0; i < own->formula->nr_terms; i++)
		terms[i] = term_value(tally, row, &own->terms[i]) / runs;
	return formula_value(own->formula, terms, seconds / runs);
}

/* The first of its events that the row has; any will do for a formula that names none. */
size_t own_column(const struct tally *tally, const struct tally_row *row, size_t metric)
{
	const struct columns *columns = &tally->shape->columns;
	const struct own_metric *own = &tally->shape->own[metric];
	const struct id_list *events = own->formula->nr_terms ? own->terms : NULL;

	for (size_t i = 0; i < (events ? events->count : columns->count); i++) {
		size_t column = events ? columns->placements[events->ids[i]].column : i;

		if (columns->items[column].supported && state_at(tally, row, column) != CELL_ABSENT)
			return column;
	}
	return NO_COLUMN;
}

struct moments own_moments(const struct tally *tally, const struct tally_row *row, size_t metric)
{
	if (!row || !row->spreads)
		return (struct moments){ 0 };

	struct moments moments = row->spreads[tally->shape->columns.count + metric].moments;

	moments.mean = own_value(tally, row, metric);
	return moments;
}
