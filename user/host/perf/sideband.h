/* SPDX-License-Identifier: MIT */
/* Follows the mappings, forks, execs and exits of a live target, and keeps a symbolizer in step. */
#pragma once

#include <sys/types.h>

#include "model/target.h"
#include "symbols/symbolizer.h"

struct sideband;

/* `command_pid` is that of a TARGET_COMMAND that has not yet exec'd. */
struct sideband *sideband_open(const struct target *target, pid_t command_pid,
			       const struct naming *naming, struct error *err);
void sideband_close(struct sideband *sideband);

struct symbolizer *sideband_symbolizer(struct sideband *sideband);

/* Takes what the kernel has written, and opens new files before they can vanish. Call it often. */
void sideband_drain(struct sideband *sideband);

/*
 * Applies what was drained, up to `time_ns` on the kernel's CLOCK_MONOTONIC. It stops at each fork,
 * rename and exit of the target's threads and returns it as a record; NULL once it has caught up.
 */
const struct record *sideband_advance(struct sideband *sideband, uint64_t time_ns);

/* Tells the user if the kernel dropped records, so that some names may be missing. */
void sideband_report(const struct sideband *sideband, struct loss_notes *notes);

/*
 * Before names are asked for in a process that may be none of the target's, and of which the kernel
 * then tells nothing. It is looked at again whenever `code_version`, which is not 0, has changed.
 */
void sideband_meet(struct sideband *sideband, uint32_t pid, uint64_t code_version);
