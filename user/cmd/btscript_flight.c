// SPDX-License-Identifier: MIT
#include "cmd/btscript_flight.h"

#include "base/mem.h"
#include "base/signals.h"
#include "stages/event_names.h"
#include "stages/flight/history.h"

int option_before(void *field, const char *value, struct error *err)
{
	struct flight_options *flight = field;

	flight->is_wanted = true;
	return option_duration(&flight->before_ns, value, err);
}

int option_after(void *field, const char *value, struct error *err)
{
	struct flight_options *flight = field;

	flight->is_wanted = true;
	return option_duration(&flight->after_ns, value, err);
}

int option_trigger(void *field, const char *value, struct error *err)
{
	return option_events_once(field, value, PART_FOR_TRIGGER, err);
}

static bool is_usdt(const char *events)
{
	return !strncmp(events, "sdt_", strlen("sdt_")) ||
	       !strncmp(events, "usdt:", strlen("usdt:"));
}

/* A hit is traced once: where -e or the default has its event, the stage applies the filter. */
static int choose_trigger(struct btscript_settings *settings, struct error *err)
{
	struct event_requests *requests = &settings->common.events;
	struct event_request trigger = requests_take_out(requests, PART_FOR_TRIGGER);
	size_t count = requests->count;

	settings->chain.flight.trigger = trigger.events;
	settings->chain.flight.filter = trigger.filter;
	if (requests_leave_defaults(requests) &&
	    (settings->job != JOB_TRACE || is_usdt(trigger.events)))
		trigger.filter = NULL;
	if (request_span_events(requests, trigger.events, err))
		return -1;
	if (requests->count > count)
		requests->items[count] = trigger;
	return 0;
}

int btscript_choose_flight(struct btscript_settings *settings, struct error *err)
{
	struct flight_options *flight = &settings->chain.flight;
	struct selection *selection = &settings->chain.selection;
	bool has_trigger = requests_find(&settings->common.events, PART_FOR_TRIGGER);
	const char *flag = has_trigger		   ? "--trigger"
			   : flight->max_triggers  ? "--max-triggers"
			   : flight->history_bytes ? "--history"
						   : NULL;

	if (flag && !flight->is_wanted)
		return fail_usage(err, "%s is for the flight recorder; add --before or --after",
				  flag);
	if (!flight->is_wanted)
		return 0;
	if (flight->history_bytes && flight->history_bytes < MIN_HISTORY_BYTES)
		return fail_usage(err, "--history is at least %dK; raise it",
				  MIN_HISTORY_BYTES >> 10);
	flight->is_live = settings->job == JOB_TRACE;
	flight->slower_ns = selection->slower_ns;
	settings->chain.last_lines.max_events = selection->max_events;
	selection->slower_ns = selection->max_events = 0;
	signal_catch_request();
	return has_trigger ? choose_trigger(settings, err) : 0;
}
