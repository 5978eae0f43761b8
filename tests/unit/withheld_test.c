// SPDX-License-Identifier: MIT
/* A count that is known to be short never comes out as a number, however it is printed. */
#include "injected.h"
#include "stat/prometheus.h"
#include "stat/shortfalls.h"

static const struct stat_event events[] = { TASK_CLOCK, FAULTS };

enum {
	CLOCK_EVENT,
	FAULTS_EVENT,
};

static void no_format_has_the_count_or_its_rate(enum grouping grouping)
{
	BENCH(bench, events, grouping);

	INJECT(&bench, thread("t", 1, 1), EXACT(500 * MS), EXACT(777));
	tally_withhold(&bench.tally, FAULTS_EVENT);
	for (enum syntax syntax = SYNTAX_PLAIN; syntax <= SYNTAX_JSON; syntax++) {
		for (enum layout layout = LAYOUT_LONG; layout <= LAYOUT_WIDE; layout++) {
			const char *text = print_as(&bench, syntax, layout);

			CHECK_CONTAINS(text, "500");
			CHECK_THAT(!strstr(text, "777") && !strstr(text, "554"), "%s", text);
			CHECK(!bench.report.saw_not_counted);
		}
	}
	CHECK_CONTAINS(csv(&bench), "<not counted>,,faults,");
}

static void a_withheld_clock_takes_the_rates_along(void)
{
	BENCH(bench, events, BY_TARGET);

	INJECT(&bench, TARGET, EXACT(500 * MS), EXACT(777));
	tally_withhold(&bench.tally, CLOCK_EVENT);
	CHECK_STR(csv(&bench), "<not counted>,msec,task-clock,1000000000,100.00,,\n"
			       "777,,faults,1000000000,100.00,,");
}

static void one_short_part_spoils_totals_means_and_changes(void)
{
	BENCH(bench, events, BY_TARGET);
	struct tally total AUTO(tally_free), runs AUTO(tally_free), sound AUTO(tally_free);

	tally_init(&total, &bench.shape);
	tally_init(&runs, &bench.shape);
	tally_init(&sound, &bench.shape);
	for (int part = 0; part < 3; part++) {
		bench_clear(&bench);
		INJECT(&bench, TARGET, EXACT(500 * MS), EXACT(10 + part));
		tally_add_run(&sound, &bench.tally);
		if (part == 1)
			tally_withhold(&bench.tally, FAULTS_EVENT);
		tally_merge(&total, &bench.tally);
		tally_add_run(&runs, &bench.tally);
	}
	CHECK_INT(cell_at(&total, total.rows[0], FAULTS_EVENT).state, CELL_NOT_COUNTED);
	CHECK_INT(cell_at(&runs, runs.rows[0], FAULTS_EVENT).state, CELL_NOT_COUNTED);
	CHECK_INT(cell_at(&runs, runs.rows[0], CLOCK_EVENT).state, CELL_COUNTED);
	CHECK_INT(change_at(&sound, sound.rows[0], FAULTS_EVENT, &sound).verdict, VERDICT_NOISE);
	CHECK_INT(change_at(&runs, runs.rows[0], FAULTS_EVENT, &sound).verdict, VERDICT_NONE);
	CHECK_INT(change_at(&sound, sound.rows[0], FAULTS_EVENT, &runs).verdict, VERDICT_NONE);
}

static void prometheus_drops_the_series_for_good(void)
{
	struct buf text AUTO(buf_free) = { 0 };
	BENCH(bench, events, BY_TARGET);
	static const struct exposition no_labels;
	struct exporter *exporter = exporter_new(&bench.shape, &no_labels);

	for (int interval = 0; interval < 3; interval++) {
		bench_clear(&bench);
		INJECT(&bench, TARGET, EXACT(500 * MS), EXACT(7));
		if (interval == 1)
			tally_withhold(&bench.tally, FAULTS_EVENT);
		exporter_add(exporter, &bench.tally);
		text.len = 0;
		exporter_text(exporter, &text);
		CHECK_INT(!!strstr(buf_string(&text), "faults"), interval == 0);
	}
	CHECK_CONTAINS(text.data, "{event=\"task-clock\"} 1.500000000\n");
	exporter_free(exporter);
}

static void what_was_counted_stops_at_the_first_cause(void)
{
	const struct count_row row = { TARGET, (struct reading[]){ EXACT(2 * MS), EXACT(7) } };
	const size_t both[] = { CLOCK_EVENT, FAULTS_EVENT };
	struct shortfalls shortfalls AUTO(shortfalls_free);
	struct buf text AUTO(buf_free) = { 0 };
	BENCH(bench, events, BY_TARGET);

	shortfalls_init(&shortfalls, &bench.shape);
	shortfalls_count(&shortfalls, &row, both, 2);
	shortfalls_add(&shortfalls, FAULTS_EVENT, "first");
	shortfalls_count(&shortfalls, &row, both, 2);
	shortfalls_add(&shortfalls, FAULTS_EVENT, "second");
	shortfalls_add(&shortfalls, CLOCK_EVENT, "first");
	CHECK_INT(shortfalls.causes.count, 1);
	shortfalls_list(&shortfalls, shortfalls.causes.entries[0]->key, &text);
	CHECK_STR(buf_string(&text), "4.00 msec task-clock, 7 faults");
}

int main(void)
{
	no_format_has_the_count_or_its_rate(BY_TARGET);
	no_format_has_the_count_or_its_rate(BY_THREAD);
	a_withheld_clock_takes_the_rates_along();
	one_short_part_spoils_totals_means_and_changes();
	prometheus_drops_the_series_for_good();
	what_was_counted_stops_at_the_first_cause();
	return 0;
}
