/* SPDX-License-Identifier: MIT */
/* --span: from a name to the events that begin and end it, and back. */
#pragma once

#include "base/hashmap.h"
#include "model/event.h"

/* Whatever turns requests into events: this machine, or a file. */
struct request_taker {
	/* Adds the printed names of the probes that `events` selects; fails if there is none. */
	int (*list)(void *context, const char *events, struct strmap *names, struct error *err);
	/* The text of `part` lasts only for the call. */
	int (*take)(void *context, const struct event_request *part,
		    const struct event_request *whole, struct error *err);
	void *context;
};

/*
 * Hands over a --span as requests for its begins and its ends, without its filter, which is for the
 * spans. Any other request is handed over as it is.
 */
int request_expand(const struct event_request *request, const struct request_taker *taker,
		   struct error *err);

/* Returns 1 if all its events are probes in named files, 0 if not, or -1. */
int request_names_files(const struct event_request *request, struct error *err);

/* The name of the span that an event of a --span begins or ends, for the caller to free. */
char *span_title(const struct stream_event *event);
