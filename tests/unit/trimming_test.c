// SPDX-License-Identifier: MIT
/* The cuts that a selection leaves in a recording, on made-up records. */
#include "printed.h"

static const struct stream_field id = { "id" };
static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "s:hit", &id, 1 },
	{ 1, STREAM_BLOCKED, PART_CPU | PART_DURATION, "blocked-time" },
	{ 2, STREAM_BLOCKED, PART_CPU | PART_DURATION | PART_FOR_WHY, "blocked-time" },
};
static const struct stream_info info = { events, 3, NULL, 0, &alpha, 1 };

static size_t nr_cuts, nr_value_cuts;

static int count_cut(struct record_sink *sink UNUSED, const struct record *record,
		     struct error *err UNUSED)
{
	if (record->kind == RECORD_CUT)
		++*(record->shared_value ? &nr_value_cuts : &nr_cuts);
	return SINK_OPEN;
}

/* Keeps CPU 1. */
static void start(void)
{
	static uint32_t cpu = 1;
	static const struct selection selection = { .cpus = { &cpu, 1 } };
	static struct record_sink counter;
	struct chain chain;
	struct error err;

	counter = *nowhere();
	counter.write = count_cut;
	nr_cuts = nr_value_cuts = 0;
	chain_start(&chain, &info);
	CHECK(!selection_append(&chain, &selection, true, &err));
	capture.sink = chain_end(&chain, &counter);
}

static void fire(size_t event, uint32_t tid, bool is_kept, int64_t value)
{
	struct record record = hit(&events[event], 1, tid, ARGS(INT(value)));

	record.cpu = is_kept;
	feed(record);
}

static void check_cuts(size_t of_threads, size_t of_values)
{
	CHECK(!capture.sink->close(capture.sink, &(struct error){ 0 }));
	CHECK_THAT(nr_cuts == of_threads && nr_value_cuts == of_values, "%zu and %zu", nr_cuts,
		   nr_value_cuts);
}

/* Or its time would pass for running. */
static void test_a_wait_is_missed_only_by_why(void)
{
	for (size_t wait = 1; wait <= 2; wait++) {
		start();
		fire(0, 10, true, 1);
		fire(wait, 10, false, 0);
		fire(0, 10, true, 1);
		check_cuts(wait == 2, 0);
	}
}

static void test_a_value_is_cut_once_for_each_time_that_it_is_kept(void)
{
	start();
	for (int i = 0; i < 3; i++) {
		fire(0, 10, true, 1);
		fire(0, 11, false, 1);
		fire(0, 11, false, 1);
		fire(0, 11, false, 2);
	}
	check_cuts(0, 3);
}

static void test_one_cut_stands_for_too_many_values(void)
{
	start();
	for (int i = 0; i < 300000; i++)
		fire(0, 10, true, i);
	fire(0, 11, false, 1);
	fire(0, 11, false, 2);
	check_cuts(1, 0);
}

int main(void)
{
	test_a_wait_is_missed_only_by_why();
	test_a_value_is_cut_once_for_each_time_that_it_is_kept();
	test_one_cut_stands_for_too_many_values();
	return 0;
}
