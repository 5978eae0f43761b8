// SPDX-License-Identifier: MIT
/* Relative times, counters between lines, and selection, on made-up records. */
#include "printed.h"
#include "stages/recent.h"

static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "a" },
	{ 1, STREAM_PROBE, PROBE_PARTS, "b" },
};
static const struct stream_counter counters[] = { { "clock", true }, { "cycles", false } };
static const struct stream_info plain = { events, 2, NULL, 0, &alpha, 1 };
static const struct stream_info counted = { events, 2, counters, 2, &alpha, 1 };

/* The column, in microseconds, of six events: the fifth is older than the fourth. */
static const char *column(const char *field, struct chain_options options)
{
	static const unsigned int rows[][4] = {
		/* time, tid, cpu, event */
		{ 100, 10, 0, 0 }, { 101, 11, 1, 1 }, { 103, 20, 1, 0 },
		{ 107, 10, 1, 1 }, { 106, 10, 0, 1 }, { 115, 11, 0, 0 },
	};
	static char text[64];
	size_t len = 0;

	options.script.style.fields = fields(field);
	capture_start(&plain, options);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct record record =
			hit(&events[rows[i][3]], rows[i][0] * 1000UL, rows[i][1], NULL);

		record.cpu = rows[i][2];
		record.comm[3] = '0' + i % 2;
		if (feed(record) == SINK_DONE)
			break;
	}
	text[0] = '\0';
	for (const char *at = capture_end(); (at = strchr(at, '.')); at++)
		len += snprintf(text + len, sizeof(text) - len, "%s%ld", len ? " " : "",
				strtol(at + 1, NULL, 10));
	selection_free(&options.selection);
	return text;
}

#define COLUMN(field, ...) column(field, (struct chain_options){ __VA_ARGS__ })

static void test_time_modes(void)
{
	CHECK_STR(COLUMN("time"), "100 101 103 107 106 115");
	CHECK_STR(COLUMN("time", .script.style.time_mode = TIME_RELATIVE), "0 1 3 7 6 15");
	CHECK_STR(COLUMN("time", .script.style.time_mode = TIME_DELTA), "0 1 2 4 0 8");
	CHECK_STR(COLUMN("deltatime", .deltas = { .is_scoped = true, .scope = F_THREAD }),
		  "0 0 0 7 0 14");
	CHECK_STR(COLUMN("deltatime", .deltas = { .is_scoped = true, .scope = F_PROCESS }),
		  "0 1 0 6 0 8");
	CHECK_STR(COLUMN("deltatime", .deltas = { .is_scoped = true, .scope = F_CPU }),
		  "0 0 2 4 6 9");
	CHECK_STR(COLUMN("deltatime", .deltas = { .is_scoped = true, .scope = F_EVENT }),
		  "0 0 3 6 0 12");
}

static const char *selected(const char *field, option_setter *set, size_t offset, const char *value)
{
	struct chain_options options = { 0 };
	struct error err;

	CHECK_THAT(!set((char *)&options.selection + offset, value, &err), "%s", err.text);
	if (options.selection.times.relative)
		time_ranges_anchor(&options.selection.times,
				   (struct time_range){ .first = 100000, .last = 115000 });
	return column(field, options);
}

#define SELECTED(field, set, member, value) \
	selected(field, set, offsetof(struct selection, member), value)

static void test_selection(void)
{
	static const char *const bad_times[] = { "",	 "x",	  "2,1",    "1,2,3",
						 "101%", "10%/0", "10%/11", "20%-10%",
						 "10%-", "1,5%",  "-5%" };

	CHECK_STR(SELECTED("time", option_comms, comms, "app1,other"), "101 107 115");
	CHECK_STR(SELECTED("time", option_ids, pids, "20"), "103");
	CHECK_STR(SELECTED("deltatime", option_ids, tids, "11,20"), "0 2 12");
	CHECK_STR(SELECTED("reltime", option_ids, cpus, "1"), "0 2 6");
	CHECK_STR(SELECTED("time", option_u64, max_events, "2"), "100 101");
	CHECK_STR(SELECTED("time", option_times, times, "0.000101,0.000106"), "101 103 106");
	CHECK_STR(SELECTED("time", option_times, times, ",0.0001 0.000107,"), "100 107 115");
	CHECK_STR(SELECTED("time", option_times, times, "20%"), "100 101");
	CHECK_STR(SELECTED("time", option_times, times, "20%/2,20%/5"), "103 115");
	CHECK_STR(SELECTED("time", option_times, times, "40%-100%"), "107 106 115");
	for (size_t i = 0; i < ARRAY_SIZE(bad_times); i++) {
		struct time_ranges ranges = { 0 };
		struct error err;

		CHECK_THAT(option_times(&ranges, bad_times[i], &err), "took %s", bad_times[i]);
		free(ranges.items);
	}
}

static void count(uint32_t tid, uint64_t clock, struct reading cycles)
{
	const struct reading totals[] = { { clock, clock, clock }, cycles };
	struct record record = hit(events, clock, tid, NULL);

	record.counters = totals;
	feed(record);
}

static void test_counters(void)
{
	capture_start(&counted, (struct chain_options){ .script.style.fields = fields("tid") });
	count(10, 1000, (struct reading){ 50, 10, 10 });
	count(11, 9000, (struct reading){ 7, 10, 10 });
	count(10, 4000, (struct reading){ 80, 50, 20 });
	count(10, 6000, (struct reading){ 80, 60, 20 });
	feed(hit(events, 7000, 10, NULL));
	feed(notice(RECORD_EXIT, 7000, 10));
	count(10, 8000, (struct reading){ 81, 61, 21 });
	feed(notice(RECORD_FORK, 9000, 10));
	count(10, 9000, (struct reading){ 99, 99, 99 });
	count(11, 2000, (struct reading){ 1, 1, 1 });
	CHECK_STR(capture_end(), "     10 clock=0.000001 cycles=50\n"
				 "     11 clock=0.000009 cycles=7\n"
				 "     10 clock=0.000003 cycles=120\n"
				 "     10 clock=0.000002 cycles=?\n"
				 "     10 clock=? cycles=?\n"
				 "     10 clock=0.000002 cycles=1\n"
				 "     10 clock=0.000009 cycles=99\n"
				 "     11 clock=? cycles=?");
}

/* Thread 1 has a line now and then among a crowd of others. */
static void run_crowd(bool exits)
{
	struct style style = { .fields = fields("deltatime") };

	capture_start(&plain,
		      (struct chain_options){ .script.style = style,
					      .deltas = { .is_scoped = true, .scope = F_THREAD } });
	for (uint32_t tid = 100; tid < 3 * RECENT_LIMIT; tid++) {
		if (tid % 50000 == 0)
			feed(hit(events, tid * 1000UL, 1, NULL));
		feed(hit(events, tid * 1000UL, tid, NULL));
		if (exits)
			feed(notice(RECORD_EXIT, tid * 1000UL, tid));
	}
	feed(hit(events, 200000000, 1, NULL));
	CHECK_STR(strrchr(capture_end(), '\n'), "\n    0.050000: ");
}

static void test_many_threads(void)
{
	run_crowd(true);
	CHECK_STR(capture.notes, "");
	run_crowd(false);
	CHECK_CONTAINS(capture.notes, "forgot the previous line of 65535 threads");
}

static void test_hosts(void)
{
	const struct stream_host hosts[] = { { .name = "one" }, { .name = "two" } };
	const struct stream_info info = { events, 2, NULL, 0, hosts, 2 };
	struct style style = { .fields = fields("-comm,-cpu,-trace"), .time_mode = TIME_DELTA };

	capture_start(&info,
		      (struct chain_options){ .script.style = style,
					      .deltas = { .is_scoped = true, .scope = F_THREAD } });
	for (size_t i = 0; i < 3; i++) {
		struct record record = hit(events, i * 1000, 10, NULL);

		record.host = &hosts[i % 2];
		feed(record);
	}
	CHECK_STR(capture_end(), "one      10     0.000000: a: \ntwo      10     0.000000: a: \n"
				 "one      10     0.000002: a: ");
}

int main(void)
{
	test_time_modes();
	test_selection();
	test_counters();
	test_many_threads();
	test_hosts();
	return 0;
}
