// SPDX-License-Identifier: MIT
#include "parse/spec/generic_events.h"

#include <stdio.h>
#include <strings.h>

#include "base/mem.h"

#define HARDWARE(id) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id
#define SOFTWARE(id) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id

static const struct generic_event named[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },

	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), .counts = COUNTS_MSEC },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), .counts = COUNTS_MSEC },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },

	{ "runq-wait", .kind = EVENT_RUNQ_WAIT, .counts = COUNTS_MSEC },
	{ "blocked-time", .kind = EVENT_BLOCKED_TIME, .counts = COUNTS_MSEC },
	{ "voluntary-switches", .kind = EVENT_VOLUNTARY_SWITCHES },
	{ "involuntary-switches", .kind = EVENT_INVOLUNTARY_SWITCHES },

	{ "duration_time", .kind = EVENT_DURATION_TIME, .counts = COUNTS_NS },
	{ "user_time", .kind = EVENT_USER_TIME, .counts = COUNTS_NS },
	{ "system_time", .kind = EVENT_SYSTEM_TIME, .counts = COUNTS_NS },
};

/* The spellings of one part of a cache event's name. The first is the one that is listed. */
typedef const char *const spellings[5];

static spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "L1-data", "l1-d", "l1d" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "L1-instruction", "l1-i", "l1i" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "branches", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

/* The second spelling is the plural. */
static spellings operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static spellings results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "Reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* If one of the spellings is the next word of *text, moves past it and returns its row; else -1. */
static int take_word(const char **text, spellings *table, size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < ARRAY_SIZE(*table) && table[row][i]; i++) {
			size_t len = strlen(table[row][i]);
			const char *end;

			if (strncasecmp(*text, table[row][i], len) != 0)
				continue;
			end = *text + len;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + !!*end;
				return row;
			}
		}
	}
	return -1;
}

static bool cache_has_operation(int cache, int operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static struct generic_event cache_event(const char *name, int cache, int operation, int result)
{
	return (struct generic_event){ .name = name,
				       .type = PERF_TYPE_HW_CACHE,
				       .config = cache | operation << 8 | result << 16 };
}

/* CACHE, then an operation and a result in either order. They default to loads and to accesses. */
static bool find_cache_event(const char *name, struct generic_event *found)
{
	const char *rest = name;
	int cache = take_word(&rest, caches, ARRAY_SIZE(caches));
	int operation = take_word(&rest, operations, ARRAY_SIZE(operations));
	int result = take_word(&rest, results, ARRAY_SIZE(results));

	if (operation < 0)
		operation = take_word(&rest, operations, ARRAY_SIZE(operations));
	operation = MAX(operation, PERF_COUNT_HW_CACHE_OP_READ);
	result = MAX(result, PERF_COUNT_HW_CACHE_RESULT_ACCESS);
	if (cache < 0 || *rest || !cache_has_operation(cache, operation))
		return false;
	*found = cache_event(name, cache, operation, result);
	return true;
}

static bool find_raw_event(const char *name, struct generic_event *found)
{
	char *code AUTO_FREE = NULL;

	if (*name != 'r')
		return false;
	code = xasprintf("%s%s", strncmp(name, "r0x", 3) ? "0x" : "", name + 1);
	*found = (struct generic_event){ .name = name, .type = PERF_TYPE_RAW };
	return parse_u64(code, &found->config);
}

bool generic_event_find(const char *name, struct generic_event *found)
{
	for (const struct generic_event *event = named; event < named + ARRAY_SIZE(named);
	     event++) {
		if (!strcmp(name, event->name) || (event->alias && !strcmp(name, event->alias))) {
			*found = *event;
			return true;
		}
	}
	return find_cache_event(name, found) || find_raw_event(name, found);
}

void generic_events_each(generic_event_handler *handle, void *context)
{
	char name[64];

	for (size_t i = 0; i < ARRAY_SIZE(named); i++)
		handle(context, &named[i]);
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t op = 0; op < ARRAY_SIZE(operations); op++) {
			for (int miss = 0; miss < 2 && cache_has_operation(cache, op); miss++) {
				struct generic_event event = cache_event(name, cache, op, miss);

				snprintf(name, sizeof(name), "%s-%s%s", caches[cache][0],
					 operations[op][!miss], miss ? "-misses" : "");
				handle(context, &event);
			}
		}
	}
}

void generic_event_encode(const struct generic_event *event, const uint32_t *pmu_type,
			  struct perf_event_attr *attr)
{
	attr->type = event->type;
	attr->config = event->config;
	if (pmu_type && event->type == PERF_TYPE_RAW)
		attr->type = *pmu_type;
	else if (pmu_type)
		attr->config |= (uint64_t)*pmu_type << PERF_PMU_TYPE_SHIFT;
}
