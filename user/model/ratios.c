// SPDX-License-Identifier: MIT
#include "model/ratios.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/mem.h"

/* What an event means to a ratio: a generic event's type and config in one number, or these. */
enum {
	ROLE_NONE,
	ROLE_CLOCK,
	ROLE_RUNQ_WAIT,
	ROLE_BLOCKED_TIME,
	ROLE_WALL_TIME,
	ROLE_HARDWARE = 1 << 24,
	ROLE_CACHE = 2 << 24,
};

#define HARDWARE(name) (ROLE_HARDWARE | PERF_COUNT_HW_##name)
#define CACHE(name, result)                                                           \
	(ROLE_CACHE | PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)
#define MISS_RATE(name, unit)                                                            \
	{                                                                                \
		CACHE(name, MISS), CACHE(name, ACCESS), unit, RATIO_PERCENT, 0, INFINITY \
	}

static const struct rule {
	unsigned int role;
	unsigned int denominator;
	const char *unit;
	enum ratio_style style;
	double least;
	double most;
} rules[] = {
	{ ROLE_CLOCK, ROLE_WALL_TIME, "CPUs utilized", RATIO_FINE, 0, INFINITY },
	{ ROLE_RUNQ_WAIT, ROLE_WALL_TIME, "threads waiting", RATIO_FINE, 0, INFINITY },
	{ ROLE_BLOCKED_TIME, ROLE_WALL_TIME, "threads asleep", RATIO_FINE, 0, INFINITY },
	{ HARDWARE(CPU_CYCLES), ROLE_CLOCK, "GHz", RATIO_FINE, 0.001, 20 },
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle", RATIO_COARSE, 1e-6, 32 },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches", RATIO_PERCENT,
	  0, 200 },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs", RATIO_PERCENT, 0,
	  INFINITY },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle",
	  RATIO_PERCENT, 0, INFINITY },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle",
	  RATIO_PERCENT, 0, INFINITY },
	MISS_RATE(L1D, "of all L1-dcache accesses"),
	MISS_RATE(L1I, "of all L1-icache accesses"),
	MISS_RATE(LL, "of all LL-cache accesses"),
	MISS_RATE(DTLB, "of all dTLB cache accesses"),
	MISS_RATE(ITLB, "of all iTLB cache accesses"),
};

static const struct rule rate = { ROLE_NONE, ROLE_CLOCK, "/sec", RATIO_RATE, 0, INFINITY };

/* On a hybrid machine, the upper half names the PMU. */
static uint64_t config_of(const struct event *event)
{
	return event->generic_config ?: event->attr.config;
}

static unsigned int role_of(const struct event *event)
{
	uint32_t type = event->generic_config ? event->generic_type : event->attr.type;
	uint32_t config = config_of(event);

	if (event_is_clock(event))
		return ROLE_CLOCK;
	if (event->kind == EVENT_RUNQ_WAIT)
		return ROLE_RUNQ_WAIT;
	if (event->kind == EVENT_BLOCKED_TIME)
		return ROLE_BLOCKED_TIME;
	if (event->kind == EVENT_COUNTER && type == PERF_TYPE_HARDWARE)
		return ROLE_HARDWARE | config;
	if (event->kind == EVENT_COUNTER && type == PERF_TYPE_HW_CACHE)
		return ROLE_CACHE | config;
	return ROLE_NONE;
}

/* instructions:u over cycles:k means nothing, and neither does a ratio across types of core. */
static bool count_the_same_code(const struct event *one, const struct event *other)
{
	const struct perf_event_attr *a = &one->attr, *b = &other->attr;

	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_hv == b->exclude_hv && a->exclude_host == b->exclude_host &&
	       a->exclude_idle == b->exclude_idle && config_of(one) >> 32 == config_of(other) >> 32;
}

/* The columns that have a role. They are few, even beside thousands of probes. */
struct partners {
	const struct ratio_column *columns;
	size_t *indexes;
	size_t count;
};

/* A member of the same {group} is best, since it was on the PMU at the same times. */
static size_t find_partner(const struct partners *partners, size_t index, unsigned int role)
{
	const struct ratio_column *columns = partners->columns;
	const struct ratio_column *column = &columns[index];
	size_t found = NO_COLUMN;

	for (size_t nth = 0; nth < partners->count; nth++) {
		size_t i = partners->indexes[nth];
		const struct ratio_column *other = &columns[i];

		if (role_of(other->event) != role ||
		    (role != ROLE_CLOCK && !count_the_same_code(column->event, other->event)))
			continue;
		if (other->group == column->group)
			return i;
		found = MIN(found, i);
	}
	return found;
}

static void add_ratio(struct ratios *ratios, const struct ratio_column *columns, struct ratio ratio)
{
	const char *event = columns[ratio.column].heading;
	bool needs_event = !strncmp(ratio.unit, "of all", strlen("of all"));

	for (size_t i = 0; i < ratios->count && ratio.style != RATIO_RATE; i++)
		needs_event |= !strcmp(ratios->items[i].unit, ratio.unit);
	if (ratio.style == RATIO_RATE)
		ratio.heading = xasprintf("%s%s", event, ratio.unit);
	else
		ratio.heading =
			needs_event ? xasprintf("%s %s", event, ratio.unit) : xstrdup(ratio.unit);
	*ARRAY_PUSH(ratios->items, ratios->count) = ratio;
}

/* A core's clock rate shows only if every cycle of the time on the CPU was counted. */
static bool may_miss_cycles(const struct event *cycles, const struct event *clock)
{
	return cycles->attr.exclude_user || cycles->attr.exclude_kernel ||
	       cycles->attr.exclude_host || cycles->cpus.count ||
	       event_is_software(clock, PERF_COUNT_SW_CPU_CLOCK);
}

static void add_main_ratio(struct ratios *ratios, const struct partners *partners, size_t index)
{
	const struct ratio_column *columns = partners->columns;
	const struct event *event = columns[index].event;
	const struct rule *rule = &rate;
	struct ratio ratio = { .column = index, .numerator = index, .rival = NO_COLUMN };

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].role == role_of(event))
			rule = &rules[i];
	ratio.denominator = find_partner(partners, index, rule->denominator);
	if (ratio.denominator == NO_COLUMN && rule->denominator != ROLE_WALL_TIME)
		return;
	ratio.unit = rule->unit;
	ratio.style = rule->style;
	ratio.least = rule->least;
	ratio.most = rule->most;
	ratio.factor = rule->style == RATIO_PERCENT ? 100 : 1;
	if (rule == &rate)
		ratio.factor = NSEC_PER_SEC * event->scale;
	if (rule->role == HARDWARE(CPU_CYCLES) &&
	    may_miss_cycles(event, columns[ratio.denominator].event))
		ratio.least = 0;
	add_ratio(ratios, columns, ratio);
}

static void add_stalls_per_instruction(struct ratios *ratios, const struct partners *partners,
				       size_t index)
{
	size_t front = find_partner(partners, index, HARDWARE(STALLED_CYCLES_FRONTEND));
	size_t back = find_partner(partners, index, HARDWARE(STALLED_CYCLES_BACKEND));
	struct ratio ratio = {
		.unit = "stalled cycles per insn",
		.style = RATIO_COARSE,
		.column = index,
		.numerator = MIN(front, back),
		.rival = MAX(front, back),
		.denominator = index,
		.factor = 1,
		.most = INFINITY,
	};

	if (ratio.numerator != NO_COLUMN)
		add_ratio(ratios, partners->columns, ratio);
}

void ratios_init(struct ratios *ratios, const struct ratio_column *columns, size_t count)
{
	struct partners partners = { .columns = columns };

	for (size_t i = 0; i < count; i++)
		if (role_of(columns[i].event) != ROLE_NONE)
			*ARRAY_PUSH(partners.indexes, partners.count) = i;
	*ratios = (struct ratios){ .first = xcalloc(count + 1, sizeof(*ratios->first)) };
	for (size_t i = 0; i < count; i++) {
		add_main_ratio(ratios, &partners, i);
		if (role_of(columns[i].event) == HARDWARE(INSTRUCTIONS))
			add_stalls_per_instruction(ratios, &partners, i);
		ratios->first[i + 1] = ratios->count;
	}
	free(partners.indexes);
}

void ratios_free(struct ratios *ratios)
{
	for (size_t i = 0; i < ratios->count; i++)
		free(ratios->items[i].heading);
	free(ratios->items);
	free(ratios->first);
}
