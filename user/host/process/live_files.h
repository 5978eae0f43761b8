/* SPDX-License-Identifier: MIT */
/* Gives a symbolizer the files and mappings of running processes, whatever their namespaces. */
#pragma once

#include "symbols/symbolizer.h"

struct live_files {
	struct file_opener opener;
	struct symbolizer *symbolizer;
	bool was_refused; /* the mappings of some process */
};

/* `files` must then stay where it is. */
void live_files_open(struct live_files *files, const struct naming *naming);
/* Says why names are missing. */
void live_files_report(const struct live_files *files, struct loss_notes *notes);
void live_files_close(struct live_files *files);
