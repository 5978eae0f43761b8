/* SPDX-License-Identifier: MIT */
/* A record with its layout, and the interface of the formats. */
#pragma once

#include "script/layout.h"

struct line {
	const struct record *record;
	const struct event_layout *event; /* NULL unless the record is an event */
	unsigned int fields;
};

/* Printers append whole lines to `out`. */
struct printer {
	void (*print)(struct printer *printer, const struct line *line, struct buf *out);
	/* Appends what comes last, and frees the printer. */
	void (*finish)(struct printer *printer, struct buf *out);
	/* Appends what it holds back; or NULL. */
	void (*flush)(struct printer *printer, struct buf *out);
};

/* Appends what comes first. The layout is borrowed. */
typedef struct printer *printer_start(const struct layout *layout, struct buf *out);

static inline bool has_duration(const struct record *record)
{
	return record->event->parts & PART_DURATION;
}

static inline bool has_queued(const struct record *record)
{
	return record->event->parts & PART_QUEUED;
}

/* What a slice or a frame that stands for the record is called. */
static inline const struct stream_event *record_title(const struct record *record)
{
	return record->title ?: record->event;
}
