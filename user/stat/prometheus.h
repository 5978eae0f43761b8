/* SPDX-License-Identifier: MIT */
/* Running totals in the text format of Prometheus, for node_exporter's textfile collector. */
#pragma once

#include "base/buf.h"
#include "stat/cells.h"

/* Sets of labels, each with a series for every event. Further rows are added to "[other]". */
#define MAX_EXPORTED_ROWS 500

struct exporter;

/* The shape must outlive the exporter. */
struct exporter *exporter_new(const struct shape *shape);
void exporter_free(struct exporter *exporter); /* accepts NULL */

/* Adds an interval to the totals. */
void exporter_add(struct exporter *exporter, const struct tally *interval);
void exporter_text(const struct exporter *exporter, struct buf *out);

/* Fails if exporter_write() would not be able to write there. */
int exporter_check(const char *path, struct error *err);
/* Replaces the file in one step, so that no reader ever sees a part of it. */
int exporter_write(const struct exporter *exporter, const char *path, struct error *err);
