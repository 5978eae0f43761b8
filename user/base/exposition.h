/* SPDX-License-Identifier: MIT */
/* Files in the text format of Prometheus, for node_exporter's textfile collector. */
#pragma once

#include "base/clock.h"
#include "base/options.h"

/* Sets of labels that get series of their own. Further ones are added to "[other]". */
#define MAX_EXPORTED_ROWS 500
/* Once those are all taken, one that has been still for this long gives way to a new one. */
#define STALE_ROW_NS (300 * NSEC_PER_SEC)

struct exposition {
	const char *path;	   /* or NULL */
	struct string_list labels; /* for every series, each as NAME=VALUE */
};

option_setter option_label; /* struct string_list, added to */

/* Fails if --label has this name, which the series have already. */
int exposition_reserve(const struct exposition *file, const char *name, struct error *err);

/* These two append labels, each after a comma. */
void exposition_label(struct buf *out, const char *name, const char *value, size_t len);
void exposition_own_labels(const struct exposition *file, struct buf *out);

void exposition_family(struct buf *out, const char *name, const char *type, const char *help);
/* Appends all of a line that comes before its number. */
void exposition_series(struct buf *out, const char *name, const char *labels);

/* Fails if exposition_write() would not be able to write there. */
int exposition_check(const struct exposition *file, struct error *err);
/* Replaces the file in one step, so that no reader ever sees a part of it. */
int exposition_write(const struct exposition *file, const struct buf *text, struct error *err);
