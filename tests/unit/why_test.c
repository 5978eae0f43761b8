// SPDX-License-Identifier: MIT
/* --why on made records. Times are in milliseconds. */
#include <inttypes.h>

#include "base/clock.h"
#include "model/wait.h"
#include "printed.h"
#include "random.h"

#define MS NSEC_PER_MSEC
#define FOR_WHY (PART_CPU | PART_STACK | PART_FOR_WHY)
#define NONE ((struct value){ .state = VALUE_NULL })
#define TIMER 0
#define LIBC_FRAME                                                        \
	{                                                                 \
		0x7f00, .sym = "__lll_lock_wait", .dso = "/lib/libc.so.6" \
	}
#define KERNEL_FRAME(name)                                  \
	{                                                   \
		UINT64_C(0xffffffff81000000), .sym = (name) \
	}
#define STACK(...)                                              \
	((struct stack){ (const struct frame[]){ __VA_ARGS__ }, \
			 ARRAY_SIZE(((const struct frame[]){ __VA_ARGS__ })) })
#define OWN(name)                                                   \
	{                                                           \
		0x4000 + sizeof(name), .sym = (name), .dso = "/app" \
	}

enum {
	BEGIN,
	END,
	SAMPLE,
	BLOCKED,
	RUNQ
};

static struct stream_event events[] = {
	{ BEGIN, STREAM_PROBE, PROBE_PARTS, "s:begin" },
	{ END, STREAM_PROBE, PROBE_PARTS, "s:end" },
	{ SAMPLE, STREAM_SAMPLE, FOR_WHY | PART_PERIOD, "cpu-clock" },
	{ BLOCKED, STREAM_BLOCKED, FOR_WHY | PART_DURATION | PART_WAKER_STACK, "blocked-time" },
	{ RUNQ, STREAM_RUNQ, FOR_WHY | PART_DURATION, "runq-wait" },
};

static const struct stream_counter counters[4] = { { "a" }, { "b" }, { "c" }, { "d" } };

static void start(bool has_counters, struct style style)
{
	static struct stream_info info;

	info = (struct stream_info){ events,   ARRAY_SIZE(events),
				     counters, has_counters ? 4 : 0,
				     &alpha,   1 };
	style.fields = fields("tid");
	capture_start(&info, (struct chain_options){
				     .spans = { true, "s:begin", "s:end" },
				     .why = { .is_wanted = true, .has_counters = has_counters },
				     .script.style = style,
			     });
}

static void mark(int event, uint64_t ms, uint32_t tid)
{
	feed(hit(&events[event], ms * MS, tid, NULL));
}

static void sample(uint64_t ms, uint32_t tid, struct stack stack)
{
	struct record record = hit(&events[SAMPLE], ms * MS, tid, NULL);

	record.stack = stack.frames;
	record.depth = stack.depth;
	record.period = MS;
	feed(record);
}

static void sleep_in(struct stack stack, uint64_t from_ms, uint64_t to_ms, uint32_t tid,
		     uint32_t waker)
{
	struct stack other = STACK(LIBC_FRAME, OWN("release"));
	struct value id = waker ? INT(waker) : NONE;
	const struct value *args = ARGS(STR("S"), STR("futex"), STR("0x10"),
					waker ? STR("peer") : STR("[timer]"), id, id, INT(0));
	struct record record = hit(&events[BLOCKED], to_ms * MS, tid, args);

	record.duration_ns = (to_ms - from_ms) * MS;
	record.stack = stack.frames;
	record.depth = stack.depth;
	record.waker = &(struct record){ .stack = other.frames, .depth = waker ? other.depth : 0 };
	feed(record);
}

static void lock(uint64_t from_ms, uint64_t to_ms, uint32_t tid, uint32_t waker)
{
	sleep_in(STACK(KERNEL_FRAME("schedule"), LIBC_FRAME, OWN("get"), OWN("handle")), from_ms,
		 to_ms, tid, waker);
}

static void queue_up(uint64_t from_ms, uint64_t to_ms, uint32_t tid)
{
	struct record record = hit(&events[RUNQ], to_ms * MS, tid,
				   ARGS(STR("woken"), STR("backup"), INT(977), INT(0)));

	record.duration_ns = (to_ms - from_ms) * MS;
	feed(record);
}

static void test_parts_of_nested_spans(void)
{
	start(false, (struct style){});
	sample(1, 10, STACK(OWN("before")));
	mark(BEGIN, 10, 10);
	sample(11, 10, STACK(OWN("parse"), OWN("handle")));
	mark(BEGIN, 18, 10);
	sample(19, 11, STACK(OWN("bystander")));
	lock(20, 60, 10, 42);
	queue_up(60, 62, 10);
	mark(END, 63, 10);
	mark(END, 70, 10);
	CHECK_STR(
		capture_end(),
		"     10 duration=0.045000\n"
		"           40.00 ms  89%  blocked  futex in get < handle; woken by peer-42 in release\n"
		"            3.00 ms   7%  running  between samples\n"
		"            2.00 ms   4%  runq     behind backup-977\n"
		"     10 duration=0.060000\n"
		"           40.00 ms  67%  blocked  futex in get < handle; woken by peer-42 in release\n"
		"           18.00 ms  30%  running  parse < handle\n"
		"            2.00 ms   3%  runq     behind backup-977");
}

/* Thread 100 has the lock until 50, and then each of the next has it for 1. */
static const char *convoy_of(uint32_t victims, uint64_t late_ms)
{
	start(false, (struct style){});
	sleep_in(STACK(OWN("nap")), 2, 49, 100, TIMER);
	for (uint32_t i = 1; i <= victims; i++) {
		if (i == victims)
			mark(BEGIN, late_ms, 100 + i);
		lock(i == victims ? late_ms : 1, 49 + i, 100 + i, 99 + i);
	}
	mark(END, 49 + victims, 100 + victims);
	return strstr(capture_end(), "woken by");
}

static void test_chains(void)
{
	CHECK_STR(convoy_of(1, 1), "woken by peer-100 in release");
	CHECK_STR(convoy_of(4, 1), "woken by peer-100 in release, through 3 threads");
	CHECK_STR(convoy_of(20, 1), "woken by peer-104 in release, through 15 threads");
	/* It came when 102 had the lock, and owes nothing to those before. */
	CHECK_STR(convoy_of(5, 51), "woken by peer-103 in release, through 1 thread");
}

static void test_a_wait_that_is_tried_again(void)
{
	start(false, (struct style){});
	mark(BEGIN, 1, 10);
	sleep_in(STACK(OWN("nap")), 1, 11, 10, TIMER);
	lock(11, 19, 10, TIMER);
	lock(19, 83, 10, TIMER);
	lock(83, 101, 10, 42);
	mark(END, 101, 10);
	CHECK_CONTAINS(
		capture_end(),
		"90.00 ms  90%  blocked  futex (3x) in get < handle; woken by peer-42 in release\n"
		"           10.00 ms  10%  blocked  futex in nap; woken by [timer]");
}

static void test_many_callees_are_one_line(void)
{
	start(false, (struct style){});
	mark(BEGIN, 1, 10);
	for (char i = 0; i < 40; i++)
		sample(2 + i, 10,
		       STACK({ 1, .sym = (char[]){ 'A' + i, 0 } }, OWN("parse"), OWN("handle")));
	for (int i = 0; i < 10; i++)
		sample(42 + i, 10,
		       STACK(KERNEL_FRAME("copy"), KERNEL_FRAME("__x64_sys_read"), LIBC_FRAME,
			     OWN("load")));
	mark(END, 101, 10);
	CHECK_CONTAINS(capture_end(), "80.00 ms  80%  running  under parse < handle\n"
				      "           20.00 ms  20%  running  read in load");
}

static void test_five_lines_and_the_rest(void)
{
	start(false, (struct style){ .columns = 60 });
	mark(BEGIN, 1, 10);
	for (char i = 0; i < 7; i++)
		sleep_in(STACK({ 1 + i, .sym = (char[]){ 'a' + i, '\n', 0 } }), 1 + 10 * i,
			 11 + 10 * i, 10, 42);
	mark(END, 71, 10);
	CHECK_CONTAINS(capture_end(), "\n   10.00 ms  14%  blocked  futex in c\\n\n"
				      "                           woken by peer-42 in release\n"
				      "   20.00 ms  29%  other    2 more parts");
}

static void mark_with_totals(int event, uint64_t ms, uint64_t blocked_ms, uint64_t sleeps)
{
	struct record record = hit(&events[event], ms * MS, 10, NULL);

	record.counters = (const struct reading[]){
		{ blocked_ms * MS, ms, ms }, { 0, ms, ms }, { sleeps, ms, ms }, { 0, ms, ms }
	};
	feed(record);
}

static void test_short_waits_come_from_counters(void)
{
	start(true, (struct style){});
	mark_with_totals(BEGIN, 10, 5, 1);
	lock(20, 30, 10, TIMER);
	mark_with_totals(END, 110, 75, 602);
	mark_with_totals(BEGIN, 120, 75, 602);
	mark(END, 130, 10);
	CHECK_STR(capture_end(),
		  "     10 duration=0.100000\n"
		  "           60.00 ms  60%  blocked  600 short waits\n"
		  "           30.00 ms  30%  running  between samples\n"
		  "           10.00 ms  10%  blocked  futex in get < handle; woken by [timer]\n"
		  "     10 duration=0.010000\n"
		  "           10.00 ms 100%  lost     events are missing");
}

/* A begin that the kernel has held back is not broken by a loss. */
static void test_a_loss_is_a_part(void)
{
	start(false, (struct style){});
	feed(notice(RECORD_LOST, 20 * MS, 0));
	mark(BEGIN, 10, 10);
	sample(21, 10, STACK(OWN("parse")));
	lock(30, 50, 10, TIMER);
	mark(END, 110, 10);
	CHECK_CONTAINS(capture_end(), "79.00 ms  79%  lost     events are missing\n");
	CHECK_CONTAINS(capture.out, "1.00 ms   1%  running  parse");
	CHECK_CONTAINS(capture.notes, "spans with a part that is lost: 1");
}

static void test_a_span_too_long_to_remember(void)
{
	const uint64_t count = 1000000;

	start(false, (struct style){});
	mark(BEGIN, 1, 10);
	for (uint64_t i = 0; i < count; i++)
		queue_up(1 + i, 2 + i, 10);
	mark(END, 1 + count, 10);
	CHECK_CONTAINS(capture_end(), "%  runq     behind backup-977 (");
	CHECK_CONTAINS(capture.out, "%  lost ");
	CHECK(!strstr(capture.out, "running"));
}

static uint64_t sum_of(const char *line, const char *key)
{
	uint64_t sum = 0;

	while ((line = strstr(line, key)))
		sum += strtoull(line += strlen(key), NULL, 10);
	return sum;
}

static void test_parts_add_up(void)
{
	uint64_t ms = 1, blocked_ms = 0, begins[8], blocked[2000];
	size_t depth = 0, count = 0, seen = 0;
	char *rest;

	start(false, (struct style){ FORMAT_JSON });
	while (count < ARRAY_SIZE(blocked)) {
		uint64_t choice = random_below(6), from_ms = ms + random_below(3);

		ms = from_ms + 1 + random_below(20);
		if (choice == 0 && depth < ARRAY_SIZE(begins)) {
			begins[depth++] = blocked_ms;
			mark(BEGIN, ms, 10);
		} else if (choice == 1 && depth) {
			blocked[count++] = blocked_ms - begins[--depth];
			mark(END, ms, 10);
		} else if (choice == 2) {
			lock(from_ms, ms, 10, random_below(2) ? 42 : TIMER);
			blocked_ms += ms - from_ms;
		} else if (choice == 3) {
			queue_up(from_ms, ms, 10);
		} else {
			sample(ms, 10, random_below(2) ? STACK(OWN("a")) : STACK(OWN("bb")));
		}
	}
	capture_end();
	for (rest = capture.out; rest; seen++) {
		const char *line = strsep(&rest, "\n");

		CHECK_INT(sum_of(line, "\"ns\":"), sum_of(line, "\"duration_ns\":"));
		CHECK_INT(sum_of(line, "\"blocked\",\"ns\":"), blocked[seen] * MS);
	}
	CHECK_INT(seen, count);
}

int main(void)
{
	for (int i = BLOCKED; i <= RUNQ; i++)
		events[i].fields = wait_fields(events[i].kind, &events[i].nr_fields);
	test_parts_of_nested_spans();
	test_chains();
	test_a_wait_that_is_tried_again();
	test_many_callees_are_one_line();
	test_five_lines_and_the_rest();
	test_short_waits_come_from_counters();
	test_a_loss_is_a_part();
	test_a_span_too_long_to_remember();
	test_parts_add_up();
	return 0;
}
