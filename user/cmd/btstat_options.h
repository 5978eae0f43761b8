/* SPDX-License-Identifier: MIT */
#pragma once

#include "cmd/common.h"
#include "run/stat.h"

struct btstat_settings {
	struct common_options common;
	struct stat_options run;

	/* What check_options() turns into members of `run`. */
	bool has_repeat;
	bool json;
	bool wide;
	bool metric_only;
	bool no_csv_summary;
};

extern const struct tool btstat_tool;

struct btstat_settings btstat_defaults(void);
void btstat_settings_free(struct btstat_settings *settings);

/* After parsing: fills in what the flags imply, and refuses what cannot go together. */
int check_options(struct btstat_settings *settings, struct error *err);
