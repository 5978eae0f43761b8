// SPDX-License-Identifier: MIT
/*
 * made_slices nested|crossed FILE: writes a recording of s:begin(id) and s:end(id) on one thread,
 * at seeded random times of which many are equal.
 */
#include "printed.h"
#include "random.h"
#include "recording/writer.h"

#define NR_RECORDS 20000
#define MAX_OPEN 8

static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "s:begin", FIELDS({ "id" }), 1 },
	{ 1, STREAM_PROBE, PROBE_PARTS, "s:end", FIELDS({ "id" }), 1 },
};

static const struct stream_info info = { events, ARRAY_SIZE(events), NULL, 0, &alpha, 1 };

int main(int argc, char **argv)
{
	struct error err;
	int open[MAX_OPEN];
	size_t nr_open = 0;
	uint64_t now_ns = 1000;

	CHECK_INT(argc, 3);
	random_start();
	capture.sink = recording_create(argv[2], &info, &err);
	CHECK_THAT(capture.sink, "%s", err.text);
	for (int i = 0; i < NR_RECORDS || nr_open; i++) {
		now_ns += random_below(2);
		if (i < NR_RECORDS && (!nr_open || (nr_open < MAX_OPEN && random_below(2)))) {
			open[nr_open++] = i;
			feed(hit(&events[0], now_ns, 10, ARGS(INT(i))));
		} else {
			size_t at = strcmp(argv[1], "nested") ? random_below(nr_open) : nr_open - 1;

			feed(hit(&events[1], now_ns, 10, ARGS(INT(open[at]))));
			open[at] = open[--nr_open];
		}
	}
	return capture.sink->close(capture.sink, &err);
}
