// SPDX-License-Identifier: MIT
/* Spans and their histogram, on made-up records. */
#include "model/summary.h"
#include "parse/spec/event_format.h"
#include "printed.h"
#include "random.h"
#include "stages/spans/open_spans.h"

static const struct stream_field begin_fields[] = { { "id" }, { "path" }, { "arg3" } };
static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "s:begin", begin_fields, 3 },
	{ 1, STREAM_PROBE, PROBE_PARTS, "s:end", begin_fields, 1 },
	{ 2, STREAM_RETURN_PROBE, PROBE_PARTS, "s:return" },
};
static const struct stream_counter clock_counter = { "clock", true };
static const struct stream_info plain = { events, 3, NULL, 0, &alpha, 1 };
static const struct stream_info counted = { events, 3, &clock_counter, 1, &alpha, 1 };

static void start(const struct stream_info *info, struct chain_options options)
{
	options.spans.has_spans = true;
	options.spans.begin = options.spans.begin ?: "s:begin";
	options.spans.end = options.spans.end ?: "s:end";
	if (!options.script.style.fields.traces.added)
		options.script.style.fields = fields("trace");
	capture_start(info, options);
}

#define START(info, ...) start(info, (struct chain_options){ __VA_ARGS__ })

/* The thread has been on a CPU for half of the time. */
static void fire(size_t event, uint64_t time_us, uint32_t tid, struct value id)
{
	char path[] = "/p";
	const struct value args[] = { id, { VALUE_STR, .len = 2, .bytes = path }, INT(0) };
	struct record record = hit(&events[event], time_us * 1000, tid, args);
	struct reading clock = { .value = time_us * 500 };

	record.counters = &clock;
	feed(record);
	/* A record does not outlast the call. */
	path[1] = '!';
}

static void begin(uint64_t time_us, uint32_t tid, int64_t id)
{
	fire(0, time_us, tid, INT(id));
}

static void end(uint64_t time_us, uint32_t tid, int64_t id)
{
	fire(1, time_us, tid, INT(id));
}

static void test_nesting(void)
{
	START(&counted, .spans.key = NULL);
	end(1, 10, 0);
	begin(10, 10, 1);
	begin(12, 11, 2);
	begin(20, 10, 3);
	fire(2, 21, 10, INT(0));
	end(24, 10, 3);
	end(30, 10, 1);
	end(42, 11, 2);
	begin(50, 11, 4);
	CHECK_STR(capture_end(),
		  "(4010 <- 0)\n"
		  "(4010) id=3 begin_id=3 path=\"/p\" duration=0.000004 clock=0.000002\n"
		  "(4010) id=1 begin_id=1 path=\"/p\" duration=0.000020 clock=0.000010\n"
		  "(4010) id=2 begin_id=2 path=\"/p\" duration=0.000030 clock=0.000015");
	CHECK_CONTAINS(capture.notes, "ends without a begin: 1\n");
	CHECK_CONTAINS(capture.notes, "spans that never ended: 1");
}

static void test_keys(void)
{
	START(&counted, .spans.key = "id",
	      .script.style = { FORMAT_CSV, .fields = fields("tid,trace") });
	begin(10, 10, 1);
	begin(12, 10, 2);
	begin(14, 20, 1);
	end(20, 11, 1);
	end(30, 20, 1);
	end(40, 30, 2);
	fire(0, 50, 10, STR("k"));
	fire(0, 51, 10, STR("kk"));
	fire(1, 54, 10, STR("k"));
	fire(1, 55, 10, (struct value){ VALUE_STR, VALUE_CUT, 2, .bytes = "kk" });
	CHECK_STR(capture_end(), "tid,id,path,duration,clock\n11,1,/p,0.000010,\n"
				 "20,1,/p,0.000016,0.000008\n30,2,/p,0.000028,\n"
				 "10,k,/p,0.000004,0.000002");
	CHECK_CONTAINS(capture.notes, "unreadable or cut (raise --strlen): 1");
}

static void test_breaks(void)
{
	START(&plain, .script.style = { FORMAT_JSON });
	begin(1, 10, 1);
	begin(2, 11, 2);
	feed(notice(RECORD_LOST, 3, 12));
	begin(4, 10, 3);
	end(5, 10, 3);
	end(6, 10, 1);
	begin(7, 11, 4);
	feed(notice(RECORD_EXIT, 8, 11));
	end(9, 11, 5);
	CHECK_STR(capture_end(),
		  "{\"lost\": 7}\n"
		  "{\"args\":{\"id\":3,\"begin_id\":3,\"path\":\"/p\"},\"duration_ns\":1000}");
	CHECK_CONTAINS(capture.notes, "ends without a begin: 2\n");
	CHECK_CONTAINS(capture.notes, "spans that never ended: 1\n");
	CHECK_CONTAINS(capture.notes, "broken by lost events (raise --buffer-size): 2");
}

static void test_selection_follows_pairing(void)
{
	struct time_range late = { 25000, UINT64_MAX };

	START(&plain, .spans.key = "id", .selection.slower_ns = 5000,
	      .selection.times = { &late, 1 });
	begin(0, 10, 1);
	begin(1, 10, 2);
	end(20, 10, 2);
	begin(21, 10, 3);
	end(26, 10, 3);
	end(30, 10, 1);
	CHECK_STR(capture_end(), "(4010) id=1 path=\"/p\" duration=0.000030");
	CHECK_STR(capture.notes, "");
}

static void test_one_event_as_both(void)
{
	START(&plain, .spans.begin = "s:end");
	end(1, 10, 1);
	end(3, 10, 2);
	CHECK_STR(capture_end(), "(4010) id=2 begin_id=1 duration=0.000002");
}

static void test_returns_that_the_kernel_omits(void)
{
	START(&plain, .spans.end = "s:return");
	for (int depth = 1; depth <= 70; depth++)
		begin(depth, 10, depth);
	fire(2, 100, 10, INT(0));
	CHECK_STR(capture_end(), "(4010 <- 0) id=64 path=\"/p\" duration=0.000036");
	CHECK_CONTAINS(capture.notes, "to report their return: 6");
}

static const struct stream_event functions[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "p:f", begin_fields, 1 },
	{ 1, STREAM_RETURN_PROBE, PROBE_PARTS, "p:f__return" },
	{ 2, STREAM_RETURN_PROBE, PROBE_PARTS, "p:g__return" },
};
static const struct stream_info calls = { functions, 3, NULL, 0, &alpha, 1 };
enum {
	ENTER_F,
	LEAVE_F,
	LEAVE_G
};

static void cross(size_t event, uint64_t time_us, uint32_t tid, uint64_t entry_sp)
{
	struct record record = hit(&functions[event], time_us * 1000, tid, ARGS(INT(time_us)));

	record.entry_sp = entry_sp;
	feed(record);
}

static void test_calls(void)
{
	START(&calls, .spans.begin = "p:f", .spans.end = "p:f__return");
	cross(ENTER_F, 1, 10, 900);
	cross(ENTER_F, 2, 10, 800); /* left by longjmp */
	cross(ENTER_F, 3, 20, 900); /* in another process */
	cross(LEAVE_F, 4, 10, 900);
	cross(ENTER_F, 5, 11, 500); /* a coroutine, which outlives its thread */
	feed(notice(RECORD_EXIT, 6000, 11));
	cross(LEAVE_F, 7, 12, 500);
	cross(ENTER_F, 10, 10, 700); /* and again, by a circle of jumps */
	cross(ENTER_F, 11, 10, 700);
	cross(LEAVE_F, 12, 10, 700);
	cross(LEAVE_F, 12, 10, 700);
	cross(LEAVE_F, 13, 10, 600);
	CHECK_STR(capture_end(), "(4010 <- 0) id=1 duration=0.000003\n"
				 "(4010 <- 0) id=5 duration=0.000002\n"
				 "(4010 <- 0) id=11 duration=0.000001\n"
				 "(4010 <- 0) id=10 duration=0.000002");
	CHECK_CONTAINS(capture.notes, "ends without a begin: 1\n");
	CHECK_CONTAINS(capture.notes, "spans that never ended: 2");
}

static void test_two_functions_pair_by_thread(void)
{
	START(&calls, .spans.begin = "p:f", .spans.end = "p:g__return");
	for (int depth = 1; depth <= 70; depth++)
		cross(ENTER_F, depth, 10, 1000 - depth);
	cross(LEAVE_G, 100, 10, 8);
	CHECK_CONTAINS(capture_end(), "id=70 duration=0.000030");
}

static void test_abandoned_calls_spare_a_live_one(void)
{
	START(&calls, .spans.begin = "p:f", .spans.end = "p:f__return");
	cross(ENTER_F, 1, 10, 900);
	for (uint32_t i = 0; i < MAX_OPEN_SPANS; i++) {
		cross(ENTER_F, 2, 10, 800);
		cross(ENTER_F, 2, 20 + i * 10, 800);
		feed(notice(RECORD_EXIT, 2000, 20 + i * 10));
	}
	cross(LEAVE_F, 3, 10, 900);
	CHECK_STR(capture_end(), "(4010 <- 0) id=1 duration=0.000002");
	CHECK_CONTAINS(capture.notes, "spans that never ended: 524288");
}

static void test_limit_on_open_spans(void)
{
	START(&plain, .spans.key = "id");
	for (int id = 0; id < MAX_OPEN_SPANS + 5; id++)
		begin(0, 10, id);
	end(1, 10, 4);
	end(1, 10, 5);
	CHECK_STR(capture_end(), "(4010) id=5 path=\"/p\" duration=0.000001");
	CHECK_CONTAINS(capture.notes, "too many were open: 5");
}

static const char *three_spans(struct chain_options options)
{
	start(&counted, options);
	for (int i = 0; i < 3; i++) {
		begin(100L * i, 11, i);
		end(100L * i + (i ? 6 : 1), 11, i);
	}
	return capture_end();
}

#define THREE_SPANS(...) three_spans((struct chain_options){ __VA_ARGS__ })

static void test_summaries(void)
{
	const struct table_options bare_histogram = { true, true, .has_histogram = true };

	CHECK_STR(
		THREE_SPANS(.table = bare_histogram),
		"       from          below      spans\n"
		"     512 ns ..    1.024 us          1 ####################\n"
		"   1.024 us ..    2.048 us          0\n"
		"   2.048 us ..    4.096 us          0\n"
		"   4.096 us ..    8.192 us          2 ########################################\n\n"
		"count        3\nmin      1.000 us\nmean     4.333 us\np50      6.000 us\n"
		"p90      6.000 us\np99      6.000 us\np99.9    6.000 us\nmax      6.000 us\n\n"
		"mean for each span:\n         2.167 us clock");
	CHECK_STR(
		THREE_SPANS(.table = bare_histogram, .selection.slower_ns = 1000,
			    .script.style.format = FORMAT_JSON),
		"{\"count\":2,\"min_ns\":6000,\"mean_ns\":6000,\"p50_ns\":6000,\"p90_ns\":6000,"
		"\"p99_ns\":6000,\"p999_ns\":6000,\"max_ns\":6000,\"mean_counters\":{\"clock\":3000.000},"
		"\"buckets\":[{\"from_ns\":4096,\"below_ns\":8192,\"count\":2}]}");
	CHECK_STR(THREE_SPANS(.table = bare_histogram, .selection.slower_ns = 6000,
			      .script.style.format = FORMAT_CSV),
		  "count,min_ns,mean_ns,p50_ns,p90_ns,p99_ns,p999_ns,max_ns,mean_clock\n0,,,,,,,,");
	CHECK_STR(THREE_SPANS(.script.style.format = FORMAT_FOLDED), "app;[unknown] 13000");
	CHECK_CONTAINS(THREE_SPANS(.script.style.format = FORMAT_CHROME),
		       ",{\"ph\":\"X\",\"name\":\"s:begin\",\"pid\":10,\"tid\":11,\"ts\":200.000,"
		       "\"dur\":6.000,\"args\":{\"id\":2,\"begin_id\":2,\"path\":\"/p\","
		       "\"counters\":{\"clock\":3000}}}\n]}");
	CHECK_CONTAINS(
		THREE_SPANS(.spans.key = "id", .script.style.format = FORMAT_CHROME),
		",{\"ph\":\"b\",\"name\":\"s:begin\",\"cat\":\"span\",\"id\":5,\"pid\":10,\"tid\":11,"
		"\"ts\":200.000,\"args\":{\"id\":2,\"path\":\"/p\",\"counters\":{\"clock\":3000}}}\n"
		",{\"ph\":\"e\",\"name\":\"s:begin\",\"cat\":\"span\",\"id\":5,\"pid\":10,\"tid\":11,"
		"\"ts\":206.000}\n]}");
}

static int by_size(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void test_percentiles(void)
{
	static uint64_t values[10000];

	for (unsigned int bits = 1; bits <= 64; bits++) {
		struct summary summary AUTO(summary_free) = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			uint64_t any = (uint64_t)random() << 33 ^ random();

			values[i] = any >> (63 - random_below(bits));
			summary_add(&summary, &(struct value){ VALUE_UINT, .u = values[i] }, true);
		}
		qsort(values, ARRAY_SIZE(values), sizeof(*values), by_size);
		for (unsigned int permille = 1; permille <= 1000; permille += 37) {
			uint64_t exact = values[permille * 10 - 1];

			CHECK_NEAR(amount_as_real(summary_percentile(&summary, permille)), exact,
				   exact * 0.004);
		}
	}
}

static void test_cuts(void)
{
	struct record of_one = notice(RECORD_CUT, 3000, 10);

	of_one.of_one_thread = true;
	START(&plain, .script.style.show_tasks = true);
	begin(1, 10, 1);
	begin(2, 11, 2);
	feed(of_one);
	end(4, 10, 1);
	end(5, 11, 2);
	begin(6, 11, 3);
	feed(notice(RECORD_CUT, 7000, 10));
	end(8, 11, 3);
	CHECK_STR(capture_end(), "(4010) id=2 begin_id=2 path=\"/p\" duration=0.000003");
	CHECK_CONTAINS(capture.notes, "spans broken by a cut in the recording: 2");
}

static void test_a_tracepoint_begins_with_its_own_looks(void)
{
	static struct stream_event pair[] = {
		{ 0, STREAM_TRACEPOINT, PART_CPU, "s:begin",
		  .format =
			  "name: begin\nID: 1\nformat:\n"
			  "\tfield:char name[16];\toffset:8;\tsize:16;\tsigned:0;\n"
			  "\tfield:unsigned long addr;\toffset:24;\tsize:8;\tsigned:0;\n"
			  "\tfield:int flags;\toffset:32;\tsize:4;\tsigned:1;\n"
			  "\tfield:int size;\toffset:36;\tsize:4;\tsigned:1;\n\n"
			  "print fmt: \"name=%s addr 0x%lx, size=%d flags=%s\", REC->name, REC->addr, "
			  "REC->size, __print_flags(REC->flags, \"|\", { 1, \"A\" }, { 2, \"B\" })\n" },
		{ 1, STREAM_PROBE, PROBE_PARTS, "s:end" },
	};
	static const struct stream_info info = { pair, 2, NULL, 0, &alpha, 1 };
	const struct {
		uint64_t common;
		char name[16];
		uint64_t addr;
		int flags, size;
	} raw = { 0, "x flags=C", 0x7f00, 3, 20 };
	struct record record = hit(&pair[0], 1000, 10, NULL);

	CHECK(!event_apply_format(pair, &(struct error){ 0 }));
	record.raw = &raw;
	record.raw_size = sizeof(raw);
	START(&info, .spans.key = NULL);
	feed(record);
	feed(hit(&pair[1], 2000, 10, NULL));
	CHECK_STR(capture_end(),
		  "(4010) name=\"x flags=C\" addr=0x7f00 flags=A|B size=20 duration=0.000001");
	event_format_free(pair);
}

static void test_an_end_may_follow_the_record_of_an_exit(void)
{
	static const struct stream_event pair[] = {
		{ 0, STREAM_PROBE, PROBE_PARTS, "s:begin" },
		{ 1, STREAM_PROBE, PROBE_PARTS, "sched:sched_process_exit" },
	};
	static const struct stream_info info = { pair, 2, NULL, 0, &alpha, 1 };

	START(&info, .spans.end = "sched:sched_process_exit");
	feed(hit(&pair[0], 1000, 10, NULL));
	feed(notice(RECORD_EXIT, 2000, 10));
	feed(hit(&pair[1], 3000, 10, NULL));
	CHECK_STR(capture_end(), "(4010) duration=0.000002");
}

int main(void)
{
	test_an_end_may_follow_the_record_of_an_exit();
	random_start();
	test_nesting();
	test_keys();
	test_breaks();
	test_selection_follows_pairing();
	test_one_event_as_both();
	test_returns_that_the_kernel_omits();
	test_calls();
	test_two_functions_pair_by_thread();
	test_abandoned_calls_spare_a_live_one();
	test_limit_on_open_spans();
	test_cuts();
	test_a_tracepoint_begins_with_its_own_looks();
	test_summaries();
	test_percentiles();
	return 0;
}
