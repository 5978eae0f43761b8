/* SPDX-License-Identifier: MIT */
/* The numbers that perf.data adds to those of <linux/perf_event.h>, and our limits on it. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_SWAPPED "2ELIFREP"
#define PERF_MAGIC_VERSION_1 "PERFFILE"
#define PERF_MAGIC_SIZE 8

#define MAX_PERF_EVENTS 16384
#define MAX_PERF_IDS (1 << 19)
#define MAX_PERF_BUILD_IDS (1 << 16)
#define MAX_PERF_CGROUPS (1 << 16)
#define MAX_PERF_SECTION_BYTES (16 << 20)
#define MAX_PERF_THREADS (1 << 18) /* alive at once */

/* A record in place: a perf_event_header and what follows it, at any alignment. */
struct __attribute__((packed, may_alias)) stored_record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* of all of it */
	uint8_t body[];
};

/* Of Linux 6.19: the user's part of a call chain follows later, in a record of its own. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define STORED_DEFERRED_CHAIN 22
#define ATTR_DEFERS_CHAINS (UINT64_C(1) << 38) /* among the flags that follow `read_format` */

/* perf record --off-cpu ends with sums over the run, whose times count up from here. */
#define OFF_CPU_EVENT "offcpu-time"
#define OFF_CPU_SUMS_NS (UINT64_MAX << 32)

/* Records that perf makes itself. */
enum {
	PERF_TOOL_RECORDS = 64,
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE_INFO = 70,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED_PADDED = 83,
};

/* Optional sections of the header. */
enum perf_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	NR_FEATURES = 256,
};

/* Bits of `misc` in records that perf makes itself. */
#define MISC_BUILD_ID_HAS_SIZE (1 << 15)
#define MISC_LOST_TO_FILTER (1 << 15)
