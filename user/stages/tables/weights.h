/* SPDX-License-Identifier: MIT */
/* --value in a profile: what each event weighs. */
#pragma once

#include "stages/stage.h"

/* Sets record.weight, and drops the events that have no number of that name. NULL adds no stage. */
int weights_append(struct chain *chain, const char *name, struct error *err);

static inline struct value record_weight(const struct record *record)
{
	if (record->weight)
		return *record->weight;
	return (struct value){ VALUE_UINT, .u = record->event->parts & PART_DURATION
							? record->duration_ns
							: record_period(record) };
}
