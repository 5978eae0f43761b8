/* SPDX-License-Identifier: MIT */
/* Running totals in the text format of Prometheus, for node_exporter's textfile collector. */
#pragma once

#include "base/exposition.h"
#include "stat/cells.h"

struct exporter;

/* Both arguments must outlive the exporter. */
struct exporter *exporter_new(const struct shape *shape, const struct exposition *file);
void exporter_free(struct exporter *exporter); /* accepts NULL */

/* Adds an interval to the totals. */
void exporter_add(struct exporter *exporter, const struct tally *interval);
void exporter_text(const struct exporter *exporter, struct buf *out);

/* Fails if a --label has the name of one that the rows of this grouping may have. */
int exporter_check_labels(const struct exposition *file, enum grouping grouping, struct error *err);
