/* SPDX-License-Identifier: MIT */
/*
 * A replay: from recordings and perf.data files to a sink.
 *
 * Several files are merged by time of day. Their times are then moved to one clock, that of the
 * host which booted first, and each record's `host` tells whose thread it is. Events that are
 * described alike become one; others may share a name, as may two events of one perf.data.
 */
#pragma once

#include "recording/reading.h"
#include "run/live.h"

struct replay_options {
	/* Paths, or "-" for stdin. With none: ./btscript.data, else ./perf.data. */
	struct string_list inputs;
	/* Or NULL for all. It only saves work: records outside it may still reach the sink. */
	const struct time_window *window;
	/* The user is told of those of these that lie outside the inputs. */
	const struct time_window *ranges;
	size_t nr_ranges;
	struct naming naming;
	bool force;    /* -f: read a perf.data that belongs to another user */
	bool progress; /* the sink writes to no terminal, so stderr may show a progress line */
};

/*
 * Gives the sink records of every kind, closes it, reports damage and losses, and returns the
 * status to exit with; or -1. The sink is opened once the header of every input has been read.
 */
int run_replay(const struct replay_options *options, sink_opener *open_sink, void *context,
	       struct error *err);

/* The inputs as a whole. */
struct survey {
	const struct stream_info *info;
	const char *format; /* "recording, version 1", "perf.data" or "3 files, merged" */
	struct file_totals totals;
};

/* The survey is only lent for the call. Returns 0 or -1. */
typedef int survey_handler(void *context, const struct survey *survey, struct error *err);

/*
 * For --header-only: says what the inputs hold, without decoding their events. Reports damage, and
 * returns the status to exit with; or -1.
 */
int run_survey(const struct replay_options *options, survey_handler *handle, void *context,
	       struct error *err);

/* Returns a sink_state, or -1. */
typedef int record_reviewer(void *context, const struct record *record, struct error *err);

/* Shows records to `review`, ahead of a replay, until it is done. Of a pipe it shows none. */
int replay_ahead(const struct replay_options *options, record_reviewer *review, void *context,
		 struct error *err);

/* For --time in percent: finds the first and last event ahead of a replay. Pipes are refused. */
int replay_time_span(const struct replay_options *options, struct time_window *span,
		     struct error *err);
