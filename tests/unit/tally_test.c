// SPDX-License-Identifier: MIT
/* From readings to numbers: scaling, ratios, groupings and means. */
#include "injected.h"

static void a_ratio_comes_from_its_own_thread_and_interval(void)
{
	const struct stat_event events[] = { CYCLES, INSTRUCTIONS };
	BENCH(bench, events, BY_THREAD);

	INJECT(&bench, thread("a", 1, 1), EXACT(8000000), EXACT(1000000));
	CHECK_CONTAINS(csv(&bench), ",0.12,insn per cycle");
	bench_clear(&bench);
	INJECT(&bench, thread("a", 1, 1), EXACT(1749936), EXACT(1484582));
	INJECT(&bench, thread("b", 1, 2), EXACT(1000), EXACT(2000));
	CHECK_STR(csv(&bench), "a-1,1749936,,cycles,1000000000,100.00,,\n"
			       "b-2,1000,,cycles,1000000000,100.00,,\n"
			       "a-1,1484582,,instructions,1000000000,100.00,0.85,insn per cycle\n"
			       "b-2,2000,,instructions,1000000000,100.00,2.00,insn per cycle");
}

static void multiplexed_counts_are_scaled_each_by_its_own_share(void)
{
	const struct stat_event events[] = { CYCLES, INSTRUCTIONS };
	BENCH(bench, events, BY_TARGET);
	BENCH(raw, events, .no_scale = true);

	INJECT(&bench, TARGET, { 437484, 4000, 1000 }, { 742291, 4000, 2000 });
	CHECK_STR(csv(&bench), "1749936,,cycles,1000,25.00,,\n"
			       "1484582,,instructions,2000,50.00,0.85,insn per cycle");
	INJECT(&raw, TARGET, { 437484, 4000, 1000 }, { 742291, 4000, 2000 });
	CHECK_CONTAINS(csv(&raw), "437484,,cycles,1000,25.00,,\n");

	/* A busy CPU with a small share and an idle one with a large share. */
	bench_clear(&bench);
	INJECT(&bench, ON_CPU(0), { 100, 1000, 100 }, { 1, 1000000, 999999 });
	INJECT(&bench, ON_CPU(1), { 0, 1000, 900 });
	CHECK_CONTAINS(csv(&bench), "1000,,cycles,1000,50.00,,\n1,,instructions,999999,99.99,");
}

static void threads_that_missed_the_pmu_are_estimated_from_their_pool(void)
{
	const struct stat_event events[] = { CYCLES };
	BENCH(bench, events, BY_COMM);

	INJECT(&bench, thread("w1", 1, 3), { 500, 1000, 1000 });
	INJECT(&bench, thread("w22", 1, 2), { 0, 1000, 0 });
	CHECK_STR(csv(&bench), "w,1000,,cycles,1000,50.00,,");
}

static void not_counted_idle_and_unsupported_differ(void)
{
	struct stat_event events[] = { CYCLES, INSTRUCTIONS, FAULTS, TASK_CLOCK };

	events[2].unsupported = "no";
	BENCH(bench, events, BY_TARGET);

	INJECT(&bench, TARGET, { 0, 1000, 0 }, EXACT(5));
	CHECK_STR(csv(&bench), "<not counted>,,cycles,0,0.00,,\n"
			       "5,,instructions,1000000000,100.00,,\n"
			       "<not supported>,,faults,0,100.00,,\n"
			       "0.00,msec,task-clock,0,100.00,0.000,CPUs utilized");
	CHECK(bench.report.saw_not_counted);
	CHECK_STR(
		print_as(&bench, SYNTAX_JSON, LAYOUT_WIDE),
		"{\"counts\" : {\"cycles\" : null, \"instructions\" : 5, \"faults\" : null, "
		"\"task-clock\" : 0.000000}, \"metrics\" : {\"GHz\" : null, "
		"\"insn per cycle\" : null, \"faults/sec\" : null, \"CPUs utilized\" : 0.000000}, "
		"\"pcnt-running\" : {\"cycles\" : 0.00}}");
}

static void implausible_values_are_flagged(void)
{
	const struct stat_event events[] = { TASK_CLOCK, CYCLES, INSTRUCTIONS };
	const struct stat_event user[] = { TASK_CLOCK, HARDWARE("cycles:u", CPU_CYCLES,
								.attr.exclude_kernel = 1) };
	BENCH(bench, events, BY_TARGET);
	BENCH(in_kernel, user, BY_TARGET);

	INJECT(&bench, TARGET, EXACT(900 * MS), EXACT(0), EXACT(0));
	CHECK_CONTAINS(print_as(&bench, SYNTAX_PLAIN, LAYOUT_LONG), "0.000 GHz (implausible)");
	CHECK_STR(bench.report.implausible->heading, "GHz");
	INJECT(&bench, TARGET, EXACT(0), EXACT(900 * MS), EXACT(90000 * MS));
	CHECK_CONTAINS(csv(&bench), "100.00,insn per cycle");
	CHECK_STR(bench.report.implausible->heading, "insn per cycle");

	bench_clear(&bench);
	INJECT(&bench, TARGET, EXACT(1000), EXACT(0), EXACT(0));
	CHECK(csv(&bench) && !bench.report.implausible);
	INJECT(&in_kernel, TARGET, EXACT(900 * MS), EXACT(0));
	CHECK(csv(&in_kernel) && !in_kernel.report.implausible);
}

static void ratios_pair_events_that_count_the_same_code(void)
{
	const uint64_t atom = UINT64_C(10) << 32, core = UINT64_C(4) << 32;
	const struct stat_event events[] = {
		HARDWARE("cycles:k", CPU_CYCLES, .attr.exclude_user = 1),
		HARDWARE("instructions:u", INSTRUCTIONS, .attr.exclude_kernel = 1),
		COUNTER("atom-cycles", PERF_TYPE_HARDWARE, atom | PERF_COUNT_HW_CPU_CYCLES),
		COUNTER("core-cycles", PERF_TYPE_HARDWARE, core | PERF_COUNT_HW_CPU_CYCLES),
		COUNTER("atom-insn", PERF_TYPE_HARDWARE, atom | PERF_COUNT_HW_INSTRUCTIONS),
		COUNTER("core-insn", PERF_TYPE_HARDWARE, core | PERF_COUNT_HW_INSTRUCTIONS),
		CYCLES,
		CYCLES,
		HARDWARE("grouped", INSTRUCTIONS, .in_group = true),
	};
	BENCH(bench, events, BY_TARGET);

	INJECT(&bench, TARGET, EXACT(1), EXACT(1), EXACT(10), EXACT(20), EXACT(5), EXACT(60),
	       EXACT(1), EXACT(100), EXACT(25));
	CHECK_STR(
		print_as(&bench, SYNTAX_CSV, LAYOUT_METRICS),
		"insn per cycle,core-insn insn per cycle,grouped insn per cycle,\n0.50,3.00,0.25,");
	CHECK_CONTAINS(print_as(&bench, SYNTAX_CSV, LAYOUT_WIDE), ",cycles,cycles#2,grouped,");
}

static void name_server(uint32_t pid UNUSED, char comm[COMM_SIZE])
{
	snprintf(comm, COMM_SIZE, "server");
}

static void a_reused_id_gets_a_new_row(void)
{
	const struct stat_event events[] = { FAULTS };
	struct count_owner first = thread("old", 7, 7), second = thread("new", 7, 7);
	BENCH(threads, events, BY_THREAD);
	BENCH(processes, events, BY_PROCESS, .name_process = name_server);

	first.exited = true;
	second.serial = 99;
	INJECT(&threads, first, { 2 });
	INJECT(&threads, second, { 1 });
	CHECK_STR(csv(&threads), "old-7,2,,faults,0,100.00,,\nnew-7,1,,faults,0,100.00,,");

	INJECT(&processes, thread("worker", 7, 8), { 30 });
	CHECK_STR(csv(&processes), "server-7,30,,faults,0,100.00,,");
	INJECT(&processes, first, { 2 });
	INJECT(&processes, second, { 1 });
	CHECK_STR(csv(&processes), "old-7,32,,faults,0,100.00,,\nnew-7,1,,faults,0,100.00,,");
}

static void other_is_last_and_overflow_is_never_in_it(void)
{
	const struct stat_event events[] = { FAULTS };
	BENCH(bench, events, BY_THREAD);

	bench.style.top = 1;
	INJECT(&bench, (struct count_owner){ OWNER_OVERFLOW }, { 1 });
	for (uint32_t tid = 1; tid <= 4; tid++)
		INJECT(&bench, thread("t", 1, tid), { 10 * tid });
	CHECK_STR(print_as(&bench, SYNTAX_CSV, LAYOUT_WIDE),
		  "comm,pid,tid,faults\nt,1,4,40\n[overflow],,,1\n[other],,,60");
}

static void means_take_an_absent_name_for_zero_and_skip_uncounted_runs(void)
{
	const struct stat_event events[] = { FAULTS, CYCLES };
	BENCH(bench, events, BY_COMM);
	struct tally runs AUTO(tally_free);

	tally_init(&runs, &bench.shape);
	for (uint64_t run = 1; run <= 3; run++) {
		bench_clear(&bench);
		INJECT(&bench, thread("main", 1, 1), { 1000 * run },
		       { run < 3 ? 60 : 0, 9, run < 3 ? 9 : 0 });
		if (run == 2)
			INJECT(&bench, thread("once", 1, 2), { 30 });
		tally_add_run(&runs, &bench.tally);
	}
	bench.style = (struct report_style){ SYNTAX_CSV, .separator = ",", .has_noise = true };
	CHECK_STR(print_sheet(&bench, (struct sheet){ SHEET_MEANS, &runs }),
		  "main,2000,,faults,28.87%,0,100.00,,\n"
		  "once,10,,faults,100.00%,0,100.00,,\n"
		  "main,60,,cycles,0.00%,6,66.67,,\n"
		  "once,0,,cycles,0.00%,0,100.00,,");
}

static void means_are_rounded_and_keep_their_decimals_in_json(void)
{
	const struct stat_event events[] = { FAULTS, CYCLES, INSTRUCTIONS };
	BENCH(bench, events, BY_TARGET);
	struct tally runs AUTO(tally_free);
	struct sheet means = { SHEET_MEANS, &runs };

	tally_init(&runs, &bench.shape);
	for (uint64_t run = 0; run < 10; run++) {
		bench_clear(&bench);
		INJECT(&bench, TARGET, { run < 9 }, { run < 5 }, { run < 4 });
		tally_add_run(&runs, &bench.tally);
	}
	bench.style = (struct report_style){ SYNTAX_CSV, LAYOUT_WIDE, .separator = "," };
	CHECK_CONTAINS(print_sheet(&bench, means), "\n1,1,0,");
	bench.style = (struct report_style){ .syntax = SYNTAX_JSON };
	CHECK_CONTAINS(print_sheet(&bench, means), "\"counter-value\" : \"0.900000\"");
}

static void a_first_thread_keeps_the_digits_of_its_program(void)
{
	const struct stat_event events[] = { FAULTS };
	BENCH(bench, events, BY_COMM);
	struct tally total AUTO(tally_free);

	INJECT(&bench, thread("cc1", 1, 1), { 40 });
	INJECT(&bench, thread("cc", 2, 2), { 30 });
	INJECT(&bench, thread("job-1", 3, 3), { 10 });
	INJECT(&bench, thread("job-2", 4, 4), { 10 });
	INJECT(&bench, thread("gc1", 4, 5), { 1 });
	INJECT(&bench, thread("gc2", 4, 6), { 1 });
	tally_init(&total, &bench.shape);
	tally_merge(&total, &bench.tally);
	bench.style = (struct report_style){ SYNTAX_CSV, LAYOUT_WIDE, .separator = "," };
	CHECK_STR(print_sheet(&bench, (struct sheet){ SHEET_RUN, &total }),
		  "comm,faults\ncc1,40\ncc,30\njob-,20\ngc,2");
}

static void a_share_of_the_time_leaves_out_pauses(void)
{
	const struct stat_event events[] = { TASK_CLOCK };
	BENCH(bench, events, BY_TARGET);
	struct tally total AUTO(tally_free);

	tally_init(&total, &bench.shape);
	bench.tally.paused_ns = NSEC_PER_SEC;
	CHECK_STR(csv(&bench), "0.00,msec,task-clock,0,100.00,,");
	tally_merge(&total, &bench.tally);
	bench.tally.paused_ns = 800 * MS;
	INJECT(&bench, TARGET, { 100 * MS });
	tally_merge(&total, &bench.tally);
	CHECK_CONTAINS(print_sheet(&bench, (struct sheet){ SHEET_RUN, &total }),
		       ",0.500,CPUs utilized");
}

int main(void)
{
	means_are_rounded_and_keep_their_decimals_in_json();
	a_first_thread_keeps_the_digits_of_its_program();
	a_share_of_the_time_leaves_out_pauses();
	a_ratio_comes_from_its_own_thread_and_interval();
	multiplexed_counts_are_scaled_each_by_its_own_share();
	threads_that_missed_the_pmu_are_estimated_from_their_pool();
	not_counted_idle_and_unsupported_differ();
	implausible_values_are_flagged();
	ratios_pair_events_that_count_the_same_code();
	a_reused_id_gets_a_new_row();
	other_is_last_and_overflow_is_never_in_it();
	means_take_an_absent_name_for_zero_and_skip_uncounted_runs();
	return 0;
}
