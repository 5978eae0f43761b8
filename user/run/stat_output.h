/* SPDX-License-Identifier: MIT */
/* Where btstat's results go: the report, the Prometheus file and the notes. */
#pragma once

#include <time.h>

#include "run/stat.h"
#include "run/stat_notes.h"
#include "stat/prometheus.h"

struct stat_output {
	const struct stat_options *options;
	struct output file;
	struct report report;
	struct exporter *exporter; /* or NULL */
	struct notes notes;
	time_t opened;
	bool has_begun;
};

/* It must stay at its address, and is to be closed even after a failure. */
int stat_output_open(struct stat_output *output, const struct stat_options *options,
		     struct error *err);
/* Ends with the losses. */
int stat_output_close(struct stat_output *output, struct error *err);

/* Files are left alone until this is called, so that a run that does not start destroys nothing. */
int stat_output_begin(struct stat_output *output, const struct shape *shape, struct error *err);
int stat_output_print(struct stat_output *output, struct sheet sheet, struct error *err);
/* Adds to the Prometheus file, if there is one. */
int stat_output_export(struct stat_output *output, const struct tally *tally, struct error *err);
