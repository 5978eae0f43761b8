/* SPDX-License-Identifier: MIT */
/* Works out the shortcuts of model/shortcuts.h, from the same bindings as the stages make. */
#pragma once

#include "model/shortcuts.h"
#include "stages/selection.h"
#include "stages/spans/span_roles.h"
#include "stages/tables/table_options.h"

struct shortcut_options {
	const struct span_options *spans;
	const struct selection *selection;
	const struct table_options *table; /* NULL unless nothing else needs the records */
};

/* Returns NULL if a name cannot be bound, which the stages will then report. */
struct shortcuts *shortcuts_choose(const struct stream_info *info,
				   const struct shortcut_options *options);
