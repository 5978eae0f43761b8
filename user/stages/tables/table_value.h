/* SPDX-License-Identifier: MIT */
/* The number that each event adds to a table or to a profile: --value, or its default. */
#pragma once

#include "model/field.h"

struct table_value {
	const char *name; /* NULL if no event has one */
	bool is_time;
	bool is_period;	    /* of samples */
	bool mixes_periods; /* of events that count different things */
	struct value_binding {
		bool is_bound;
		struct field_ref field;
	} * by_event;
};

/* `name` is NULL for the default. Needs table_value_unbind(), whatever it returns. */
int table_value_bind(struct table_value *value, const struct stream_info *info, const char *name,
		     struct error *err);
void table_value_unbind(struct table_value *value);

static inline bool table_value_is_of(const struct table_value *value, const struct record *record)
{
	return value->name && value->by_event[record->event->index].is_bound;
}

static inline struct value table_value_read(const struct table_value *value,
					    const struct record *record)
{
	if (!table_value_is_of(value, record))
		return (struct value){ .state = VALUE_ABSENT };
	return field_read(&value->by_event[record->event->index].field, record);
}
