// SPDX-License-Identifier: MIT
/* --time, in perf script's syntax. */
#include "base/clock.h"
#include "base/mem.h"
#include "stages/selection.h"

#define WHOLE NSEC_PER_SEC

/* "START,STOP" in seconds; either may be left out. */
static bool parse_absolute(char *text, struct time_range *range)
{
	const char *start = strsep(&text, ",");
	const char *point = text ? strchr(text, '.') : NULL;

	*range = (struct time_range){ .last = UINT64_MAX };
	range->is_coarse = !point || strspn(point + 1, "0123456789") <= 6;
	return (!*start || parse_duration(start, &range->first)) &&
	       (!text || !*text || parse_duration(text, &range->last));
}

static bool parse_percent(char *text, uint64_t *billionths)
{
	size_t len = strspn(text, "0123456789.");

	if (strcmp(text + len, "%") != 0)
		return false;
	text[len] = '\0';
	/* Read as seconds, a decimal number comes in billionths. */
	if (!parse_duration(text, billionths))
		return false;
	*billionths /= 100;
	return *billionths <= WHOLE;
}

/* "10%-25%"; or "10%/3" for the third tenth, and "10%" for the first. */
static bool parse_relative(char *text, struct time_range *range)
{
	bool is_range = strchr(text, '-');
	char *head = strsep(&text, is_range ? "-" : "/");
	uint64_t slice = 1;
	uint64_t width;

	if (is_range)
		return parse_percent(head, &range->first) && text &&
		       parse_percent(text, &range->last);
	if (!parse_percent(head, &width) || (text && !parse_u64(text, &slice)) || !slice ||
	    slice > WHOLE)
		return false;
	*range = (struct time_range){ .first = width * (slice - 1), .last = width * slice };
	return range->last <= WHOLE;
}

int option_times(void *field, const char *value, struct error *err)
{
	struct time_ranges *ranges = field;
	char *copy AUTO_FREE = xstrdup(value);
	bool relative = strchr(value, '%');

	ranges->relative = relative;
	ranges->count = 0;
	for (char *rest = copy; rest;) {
		char *word = strsep(&rest, relative ? ", " : " ");
		struct time_range range = { 0 };

		if (!*word)
			continue;
		if (!(relative ? parse_relative : parse_absolute)(word, &range))
			return fail_usage(err,
					  "'%s' is not a range of time; write it like 12.5,14 "
					  "(seconds), 10%%-25%% or 10%%/2",
					  value);
		if (range.first > range.last)
			return fail_usage(err, "'%s' ends before it starts; swap the two", value);
		*ARRAY_PUSH(ranges->items, ranges->count) = range;
	}
	return ranges->count ? 0 : fail_usage(err, "no range is given; write it like 12.5,14");
}

static uint64_t time_at(struct time_range stream, uint64_t billionths)
{
	return stream.first + (unsigned __int128)(stream.last - stream.first) * billionths / WHOLE;
}

void time_ranges_anchor(struct time_ranges *ranges, struct time_range stream)
{
	stream.last = MAX(stream.first, stream.last);
	for (size_t i = 0; i < ranges->count; i++) {
		struct time_range *range = &ranges->items[i];
		uint64_t last = time_at(stream, range->last);

		/* An event on the border of two slices belongs to the later one. */
		range->last = range->last == WHOLE || !last ? last : last - 1;
		range->first = time_at(stream, range->first);
	}
	ranges->relative = false;
}

void time_ranges_widen(struct time_ranges *ranges)
{
	for (size_t i = 0; i < ranges->count; i++) {
		struct time_range *range = &ranges->items[i];

		if (range->is_coarse && !(range->last % NSEC_PER_USEC))
			range->last += MIN(NSEC_PER_USEC - 1, UINT64_MAX - range->last);
	}
}

struct time_range time_ranges_hull(const struct time_ranges *ranges)
{
	struct time_range hull = { .first = UINT64_MAX };

	for (size_t i = 0; i < ranges->count; i++) {
		hull.first = MIN(hull.first, ranges->items[i].first);
		hull.last = MAX(hull.last, ranges->items[i].last);
	}
	return hull;
}
