/* SPDX-License-Identifier: MIT */
/*
 * Fields by name. Whatever names one, be it a filter, a key or -F, binds it here before the first
 * record, and then reads it from each record through the binding.
 */
#pragma once

#include "base/suggest.h"
#include "model/record.h"

enum field {
	/* Those that -F takes, in the order in which they are printed. */
	F_HOST,
	F_COMM,
	F_PID,
	F_TID,
	F_CPU,
	F_PPID,
	F_UID,
	F_CGROUP,
	F_TOD,
	F_TIME,
	F_RELTIME,
	F_DELTATIME,
	F_PERIOD,
	F_EVENT,
	F_TRACE,
	F_ADDR,
	F_IP,
	F_SYM,
	F_SYMOFF,
	F_DSO,
	F_SRCLINE,
	F_SELF,
	NR_LINE_FIELDS,

	F_THREAD = NR_LINE_FIELDS,
	F_PROCESS,
	F_DURATION,
	F_QUEUED,
	NR_COMMON_FIELDS,

	/* Each of these stands for a list, whose names hide the common ones. */
	F_OWN = NR_COMMON_FIELDS, /* stream_event.fields */
	F_CARRIED,		  /* stream_info.carried */
	F_COUNTER,		  /* stream_info.counters */
};

/* A set of fields is an unsigned int of these bits. */
#define FIELD(name) (1U << F_##name)
#define PLACE_FIELDS (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO) | FIELD(SRCLINE))
#define OWNER_FIELDS (FIELD(PPID) | FIELD(UID) | FIELD(CGROUP))

/* Of a common field. */
const char *field_name(enum field field);

/* The common fields that an event with these stream_event_parts can fill. */
unsigned int fields_available(unsigned int parts);
/* Of OWNER_PARTS, those that these fields need. */
unsigned int owner_parts(unsigned int fields);
/* Fails unless all of the set are among those. */
int fields_check(unsigned int fields, unsigned int parts, struct error *err);

/* Where names are looked up. */
struct field_scope {
	const struct stream_event *event;
	unsigned int allowed;		/* a set of fields */
	const struct stream_info *info; /* only for F_CARRIED and F_COUNTER */
};

struct field_ref {
	enum field field;
	size_t index; /* in its list */
	struct stream_field about;
};

/* False if the scope has no such name. */
bool field_bind(const struct field_scope *scope, const char *name, struct field_ref *ref);
/* Offers every name of the scope. */
void field_suggest(const struct field_scope *scope, struct suggestions *near);

/* Names such as arg1 are a probe's own: the user has not asked for those arguments. */
bool field_is_named(const struct stream_event *event, const char *name);

/* The record is of the event that `ref` was bound to. A string lasts as long as the record. */
struct value field_read(const struct field_ref *ref, const struct record *record);
struct value field_read_common(enum field field, const struct record *record);

/* One of record->event->fields. */
struct value record_field(const struct record *record, size_t index);

/*
 * Tells apart threads, processes, CPUs or events, as `field` says; also those that have the same
 * number on different hosts.
 */
static inline uint64_t record_identity(const struct stream_info *info, const struct record *record,
				       enum field field)
{
	uint64_t host = (uint64_t)(record->host ? record->host - info->hosts : 0) << 33;

	switch (field) {
	case F_THREAD:
		/* Each CPU has an idle thread, and all of them have the tid 0. */
		return host | (record->tid ?: UINT64_C(1) << 32 | record->cpu);
	case F_PROCESS:
		return host | record->pid;
	case F_CPU:
		return host | record->cpu;
	default:
		return record->event->index;
	}
}
