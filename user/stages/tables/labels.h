/* SPDX-License-Identifier: MIT */
/* --by in a profile: gives each event its weight, and its keys as labels. */
#pragma once

#include "stages/stage.h"
#include "stages/tables/table_keys.h"
#include "stages/tables/table_value.h"

/* What stream_info.profile points to. */
struct profile_columns {
	struct table_keys keys; /* record.labels has a value for each */
	struct table_value value;
};

/* An event that lacks the value weighs 0, unless none has one. The options are borrowed. */
int labels_append(struct chain *chain, const struct table_options *options, struct error *err);
