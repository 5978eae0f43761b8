/* SPDX-License-Identifier: MIT */
/* The events of a live target, as records in time order. */
#pragma once

#include "model/loss.h"
#include "plan/plan.h"

#define STREAM_WAKE_FDS 2

struct stream_options {
	struct plan_request request;
	uint64_t buffer_bytes; /* 0 for the default */
	struct naming naming;
	bool task_events;
	const char *command_line;
	struct loss_notes *notes; /* borrowed; is added to in any round */
};

struct stream;

/* Attaches, and starts taking events. */
struct stream *stream_open(const struct stream_options *options, struct error *err);
void stream_close(struct stream *stream);

const struct stream_info *stream_info(const struct stream *stream);

struct load_hook stream_load_hook(const struct stream *stream);

/* When one is readable, a round is due at once. One may be -1. */
void stream_wake_fds(const struct stream *stream, int fds[STREAM_WAKE_FDS]);

/* Begins a round: takes in what has been written. */
void stream_poll(struct stream *stream);
/* The round's next record, or NULL at its end. */
const struct record *stream_next(struct stream *stream);
/* Once a round has been given out: no record from before this time is still to come. */
uint64_t stream_complete_ns(const struct stream *stream);

/*
 * Takes no more events, and begins a round. Returns 0 if that holds all the rest; 1 if this must be
 * called again after it; or -1.
 */
int stream_stop(struct stream *stream, struct error *err);

/* Adds a note of each loss other than those of RECORD_LOST, and of the remedy for those. */
void stream_report(struct stream *stream);
