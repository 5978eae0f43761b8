// SPDX-License-Identifier: MIT
/* The flight recorder against a plain statement of which events lie in a window. */
#include <inttypes.h>

#include "printed.h"
#include "random.h"

#define NR_RECORDS 3000

static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "s:begin", FIELDS({ "id" }, { "text", VALUE_STR }), 2 },
	{ 1, STREAM_PROBE, PROBE_PARTS, "s:end", FIELDS({ "id" }), 1 },
	{ 2, STREAM_SAMPLE, PROBE_PARTS | PART_PERIOD, "clock" },
};

static const struct stream_info info = { events, ARRAY_SIZE(events), NULL, 0, &alpha, 1 };

static void check_windows(uint64_t before_ns, uint64_t after_ns, uint64_t max_triggers)
{
	static uint64_t times[NR_RECORDS];
	static bool is_trigger[NR_RECORDS];
	struct buf expected AUTO(buf_free) = { 0 };
	struct chain_options options = {
		.flight = { true, false, before_ns, after_ns, 1 << 22, max_triggers, "s:begin",
			    "id == 1" },
		.script.style = { FORMAT_CSV, .fields = fields("time"), .nanoseconds = true },
	};
	uint64_t nr_triggers = 0;
	bool is_open = true, has_passed = false, has_gap = false;

	capture_start(&info, options);
	for (size_t i = 0; i < NR_RECORDS; i++) {
		const struct stream_event *event = &events[random_below(3)];
		int id = random_below(100);

		times[i] = (i ? times[i - 1] : 1) + random_below(10);
		is_trigger[i] = event == events && id == 1 &&
				(!max_triggers || nr_triggers++ < max_triggers);
		is_open = is_open &&
			  feed(hit(event, times[i], 10, ARGS(INT(id), STR("held")))) == SINK_OPEN;
		if (is_open && !random_below(20))
			is_open = capture.sink->flush(capture.sink, times[i],
						      &(struct error){ 0 }) == SINK_OPEN;
	}
	buf_str(&expected, "time,after_gap");
	for (size_t i = 0; i < NR_RECORDS; i++) {
		bool is_inside = false;

		for (size_t j = 0; j < NR_RECORDS; j++)
			is_inside |= is_trigger[j] && times[i] + before_ns >= times[j] &&
				     times[i] <= times[j] + after_ns;
		if (is_inside)
			buf_printf(&expected, "\n0.%09" PRIu64 ",%d", times[i],
				   has_passed && has_gap);
		has_passed |= is_inside;
		has_gap = !is_inside;
	}
	CHECK(has_passed);
	CHECK_STR(capture_end(), buf_string(&expected));
}

/* Two requests stall together, and the one that began later ends first. */
static void test_a_window_reaches_back_to_an_older_span(void)
{
	capture_start(&info, (struct chain_options){
				     .spans = { true, "s:begin", "s:end" },
				     .flight = { true, .before_ns = 1000, .slower_ns = 10000 },
				     .script.style = { FORMAT_CSV, .fields = fields("time") },
			     });
	feed(hit(&events[2], 8000, 12, NULL));
	feed(hit(&events[2], 9000, 12, NULL));
	feed(hit(&events[0], 10000, 10, ARGS(INT(1), STR("a"))));
	feed(hit(&events[0], 20000, 11, ARGS(INT(2), STR("b"))));
	feed(hit(&events[1], 40000, 11, ARGS(INT(2))));
	feed(hit(&events[2], 41000, 12, NULL));
	feed(hit(&events[1], 42000, 10, ARGS(INT(1))));
	feed(hit(&events[2], 43000, 12, NULL));
	CHECK_STR(capture_end(), "time,duration,after_gap\n0.000009,,0\n0.000040,0.000020,0\n"
				 "0.000041,,0\n0.000042,0.000032,0");
}

int main(void)
{
	random_start();
	for (int round = 0; round < 20; round++)
		check_windows(random_below(3) * random_below(1000),
			      random_below(3) * random_below(1000), random_below(4));
	test_a_window_reaches_back_to_an_older_span();
	return 0;
}
