/* SPDX-License-Identifier: MIT */
/* -F: which fields a line has. */
#pragma once

#include "base/options.h"
#include "model/field.h"

struct field_edit {
	unsigned int added;
	unsigned int removed;
};

/* What -F changed in the defaults. A zeroed one changes nothing. */
struct field_choice {
	struct field_edit samples;
	struct field_edit traces; /* probes and tracepoints */
};

option_setter option_fields; /* struct field_choice */

/* The fields that -F named for any kind of event. */
static inline unsigned int fields_asked(const struct field_choice *choice)
{
	return choice->samples.added | choice->traces.added;
}
