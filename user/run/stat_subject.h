/* SPDX-License-Identifier: MIT */
/* A target with its events and the record of its runs. There are several when --vs compares. */
#pragma once

#include <wordexp.h>

#include "run/stat_events.h"

struct subject {
	struct target target;
	char *command; /* as one line; NULL without one */
	char *title;
	bool has_plan;
	struct stat_events chosen;
	bool is_explained;
	struct tally runs;
	double *seconds; /* that each took */

	/* Of a --vs command. */
	wordexp_t words;
	char *shell[4];
};

/*
 * `rival` is a --vs command, to take the place of the target's; or NULL. The subject must stay at
 * its address, and is to be freed even after a failure.
 */
int subject_init(struct subject *subject, const struct stat_options *options, const char *rival,
		 struct error *err);
void subject_free(struct subject *subject);

/*
 * Before each run, and after its --pre: makes sure that the events fit the files as they are
 * now.
 */
int subject_prepare(struct subject *subject, const struct stat_options *options, struct error *err);

void subject_add_run(struct subject *subject, const struct tally *run);
/* Tells what its counts will not show, and what they will that the user may not expect. */
void subject_explain(struct subject *subject, struct notes *notes);
void subject_warn_of_outliers(const struct subject *subject, struct notes *notes);
