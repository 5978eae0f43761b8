/* SPDX-License-Identifier: MIT */
/* Finds the places of kprobe: and kretprobe: among the kernel's functions. */
#pragma once

#include "host/probes/kernel_symbols.h"
#include "host/probes/probes.h"
#include "host/probes/target_files.h"

/* Fills `found` with new probes by their names, for the caller to keep. Warnings go to `files`. */
int kprobes_find(struct kernel_symbols *symbols, const struct probe_query *query,
		 struct target_files *files, struct strmap *found, struct error *err);
