// SPDX-License-Identifier: MIT
/* The layouts of btstat, to the byte. */
#include "injected.h"
#include "stat/prometheus.h"

static const struct stat_event core_events[] = {
	TASK_CLOCK,
	FAULTS,
	CYCLES,
	HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
	INSTRUCTIONS,
	HARDWARE("branches", BRANCH_INSTRUCTIONS),
	HARDWARE("branch-misses", BRANCH_MISSES),
};

static void inject_core_events(struct bench *bench, struct count_owner owner)
{
	INJECT(bench, owner, EXACT(500 * MS), EXACT(162), EXACT(1500 * MS), EXACT(300 * MS),
	       EXACT(3000 * MS), EXACT(400000), { 2500, 1000, 500 });
}

/* Without the blanks that pad the ends of lines. */
static const char *trimmed(struct bench *bench)
{
	char *to = bench->text;

	for (const char *from = to; *from; from++) {
		while (*from == '\n' && to > bench->text && to[-1] == ' ')
			to--;
		*to++ = *from;
	}
	while (to > bench->text && to[-1] == ' ')
		to--;
	*to = '\0';
	return bench->text;
}

static void plain_totals(void)
{
	BENCH(bench, core_events, BY_TARGET);

	inject_core_events(&bench, TARGET);
	print_sheet(&bench, (struct sheet){ SHEET_RUN, .has_usage = true, .user_ns = 1946000 });
	CHECK_STR(
		trimmed(&bench),
		"\n"
		" Performance counter stats for 'app':\n"
		"\n"
		"            500.00 msec task-clock                       #    0.500 CPUs utilized\n"
		"               162      faults                           #  324.000 /sec\n"
		"        1500000000      cycles                           #    3.000 GHz\n"
		"         300000000      stalled-cycles-backend           #   20.00% backend cycles idle\n"
		"        3000000000      instructions                     #    2.00  insn per cycle\n"
		"                                                         #    0.10  stalled cycles per insn\n"
		"            400000      branches                         #  800.000 K/sec\n"
		"              5000      branch-misses                    #    1.25% of all branches             (50.00%)\n"
		"\n"
		"       1.000000000 seconds time elapsed\n"
		"\n"
		"       0.001946000 seconds user\n"
		"       0.000000000 seconds sys\n"
		"\n");
}

static void plain_interval_by_thread(void)
{
	const struct stat_event events[] = { FAULTS };
	BENCH(bench, events, BY_THREAD);

	INJECT(&bench, thread("churn", 7322, 7322), EXACT(1002));
	INJECT(&bench, thread("\033[2J\xc3\xa9\xff", 7322, 1234567), EXACT(1));
	print_sheet(&bench, (struct sheet){ SHEET_INTERVAL, .time_ns = 302119048 });
	CHECK_STR(
		trimmed(&bench),
		"#           time             comm-pid                 counts unit events\n"
		"     0.302119048            churn-7322                  1002      faults\n"
		"     0.302119048     \\x1b[2J\xc3\xa9\\xff-1234567                  1      faults");
}

static void table_of_runs(void)
{
	const double seconds[] = { 0.023002, 0.023879, 0.022013, 0.022666 };
	struct bench bench AUTO(bench_free) = { .style.has_table = true };

	bench_init(&bench, NULL, 0, NULL);
	bench.tally.runs = 4;
	CHECK_STR(print_sheet(&bench, (struct sheet){ SHEET_MEANS, .seconds = seconds }),
		  "\n"
		  " Performance counter stats for 'app' (4 runs):\n"
		  "\n"
		  "          # Table of individual measurements:\n"
		  "          0.023002 (+0.000112) #\n"
		  "          0.023879 (+0.000989) #\n"
		  "          0.022013 (-0.000877) #\n"
		  "          0.022666 (-0.000224) #\n"
		  "\n"
		  "          # Final result:\n"
		  "          0.022890 +- 0.000388 seconds time elapsed  ( +-  1.70% )\n");
	CHECK_CONTAINS(print_sheet(&bench, (struct sheet){ SHEET_MEANS,
							   .seconds = (double[]){ 2, 2, 2, 2 } }),
		       "       2.000000000 +- 0.000000000 seconds time elapsed\n");
}

static void further_ratios_take_further_lines(void)
{
	BENCH(bench, core_events, BY_THREAD);

	inject_core_events(&bench, thread("=a,\"b", 5, 6));
	CHECK_CONTAINS(
		csv(&bench),
		"\"'=a,\"\"b-6\",3000000000,,instructions,1000000000,100.00,2.00,insn per cycle\n"
		"\"'=a,\"\"b-6\",,,,,,0.10,stalled cycles per insn\n");
	CHECK_CONTAINS(
		print_as(&bench, SYNTAX_JSON, LAYOUT_LONG),
		"{\"thread\" : \"=a,\\\"b-6\", \"counter-value\" : \"3000000000.000000\", \"unit\" : \"\", "
		"\"event\" : \"instructions\", \"event-runtime\" : 1000000000, \"pcnt-running\" : 100.00, "
		"\"metric-value\" : \"2.000000\", \"metric-unit\" : \"insn per cycle\"}\n"
		"{\"thread\" : \"=a,\\\"b-6\", \"metric-value\" : \"0.100000\", "
		"\"metric-unit\" : \"stalled cycles per insn\"}\n");
}

static void metrics_alone(void)
{
	BENCH(bench, core_events, BY_TARGET);

	CHECK_STR(print_as(&bench, SYNTAX_JSON, LAYOUT_METRICS), "{\"metric-value\" : \"none\"}");
	inject_core_events(&bench, TARGET);
	CHECK_STR(print_as(&bench, SYNTAX_CSV, LAYOUT_METRICS),
		  "GHz,backend cycles idle,insn per cycle,stalled cycles per insn,"
		  "branch-misses of all branches,\n3.000,20.00,2.00,0.10,1.25,");
	CHECK_CONTAINS(print_as(&bench, SYNTAX_JSON, LAYOUT_METRICS),
		       "{\"GHz\" : \"3.000\", \"backend cycles idle\" : \"20.00\", ");
	CHECK_CONTAINS(print_as(&bench, SYNTAX_PLAIN, LAYOUT_METRICS),
		       "\n               3.000               20.00%                 2.00 ");
}

static void wide_marks_estimates(void)
{
	const struct stat_event events[] = { CYCLES, INSTRUCTIONS };
	BENCH(bench, events, BY_COMM);

	INJECT(&bench, thread("a", 1, 1), { 4000, 10, 5 }, EXACT(4000));
	INJECT(&bench, thread("b", 1, 2), { 0, 10, 0 }, EXACT(7));
	CHECK_CONTAINS(print_as(&bench, SYNTAX_PLAIN, LAYOUT_WIDE),
		       "            comm   cycles  instructions  insn per cycle\n"
		       "               a    ~8000          4000            0.50\n"
		       "               b        -             7               -\n");
}

static size_t count_lines_with(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void prometheus_caps_its_series_and_loses_no_count(void)
{
	const struct stat_event events[] = { FAULTS };
	struct buf text AUTO(buf_free) = { 0 };
	BENCH(bench, events, BY_THREAD);
	static const struct exposition no_labels;
	struct exporter *exporter = exporter_new(&bench.shape, &no_labels);

	for (uint32_t tid = 1; tid <= MAX_EXPORTED_ROWS + 3; tid++)
		INJECT(&bench, thread("t", 1, tid), { tid });
	exporter_add(exporter, &bench.tally);
	exporter_add(exporter, &bench.tally);
	exporter_text(exporter, &text);
	CHECK_INT(count_lines_with(buf_string(&text), "{event="), MAX_EXPORTED_ROWS + 1);
	CHECK_CONTAINS(text.data, "_total{event=\"faults\",comm=\"t\",pid=\"1\",tid=\"4\"} 8\n");
	CHECK_CONTAINS(text.data, "btstat_events_total{event=\"faults\",comm=\"[other]\"} 12\n");

	/* Rows that have long been still make room. */
	bench_clear(&bench);
	bench.tally.length_ns = 600 * NSEC_PER_SEC;
	INJECT(&bench, thread("t", 1, 9999), { 5 });
	exporter_add(exporter, &bench.tally);
	text.len = 0;
	exporter_text(exporter, &text);
	CHECK_INT(count_lines_with(buf_string(&text), "{event="), 1);
	CHECK_CONTAINS(text.data, "tid=\"9999\"} 5\n");
	exporter_free(exporter);
}

static void an_idle_tick_has_one_row_for_all(void)
{
	const struct stat_event events[] = {
		FAULTS,
		COUNTER("duration_time", 0, 0, .kind = EVENT_DURATION_TIME),
	};
	const struct sheet tick = { SHEET_INTERVAL, .time_ns = NSEC_PER_SEC };
	BENCH(bench, events, BY_THREAD);

	bench.style = (struct report_style){ SYNTAX_CSV, .separator = ",", .has_intervals = true };
	INJECT(&bench, TARGET, { 0 }, { 7 });
	CHECK_STR(print_sheet(&bench, tick), "1.000000000,[all],0,,faults,0,100.00,,\n"
					     "1.000000000,[all],7,,duration_time,0,100.00,,");
	bench.style.layout = LAYOUT_WIDE;
	CHECK_STR(print_sheet(&bench, tick),
		  "time,comm,pid,tid,faults,duration_time\n1.000000000,[all],,,0,7");
	tally_withhold(&bench.tally, 0);
	CHECK_CONTAINS(print_sheet(&bench, tick), "[all],,,,7");

	bench_clear(&bench);
	INJECT(&bench, thread("a", 1, 1), { 3 });
	CHECK(!strstr(print_sheet(&bench, tick), "[all]"));
}

static void a_number_that_holds_the_separator_is_quoted(void)
{
	const struct stat_event events[] = { FAULTS };
	const struct sheet tick = { SHEET_INTERVAL, .time_ns = NSEC_PER_SEC };
	BENCH(bench, events, BY_TARGET);

	INJECT(&bench, TARGET, { 72, 5, 5 });
	bench.style = (struct report_style){ SYNTAX_CSV, .separator = "." };
	CHECK_STR(print_sheet(&bench, tick), "\"1.000000000\".72..faults.5.\"100.00\"..");
	bench.style.separator = "7";
	CHECK_STR(print_sheet(&bench, tick), "1.0000000007\"72\"77faults757100.0077");
}

int main(void)
{
	an_idle_tick_has_one_row_for_all();
	a_number_that_holds_the_separator_is_quoted();
	plain_totals();
	plain_interval_by_thread();
	table_of_runs();
	further_ratios_take_further_lines();
	metrics_alone();
	wide_marks_estimates();
	prometheus_caps_its_series_and_loses_no_count();
	return 0;
}
