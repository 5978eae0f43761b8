/* SPDX-License-Identifier: MIT */
/* All that can be decided about lines before the first record. */
#pragma once

#include "parse/trace/tracepoint.h"
#include "script/options.h"

/* A name, ready for each format. */
struct label {
	char *name;
	struct buf text; /* ` name=` */
	struct buf json; /* `"name":` */
};

/* An argument that a span takes from its begin to its end. */
struct carried_arg {
	size_t index; /* among the begin's arguments */
	struct label label;
	enum field_look look;
	char *before;
	char *after; /* "" for the end of the text */
};

struct event_layout {
	const struct stream_event *event;
	unsigned int fields;
	bool shows_stack;
	struct buf text_name; /* aligned, with its colon and a space */
	struct buf json_name;

	struct label *args; /* a probe's arguments, or a tracepoint's fields */
	size_t nr_args;
	struct tracepoint *tracepoint; /* or NULL */
	struct value *scratch;	       /* for layout_args() */

	bool begins_span;
	bool ends_span;
	bool spans_calls; /* the begins have a function's probe, and the ends its return probe */
	size_t begin_key; /* with --key: indexes of arguments */
	size_t end_key;
	struct carried_arg *carried;
	size_t nr_carried;
};

struct layout {
	const struct stream_info *info;
	const struct style *style;
	const struct span_options *spans;
	struct event_layout *events; /* by stream_event.index */
	struct label *counters;	     /* as in `info` */
	unsigned int fields;	     /* of any event */
};

/* Borrows its arguments. Needs layout_free(), whatever it returns. */
int layout_init(struct layout *layout, const struct stream_info *info, const struct style *style,
		const struct span_options *spans, struct error *err);
void layout_free(struct layout *layout);

/* One value for each of event->args, valid until the next call for this event. */
static inline const struct value *layout_args(const struct event_layout *event,
					      const struct record *record)
{
	if (!event->tracepoint)
		return record->args;
	tracepoint_values(event->tracepoint, record->raw, record->raw_size, event->scratch);
	return event->scratch;
}

/* Tells apart the threads, processes or CPUs that have the same number on different hosts. */
static inline uint64_t layout_id(const struct layout *layout, const struct record *record,
				 uint32_t number)
{
	uint64_t host = record->host ? record->host - layout->info->hosts : 0;

	return host << 33 | number;
}

/* Each CPU has an idle thread, and all of them have the tid 0. */
static inline uint64_t layout_thread_id(const struct layout *layout, const struct record *record)
{
	if (!record->tid)
		return layout_id(layout, record, record->cpu) | UINT64_C(1) << 32;
	return layout_id(layout, record, record->tid);
}

/* For span_roles.c and chrome_keys.c. */
void label_init(struct label *label, const char *name);
int layout_find_span_roles(struct layout *layout, struct error *err);
void layout_separate_chrome_keys(struct layout *layout);
