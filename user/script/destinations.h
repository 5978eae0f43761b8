/* SPDX-License-Identifier: MIT */
/* Where lines go: one file or, with --per-event-dump, one for each event. Each has a printer. */
#pragma once

#include "script/line.h"

/*
 * With `per_event`, the files are named PATH.EVENT.dump. They are left alone if there is neither an
 * event nor a flush before the close. The layout is borrowed.
 */
struct destinations *destinations_open(const struct layout *layout, const char *path,
				       bool per_event, struct error *err);

/* These return what a record_sink's functions do. */
int destinations_print(struct destinations *all, const struct line *line, struct error *err);
int destinations_flush(struct destinations *all, struct error *err);
int destinations_close(struct destinations *all, struct error *err);
