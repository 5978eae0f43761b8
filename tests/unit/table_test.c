// SPDX-License-Identifier: MIT
/* Tables on made-up records, against sums that are taken the plain way. */
#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "model/summary.h"
#include "printed.h"
#include "random.h"
#include "stages/tables/text_shape.h"

#define NR_KEYS 12
#define NR_INTERVALS 6
#define REAL(number) ((struct value){ .type = VALUE_DOUBLE, .f = (number) })

static const struct stream_field item_fields[] = { { "k", VALUE_ANY }, { "v", VALUE_ANY } };
static const struct event_request with_request = { "t:mark", .use = PART_FOR_WITH };
static const struct stream_event events[] = {
	{ 0, STREAM_PROBE, PROBE_PARTS, "t:item", item_fields, 2 },
	{ 1, STREAM_PROBE, PROBE_PARTS | PART_FOR_WITH, "t:mark", FIELDS({ "path", VALUE_STR }), 1,
	  .request = &with_request },
};
static const struct stream_info items = { events, 1, NULL, 0, &alpha, 1 };
static const struct stream_info marked = { events, 2, NULL, 0, &alpha, 1 };

static void start(const struct stream_info *info, const char *key, enum format format,
		  struct table_options table)
{
	static struct table_key_name name;

	name = (struct table_key_name){ (char *)key };
	table.is_wanted = true;
	table.keys = (struct table_key_names){ &name, !!key, true };
	capture_start(info, (struct chain_options){ .table = table,
						    .grid = { true, 0 },
						    .script.style.format = format });
}

#define START(key, format, ...) start(&items, key, format, (struct table_options){ __VA_ARGS__ })

static int item(uint64_t time_ns, struct value key, struct value value)
{
	return feed(hit(&events[0], time_ns, 10, ARGS(key, value)));
}

static struct value random_value(void)
{
	uint64_t bits = (uint64_t)random() << 43 ^ (uint64_t)random() << 21 ^ random();

	bits >>= random_below(2) ? 0 : random_below(64);
	if (random_below(2))
		return (struct value){ VALUE_UINT, .u = bits };
	return INT(random_below(2) ? (int64_t)bits : (int64_t)-bits);
}

static __int128 whole(struct value value)
{
	return value.type == VALUE_INT ? (__int128)value.i : (__int128)value.u;
}

struct plain_row {
	int key; /* -1 for [other] */
	uint64_t count;
	__int128 sum, min, max;
};

static void plain_merge(struct plain_row *row, struct plain_row more)
{
	row->min = row->count && row->min < more.min ? row->min : more.min;
	row->max = row->count && row->max > more.max ? row->max : more.max;
	row->count += more.count;
	row->sum += more.sum;
}

static int by_sum(const void *left, const void *right)
{
	const struct plain_row *a = left, *b = right;

	return COMPARE(b->sum, a->sum) ?: COMPARE(a->key, b->key);
}

static __int128 take_number(char **line)
{
	const char *cell = strsep(line, ",");
	__int128 number = 0;

	for (const char *digit = cell + (*cell == '-'); *digit; digit++)
		number = number * 10 + (*digit - '0');
	return *cell == '-' ? -number : number;
}

static void expect_row(char **csv, size_t interval, const struct plain_row *row)
{
	char *line = strsep(csv, "\n");
	char *end AUTO_FREE = xasprintf("0.00%zu", interval + 1);
	char *key AUTO_FREE = row->key < 0 ? xstrdup("[other]") : xasprintf("%d", row->key);

	CHECK(line);
	CHECK_STR(strsep(&line, ","), end);
	CHECK_STR(strsep(&line, ","), key);
	CHECK(take_number(&line) == row->count);
	CHECK(take_number(&line) == row->sum);
	CHECK(take_number(&line) == row->min);
	line = strrchr(line, ',') + 1;
	CHECK(take_number(&line) == row->max);
}

struct plain_table {
	struct plain_row rows[NR_KEYS];
	size_t count;
	struct plain_row other;
};

static void plain_add(struct plain_table *table, size_t max_keys, int key, __int128 value)
{
	size_t at = 0;

	while (at < table->count && table->rows[at].key != key)
		at++;
	if (at == table->count && at < max_keys)
		table->rows[table->count++].key = key;
	plain_merge(at < table->count ? &table->rows[at] : &table->other,
		    (struct plain_row){ key, 1, value, value, value });
}

static void expect_table(char **csv, size_t interval, struct plain_table *table, size_t top)
{
	qsort(table->rows, table->count, sizeof(*table->rows), by_sum);
	for (size_t i = 0; i < table->count; i++)
		if (i < top)
			expect_row(csv, interval, &table->rows[i]);
		else
			plain_merge(&table->other, table->rows[i]);
	table->other.key = -1;
	if (table->other.count || !table->count)
		expect_row(csv, interval, &table->other);
}

/* Some of the events come as the kernel would sum them. */
static void feed_some(struct plain_table *table, size_t max_keys, uint64_t time_ns)
{
	struct summary summed AUTO(summary_free) = { 0 };
	int key = random_below(NR_KEYS);
	struct record record = hit(&events[0], time_ns, 10, ARGS(INT(key), INT(0)));
	bool is_summed = random_below(2);

	for (size_t left = 1 + random_below(4); left; left--) {
		struct value value = random_value();

		plain_add(table, max_keys, key, whole(value));
		if (is_summed)
			summary_add(&summed, &value, true);
		else
			item(time_ns, INT(key), value);
	}
	record.summed = &summed;
	if (is_summed)
		feed(record);
}

static void test_random_tables(void)
{
	for (int round = 0; round < 200; round++) {
		struct plain_table tables[NR_INTERVALS] = { 0 };
		size_t top = 1 + random_below(NR_KEYS), max_keys = 1 + random_below(NR_KEYS);
		int real_stderr = dup(STDERR_FILENO);
		char *csv;

		START("k", FORMAT_CSV, .value = "v", .top = top, .max_keys = max_keys,
		      .interval_ms = 1);
		dup2(capture.files[1], STDERR_FILENO);
		for (size_t i = 0; i < NR_INTERVALS; i++) {
			size_t count = i + 1 < NR_INTERVALS && !random_below(4) ? 0 : 40;

			for (size_t nth = 0; nth < count; nth++)
				feed_some(&tables[i], max_keys,
					  i * NSEC_PER_MSEC +
						  nth * (NSEC_PER_MSEC - 1) / (count - 1));
		}
		dup2(real_stderr, STDERR_FILENO);
		close(real_stderr);
		csv = (char *)capture_end();
		CHECK_STR(strsep(&csv, "\n"), "interval,k,count,sum,min,mean,p50,p90,p99,p999,max");
		for (size_t i = 0; i < NR_INTERVALS; i++)
			expect_table(&csv, i, &tables[i], top);
		CHECK(!csv);
	}
}

static int by_real(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

/* Each number comes with its negative, so all that is left is the one that has none. */
static void test_reals(void)
{
	static double values[2001];

	for (int round = 0; round < 20; round++) {
		struct summary parts[2] = { 0 };
		double left = values[2000] = ldexp(random() - 1e9, random_below(2000) - 1074.0);

		for (size_t i = 0; i < 1000; i++) {
			values[i] = ldexp(1 + random(), random_below(2000) - 1040.0);
			values[1000 + i] = -values[i];
		}
		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			summary_add(&parts[random_below(2)], &REAL(values[i]), true);
		summary_merge(&parts[0], &parts[1]);
		CHECK(summary_sum(parts).real == left);
		qsort(values, ARRAY_SIZE(values), sizeof(*values), by_real);
		for (unsigned int permille = 0; permille <= 1000; permille += 25) {
			double exact = values[permille ? (2001 * permille + 999) / 1000 - 1 : 0];

			CHECK(fabs(summary_percentile(parts, permille).real - exact) <=
			      fabs(exact) * 0.004);
		}
		summary_free(&parts[0]);
		summary_free(&parts[1]);
	}
}

static void test_rounding(void)
{
	struct exact_sum sum = { 0 };

	exact_sum_add_whole(&sum, -(INT64_C(1) << 53) - 1);
	CHECK(exact_sum_read(&sum) == -0x1p53);
	exact_sum_add(&sum, -DBL_TRUE_MIN);
	CHECK(exact_sum_read(&sum) == -0x1p53 - 2);
}

static void test_buckets_mirror(void)
{
	static const int64_t values[] = { 0, 4, 7, -4, -7, -8, INT64_MIN };

	START(NULL, FORMAT_JSON, .value = "v", .has_histogram = true);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		item(1, INT(0), INT(values[i]));
	item(1, INT(0), REAL(NAN));
	CHECK_CONTAINS(
		capture_end(),
		"\"buckets\":[{\"from\":-18446744073709551615,\"below\":-9223372036854775807,"
		"\"count\":1},{\"from\":-15,\"below\":-7,\"count\":1},{\"from\":-7,\"below\":-3,"
		"\"count\":2},{\"from\":0,\"below\":1,\"count\":1},{\"from\":4,\"below\":8,"
		"\"count\":2}]}");
	CHECK_CONTAINS(capture.out, "{\"key\":{},\"count\":8,\"sum\":-9223372036854775816,");
	CHECK_CONTAINS(capture.notes, "1 events had no number for v");
}

static const char *odd_keys(enum format format)
{
	const struct value keys[] = {
		STR("=1+1"),
		STR("a\n\033\",b"),
		STR("[other]"),
		STR("?"),
		STR(""),
		INT(-3),
		INT(5),
		{ VALUE_UINT, .u = 5 },
		{ VALUE_STR, VALUE_NULL },
		{ VALUE_INT, VALUE_ABSENT },
		{ VALUE_STR, VALUE_CUT, 1, .bytes = "z" },
	};

	START("k", format, .sort = "key");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		item(1, keys[i], INT(0));
	return capture_end();
}

static void test_keys_stay_text(void)
{
	CHECK_STR(odd_keys(FORMAT_CSV), "k,count\n-3,1\n5,2\n,1\n'=1+1,1\n\\x3f,1\n\\x5bother],1\n"
					"\"a\\n\\x1b\"\",b\",1\nz...,1\n?,2");
	CHECK_CONTAINS(odd_keys(FORMAT_TEXT),
		       "\n  \\x5bother]          1\n  a\\n\\x1b\",b          1\n");
	CHECK_CONTAINS(odd_keys(FORMAT_JSON),
		       "{\"key\":{\"k\":\"z\"},\"truncated\":[\"k\"],\"count\":1}\n"
		       "{\"key\":{\"k\":null},\"count\":2}");
}

static void test_shapes(void)
{
	static const char *const cases[][2] = {
		{ "SELECT v FROM t1 WHERE id IN (1, 2,-3)", "SELECT v FROM t1 WHERE id IN (?)" },
		{ "/user/42/cart", "/user/?/cart" },
		{ "a = 'it''s 1', b = 'x\\'y' AND c2c = 1.5e-3", "a = ?, b = ? AND c2c = ?" },
		{ "SET a = a + -17, b = b-1, c = 0xff", "SET a = a + ?, b = b-?, c = ?" },
		{ "VALUES (1, 'a', now(), $1, 2fa)", "VALUES (?, now(), $1, 2fa)" },
		{ "p = 'C:\\' AND 1", "p = ? AND ?" },
		{ "caf\303\2511 = 'cut", "caf\303\2511 = ?" },
		{ "'\\", "?" },
		{ "1,", "?," },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *exact AUTO_FREE = xmemdup(cases[i][0], strlen(cases[i][0]));
		struct buf shape AUTO(buf_free) = { 0 };

		text_shape(exact, strlen(cases[i][0]), &shape);
		CHECK_STR(buf_string(&shape), cases[i][1]);
	}
}

/* The kernel's rows of an interval may come after events of the next. */
static void test_only_a_flush_ends_a_live_interval(void)
{
	struct error err;

	START(NULL, FORMAT_CSV, .interval_ms = 1, .interval_count = 3, .is_live = true);
	item(2 * NSEC_PER_MSEC, INT(0), INT(0));
	item(3 * NSEC_PER_MSEC, INT(0), INT(0));
	item(0, INT(0), INT(0));
	CHECK(capture.sink->flush(capture.sink, 3 * NSEC_PER_MSEC - 1, &err) == SINK_OPEN);
	CHECK(capture.sink->flush(capture.sink, 9 * NSEC_PER_MSEC, &err) == SINK_DONE);
	CHECK_STR(capture_end(), "interval,count\n0.001,1\n0.002,0\n0.003,1");
}

static void test_with(void)
{
	struct record lost = notice(RECORD_LOST, 1, 10);

	start(&marked, "path", FORMAT_CSV, (struct table_options){ .value = "v", .sort = "key" });
	item(1, INT(0), INT(1));
	feed(hit(&events[1], 1, 10, ARGS(STR("/a"))));
	feed(hit(&events[1], 1, 11, ARGS(STR("/other thread"))));
	item(1, INT(0), INT(2));
	feed(notice(RECORD_EXIT, 1, 10));
	item(1, INT(0), INT(4));
	feed(notice(RECORD_FORK, 1, 10));
	item(1, INT(0), INT(8));
	feed(hit(&events[1], 1, 10, ARGS(STR("/b"))));
	item(1, INT(0), INT(16));
	feed(lost);
	item(1, INT(0), INT(32));
	CHECK_CONTAINS(capture_end(),
		       "max\n/a,2,6,2,3,2,4,4,4,4\n/b,1,16,16,16,16,16,16,16,16\n?,3,41,");
}

int main(void)
{
	random_start();
	test_random_tables();
	test_reals();
	test_rounding();
	test_buckets_mirror();
	test_keys_stay_text();
	test_shapes();
	test_only_a_flush_ends_a_live_interval();
	test_with();
	return 0;
}
