/* SPDX-License-Identifier: MIT */
/* A stream, for stream.c and stream_report.c alone. */
#pragma once

#include <sys/utsname.h>

#include "base/hashmap.h"
#include "host/bpf/cpu_counters.h"
#include "host/bpf/deputy.h"
#include "host/bpf/pads.h"
#include "host/bpf/rings.h"
#include "host/bpf/sheets.h"
#include "host/bpf/slots.h"
#include "host/bpf/stream.h"
#include "host/bpf/wait_queue.h"
#include "host/machine/cgroup_names.h"
#include "host/perf/sideband.h"
#include "host/process/introductions.h"
#include "plan/unpacker.h"
#include "symbols/unnamed.h"

struct stream {
	struct tracer *tracer;
	struct cpu_counters *counters;
	struct slots *slots;
	struct rings rings;
	struct order *order;
	struct sideband *sideband;    /* if names or task events are wanted */
	struct deputy *deputy;	      /* if names are wanted, and it can be had */
	struct cgroup_names *cgroups; /* if they are wanted */
	struct wait_queue *waits;     /* if there are such events */
	struct sheets *sheets;	      /* if the kernel sums */
	struct pad_reader pads;
	struct unpacker unpacker;
	struct naming naming;
	struct unnamed unnamed;
	struct kernel_names kernel_names;
	bool task_events;
	struct introductions introductions;
	struct utsname names;
	struct stream_host host;

	/* Times are the kernel's, until a record is handed out. */
	uint64_t limit_ns;
	uint64_t latest_ns;
	const struct bt_record *waiting; /* behind the records that must come before it */
	uint32_t repeated;		 /* times that it has been handed out already */
	uint64_t lost_before_round;
	uint64_t lost;
	uint64_t malformed;
	uint64_t late;
	uint64_t next_visit_ns;
	bool is_last_round;
	bool cut_short;
	struct record aside;

	struct loss_notes *notes;
	uint64_t next_look_ns;
	struct strmap causes; /* of missed hits, that the user has been told */
};

/* Adds a note for each new cause of missed hits. */
void stream_tell_of_misses(struct stream *stream);
