// SPDX-License-Identifier: MIT
#include "cmd/btscript_spans.h"

#include "base/mem.h"
#include "stages/event_names.h"

int option_span(void *field, const char *value, struct error *err UNUSED)
{
	return option_events_for(field, value, PART_FOR_SPAN);
}

int option_begin(void *field, const char *value, struct error *err)
{
	return option_events_once(field, value, PART_FOR_BEGIN, err);
}

int option_end(void *field, const char *value, struct error *err)
{
	return option_events_once(field, value, PART_FOR_END, err);
}

int option_from(void *field, const char *value, struct error *err)
{
	return option_events_once(field, value, PART_FOR_FROM, err);
}

/* One with no filter shares its events with -e. */
static int put_back(struct event_requests *requests, struct event_request side, struct error *err)
{
	if (!side.filter)
		return request_span_events(requests, side.events, err);
	*ARRAY_PUSH(requests->items, requests->count) = side;
	return 0;
}

static int choose_pair(struct event_requests *requests, struct span_options *spans,
		       struct error *err)
{
	struct event_request begin = requests_take_out(requests, PART_FOR_BEGIN);
	struct event_request end = requests_take_out(requests, PART_FOR_END);

	spans->begin = begin.events;
	spans->end = end.events;
	/* A hit that passes both filters is to end one span before it begins the next. */
	if (begin.filter || end.filter)
		return put_back(requests, end, err) ?: put_back(requests, begin, err);
	return put_back(requests, begin, err) ?: put_back(requests, end, err);
}

int btscript_choose_spans(struct btscript_settings *settings, struct error *err)
{
	struct event_requests *requests = &settings->common.events;
	struct span_options *spans = &settings->chain.spans;
	const char *flag = spans->key ? "--key" : spans->unended ? "--unended" : NULL;

	if (requests_find(requests, PART_FOR_BEGIN) && choose_pair(requests, spans, err))
		return -1;
	spans->has_spans = spans->begin || requests_find(requests, PART_FOR_SPAN);
	if (flag && !spans->has_spans)
		return fail_usage(err, "%s needs spans; add --span, or --begin and --end", flag);
	return 0;
}
