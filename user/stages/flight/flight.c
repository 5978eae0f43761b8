// SPDX-License-Identifier: MIT
#include "stages/flight/flight.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/mem.h"
#include "stages/flight/held_symbols.h"
#include "stages/flight/history.h"

#define DEFAULT_HISTORY_BYTES (64 << 20)

struct flight {
	struct stage stage;
	struct windows *windows;
	struct history *history;
	struct stream_info info;
	struct stream_event *events;
	struct held_symbols symbols; /* if `info` has its names */
	uint64_t complete_ns;	     /* of what has been passed on */
	bool has_passed;
	bool has_run;
};

static int pass(struct flight *flight, const struct record *record, struct error *err)
{
	struct history_loss *loss = history_loss(flight->history);
	struct record copy = { RECORD_CUT, record->time_ns, .host = record->host };
	int state = loss->has_any && flight->has_passed ? stage_pass(&flight->stage, &copy, err)
							: SINK_OPEN;

	*loss = (struct history_loss){ 0 };
	flight->has_passed = true;
	copy = *record;
	if (record->kind == RECORD_EVENT)
		copy.event = &flight->events[record->event->index];
	return state ?: stage_pass(&flight->stage, &copy, err);
}

static int tell_if_short(struct flight *flight, const struct time_range *window, struct error *err)
{
	struct history_loss *loss = history_loss(flight->history);
	char *text AUTO_FREE = NULL;
	uint64_t short_ns;

	if (!loss->lacked_room || loss->last_ns < window->first)
		return SINK_OPEN;
	loss->lacked_room = false;
	short_ns = MIN(loss->last_ns, window->last) -
		   MIN(MAX(window->first, loss->first_ns), window->last);
	text = xasprintf("the window from %" PRIu64 ".%06" PRIu64
			 " is short of its first %.6f s, which "
			 "did not fit; raise --history",
			 window->first / NSEC_PER_SEC, window->first % NSEC_PER_SEC / NSEC_PER_USEC,
			 (double)short_ns / NSEC_PER_SEC);
	note("%s", text);
	return stage_pass(&flight->stage, &(struct record){ RECORD_NOTE, .note = text }, err);
}

/* Passes on what is held of the window, and lets go of what is before it. */
static int release(struct flight *flight, const struct time_range *window, struct error *err)
{
	int state = tell_if_short(flight, window, err);

	for (const struct record *held; state == SINK_OPEN &&
					(held = history_oldest(flight->history)) &&
					held->time_ns <= window->last;) {
		flight->symbols.host = held->host;
		if (held->time_ns >= window->first)
			state = pass(flight, held, err);
		else
			history_loss(flight->history)->has_any = true;
		flight->symbols.host = NULL;
		history_drop_oldest(flight->history);
	}
	return state;
}

/*
 * Does what is due once the stream has got to this time. *is_inside tells if that is in a
 * window.
 */
static int advance(struct flight *flight, uint64_t now_ns, bool *is_inside, struct error *err)
{
	for (const struct time_range *window;
	     (window = windows_next(flight->windows)) && window->first <= now_ns;) {
		int state = release(flight, window, err);

		flight->complete_ns = MAX(flight->complete_ns, MIN(now_ns, window->last));
		*is_inside = now_ns <= window->last;
		if (state != SINK_OPEN || *is_inside)
			return state;
		if (windows_close(flight->windows))
			return stage_flush(&flight->stage.sink, flight->complete_ns, err)
				       ?: SINK_DONE;
	}
	return SINK_OPEN;
}

static int flight_write(struct record_sink *sink, const struct record *record, struct error *err)
{
	struct flight *flight = container_of(sink, struct flight, stage.sink);
	bool is_inside = false;
	int state;

	if (record->kind == RECORD_NOTE)
		return stage_pass(&flight->stage, record, err);
	state = windows_next(flight->windows) ? advance(flight, record->time_ns, &is_inside, err)
					      : SINK_OPEN;
	if (state != SINK_OPEN)
		return state;
	if (is_inside)
		return pass(flight, record, err);
	if (flight->symbols.info && record->kind == RECORD_EVENT)
		held_symbols_learn(&flight->symbols, record);
	history_add(flight->history, record);
	return SINK_OPEN;
}

static int flight_flush(struct record_sink *sink, uint64_t complete_ns, struct error *err)
{
	struct flight *flight = container_of(sink, struct flight, stage.sink);

	flight->has_run = true;
	return advance(flight, complete_ns, &(bool){ false }, err)
		       ?: stage_flush(sink, flight->complete_ns, err);
}

static int flight_close(struct record_sink *sink, struct error *err)
{
	struct flight *flight AUTO_FREE = container_of(sink, struct flight, stage.sink);
	int result = stage_close_next(&flight->stage, err);

	if (!result && flight->has_run && !flight->windows->nr_triggers)
		note("no trigger fired, so no event was passed on");
	history_free(flight->history);
	held_symbols_free(&flight->symbols);
	free(flight->events);
	return result;
}

void flight_append(struct chain *chain, struct windows *windows)
{
	const struct flight_options *options = windows->options;
	const struct stream_info *info = chain->info;
	struct flight *flight = xcalloc(1, sizeof(*flight));

	*flight = (struct flight){
		.stage.sink = { flight_write, flight_flush, flight_close },
		.windows = windows,
		/* A span may turn out slow at any age. */
		.history = history_new(info, options->history_bytes ?: DEFAULT_HISTORY_BYTES,
				       options->slower_ns ? KEEP_ALL : options->before_ns),
		.info = *info,
		.events = xmemdup(info->events, info->nr_events * sizeof(*info->events)),
	};
	flight->info.events = flight->events;
	for (size_t i = 0; i < info->nr_events; i++)
		flight->events[i].parts |= PART_WINDOWED;
	if (info->kernel_names && !options->is_live) {
		held_symbols_init(&flight->symbols, info);
		flight->info.kernel_names = &flight->symbols.names;
	}
	chain_append(chain, &flight->stage, &flight->info);
}
