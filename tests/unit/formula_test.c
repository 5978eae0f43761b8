// SPDX-License-Identifier: MIT
/* The formulas of --metric: their grammar, and their values in btstat's rows. */
#include "injected.h"
#include "parse/spec/formula_parse.h"
#include "stat/prometheus.h"

static double value_of(const char *text)
{
	struct formulas formulas AUTO(formulas_free) = { 0 };
	struct error err;

	CHECK_THAT(!formula_parse(&formulas, text, &err), "%s", err.text);
	return formula_value(formulas.items, (const double[]){ 6, 0, NAN }, 2);
}

static void arithmetic_is_as_in_school(void)
{
	CHECK(value_of("x=2+3*4") == 14);
	CHECK(value_of("x = (2 + 3) * 4") == 20);
	CHECK(value_of("x=10-3-2") == 5);
	CHECK(value_of("x=24/4/2") == 3);
	CHECK(value_of("x=1/2") == 0.5);
	CHECK(value_of("x=2*-3 - -1e1 + +.5") == 4.5);
	CHECK(value_of("x={a}*{ a }/seconds+{b}") == 18);
	CHECK(!signbit(value_of("x=-{a}*{b}")));
}

static void no_value_spreads(void)
{
	CHECK(isnan(value_of("x={a}/{b}")));
	CHECK(isnan(value_of("x=1/({a}/{b})")));
	CHECK(isnan(value_of("x={a}+{b}*{c}")));
	CHECK(isnan(value_of("x=1/(1e300*1e300)")));
}

static void refuses(const char *text, const char *message, int place)
{
	struct formulas formulas AUTO(formulas_free) = { 0 };
	char *caret AUTO_FREE = xasprintf("\n  %*s^", place, "");
	struct error err;

	CHECK(formula_parse(&formulas, text, &err) && err.status == STATUS_USAGE);
	CHECK_CONTAINS(err.text, message);
	if (place >= 0)
		CHECK_CONTAINS(err.text, caret);
}

static void mistakes_are_pointed_at(void)
{
	refuses("{cpu/event=1/}/2", "expected a name and =", 0);
	refuses("=1", "expected a name and =", 0);
	refuses("x=", "expected a number", 2);
	refuses("x=1**2", "expected a number", 4);
	refuses("x=1/cycles", "put an event in braces", 4);
	refuses("x=1/{a", "{ is not closed", 4);
	refuses("x={a/{b}", "{ is not closed", 2);
	refuses("x={ }", "expected an event", 2);
	refuses("x=2*(1+2", "( is not closed", 4);
	refuses("x=(1 2)", "expected + - * / or )", 5);
	refuses("x=1)", "closes nothing", 3);
	refuses("x={a}{b}", "expected + - * or /", 5);
	refuses("x=0x10", "a decimal number", 2);
	refuses("x=1e999", "too large", 2);
}

/* Each level keeps two operands waiting. */
static char *nested(int depth)
{
	struct buf text = { 0 };

	buf_str(&text, "x=");
	for (int i = 0; i < depth; i++)
		buf_str(&text, "1+1*(");
	buf_str(&text, "1+1*1");
	buf_fill(&text, ')', depth);
	return buf_string(&text);
}

static void limits_hold(void)
{
	char *deepest AUTO_FREE = nested(MAX_FORMULA_DEPTH);
	char *too_deep AUTO_FREE = nested(MAX_FORMULA_DEPTH + 1);
	char *too_long AUTO_FREE = xasprintf("x=%0*d", MAX_FORMULA_LENGTH, 1);
	char *long_name AUTO_FREE = xasprintf("%0*d=1", MAX_FORMULA_NAME + 1, 1);

	CHECK(value_of(deepest) == MAX_FORMULA_DEPTH + 2);
	refuses(too_deep, "nests at most 32", -1);
	refuses(too_long, "at most 4096 bytes", -1);
	refuses(long_name, "at most 64 bytes", 0);
}

/* Faults for each cycle. */
static const struct stat_event events[] = { FAULTS, CYCLES };
static struct own_metric share = {
	.terms = (struct id_list[]){ { (uint32_t[]){ 0 }, 1 }, { (uint32_t[]){ 1 }, 1 } },
};

static void a_count_that_is_not_counted_gives_no_value(void)
{
	BENCH(bench, events, BY_TARGET, .own = &share, .nr_own = 1);

	INJECT(&bench, TARGET, EXACT(3), { 0, 1000, 0 });
	CHECK(!strstr(csv(&bench), "share"));
	CHECK_CONTAINS(print_as(&bench, SYNTAX_JSON, LAYOUT_WIDE), "\"share\" : null");

	bench_clear(&bench);
	INJECT(&bench, TARGET, EXACT(3), { 10000, 1000, 500 });
	CHECK_CONTAINS(csv(&bench), "\n,,,,,0.000150,share\n");
	tally_withhold(&bench.tally, 0);
	CHECK(!strstr(csv(&bench), "share"));
}

static void prometheus_has_the_latest_interval(void)
{
	BENCH(bench, events, BY_THREAD, .own = &share, .nr_own = 1);
	const struct exposition file = { 0 };
	struct exporter *exporter = exporter_new(&bench.shape, &file);
	struct buf text AUTO(buf_free) = { 0 };

	for (uint32_t tid = 1; tid <= MAX_EXPORTED_ROWS; tid++)
		INJECT(&bench, thread("early", 1, tid), EXACT(1), EXACT(1));
	exporter_add(exporter, &bench.tally);
	bench_clear(&bench);
	INJECT(&bench, thread("early", 1, 1), EXACT(1), EXACT(4));
	INJECT(&bench, thread("late", 1, 1001), EXACT(1), EXACT(1));
	INJECT(&bench, thread("late", 1, 1002), EXACT(2), EXACT(5));
	exporter_add(exporter, &bench.tally);
	exporter_text(exporter, &text);
	CHECK_STR(strstr(buf_string(&text), "btstat_metric{"),
		  "btstat_metric{metric=\"share\",comm=\"early\",pid=\"1\",tid=\"1\"} 0.25\n"
		  "btstat_metric{metric=\"share\",comm=\"[other]\"} 0.5\n");
	exporter_free(exporter);
}

int main(void)
{
	struct formulas formulas AUTO(formulas_free) = { 0 };

	arithmetic_is_as_in_school();
	no_value_spreads();
	mistakes_are_pointed_at();
	limits_hold();
	CHECK(!formula_parse(&formulas, "share={faults}/{cycles}", &(struct error){ 0 }));
	share.formula = formulas.items;
	a_count_that_is_not_counted_gives_no_value();
	prometheus_has_the_latest_interval();
	return 0;
}
