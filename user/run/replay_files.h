/* SPDX-License-Identifier: MIT */
/* The inputs of a replay, opened as one source. */
#pragma once

#include "recording/input.h"
#include "recording/merge.h"
#include "run/replay.h"
#include "symbols/opener.h"

struct replay_file {
	struct input input;
	struct file_reader *reader;
};

/* Start with a zeroed one, perhaps with `on_wait` and its context, which each input is given. */
struct replay_files {
	bool (*on_wait)(void *context, bool silent);
	void *wait_context;

	struct record_source *source;
	struct replay_file *files;
	struct merge_input *merged; /* one for each file */
	size_t count;
	struct file_opener *opener;
};

/* They are to be closed whatever this returns. */
int replay_files_open(struct replay_files *files, const struct replay_options *options,
		      struct time_window window, struct error *err);
void replay_files_close(struct replay_files *files);

/* What the window has left out, on the source's clock. */
struct file_totals replay_files_skipped(const struct replay_files *files);

/* When the last of the runs ended, on the source's clock; 0 if no file has told yet. */
uint64_t replay_files_end_ns(const struct replay_files *files);

/* Adds the notes that the files hold, and those on their lesser faults. */
void replay_files_notes(const struct replay_files *files, struct loss_notes *notes);

/* Tells the user of damage, and returns whether there was any. */
bool replay_files_report(struct replay_files *files);
