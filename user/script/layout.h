/* SPDX-License-Identifier: MIT */
/* All that can be decided about lines before the first record. */
#pragma once

#include "model/tracepoint.h"
#include "script/style.h"

/* A name, ready for each format. */
struct label {
	const char *name;
	enum field_look look;
	const struct stream_field *spelt; /* its field, if field_is_spelt(); else NULL */
	struct buf text;		  /* ` name=` */
	struct buf json;		  /* `"name":` */
};

struct event_layout {
	const struct stream_event *event;
	unsigned int fields;
	bool shows_stack;
	bool shows_waker;     /* its stack */
	struct buf text_name; /* aligned, with its colon and a space */
	struct buf json_name;
	struct field_ref slice_name; /* zeroed unless it has the field of --name */

	struct label *args;    /* for each of event->fields */
	struct value *scratch; /* for layout_args() */
};

struct layout {
	const struct stream_info *info;
	const struct style *style;
	struct event_layout *events; /* by stream_event.index */
	struct label *carried;	     /* as in `info` */
	struct label *counters;
	unsigned int fields; /* of any event */
	unsigned int parts;
};

/* Borrows its arguments. Needs layout_free(), whatever it returns. */
int layout_init(struct layout *layout, const struct stream_info *info, const struct style *style,
		struct error *err);
void layout_free(struct layout *layout);

/* One value for each of event->args, valid until the next call for this event. */
static inline const struct value *layout_args(const struct event_layout *event,
					      const struct record *record)
{
	const struct tracepoint *tracepoint = event->event->tracepoint;

	if (!tracepoint)
		return record->args;
	tracepoint_values(tracepoint, record->raw, record->raw_size, event->scratch);
	return event->scratch;
}
