// SPDX-License-Identifier: MIT
#include "stat/shortfalls.h"

#include "base/mem.h"

void shortfalls_init(struct shortfalls *shortfalls, const struct shape *shape)
{
	*shortfalls = (struct shortfalls){
		.shape = shape,
		.by_column = xcalloc(shape->columns.count, sizeof(*shortfalls->by_column)),
	};
}

void shortfalls_free(struct shortfalls *shortfalls)
{
	free(shortfalls->by_column);
	strmap_free(&shortfalls->causes, NULL);
}

static struct shortfall *shortfall_of(const struct shortfalls *shortfalls, size_t event)
{
	return &shortfalls->by_column[shortfalls->shape->columns.placements[event].column];
}

void shortfalls_count(struct shortfalls *shortfalls, const struct count_row *row,
		      const size_t *events, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		struct shortfall *shortfall = shortfall_of(shortfalls, events[i]);
		struct reading reading = row->readings[i];

		if (!shortfall->cause)
			shortfall->counted += shortfalls->shape->no_scale ? reading.value
									  : reading_scaled(reading);
	}
}

void shortfalls_add(struct shortfalls *shortfalls, size_t event, const char *cause)
{
	struct shortfall *shortfall = shortfall_of(shortfalls, event);

	if (!shortfall->cause)
		shortfall->cause = strmap_add(&shortfalls->causes, cause, strlen(cause))->key;
}

bool shortfalls_has(const struct shortfalls *shortfalls, size_t event)
{
	return shortfall_of(shortfalls, event)->cause;
}

void shortfalls_list(const struct shortfalls *shortfalls, const char *cause, struct buf *out)
{
	const struct columns *columns = &shortfalls->shape->columns;
	const char *separator = "";

	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->items[i];
		const struct event *event = column->event;

		if (shortfalls->by_column[i].cause != cause)
			continue;
		buf_printf(out, "%s%.*f %s%s%s", separator, column->fractional ? 2 : 0,
			   shortfalls->by_column[i].counted * event->scale, event->unit,
			   *event->unit ? " " : "", column->heading);
		separator = ", ";
	}
}
