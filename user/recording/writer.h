/* SPDX-License-Identifier: MIT */
/* Writes a recording, as docs/recording-format.md specifies it. */
#pragma once

#include "model/record.h"

/*
 * A sink that writes to `path`, which is borrowed; "-" is stdout. A file that exists is kept as
 * PATH.old, and the new one has mode 0600. Give it every kind of record: losses, cuts, notes and
 * task records are part of a recording. Files are left alone if it is closed without an event or a
 * flush.
 */
struct record_sink *recording_create(const char *path, const struct stream_info *info,
				     struct error *err);

/* The names that a source should look up for a recording, so that a replay can choose. */
static inline struct naming naming_for_recording(struct naming asked)
{
	asked.ip = true;
	asked.no_demangle = true;
	return asked;
}
