// SPDX-License-Identifier: MIT
#include "model/filter.h"

#include "base/buf.h"
#include "caret.h"
#include "parse/spec/filter_parse.h"
#include "random.h"

static const struct stream_field fields[] = {
	{ "minus", VALUE_INT }, { "huge", VALUE_UINT },	   { "mode", VALUE_HEX },
	{ "path", VALUE_STR },	{ "cut", VALUE_STR },	   { "null", VALUE_STR },
	{ "bad", VALUE_INT },	{ "absent", VALUE_INT },   { "empty", VALUE_STR },
	{ "odd", VALUE_STR },	{ "ratio", VALUE_DOUBLE }, { "blob", VALUE_BYTES },
};

static const struct value args[ARRAY_SIZE(fields)] = {
	{ VALUE_INT, .i = -5 },
	{ VALUE_UINT, .u = UINT64_MAX },
	{ VALUE_HEX, .u = 0644 },
	{ VALUE_STR, .bytes = "/etc/passwd and more", .len = 11 },
	{ VALUE_STR, VALUE_CUT, .bytes = "abc", .len = 3 },
	{ VALUE_STR, VALUE_NULL, .len = 0 },
	{ VALUE_INT, VALUE_UNREADABLE, .len = 0 },
	{ VALUE_INT, VALUE_ABSENT, .len = 0 },
	{ VALUE_STR, .len = 0 },
	{ VALUE_STR, .bytes = "a\"*) b\n\t\r\xff", .len = 10 },
};

static const struct stream_event event = { .parts = PART_CPU,
					   .fields = fields,
					   .nr_fields = ARRAY_SIZE(fields) };
static const struct field_scope scope = { &event, FILTER_FIELDS };
static const struct record record = {
	.pid = 10, .tid = 11, .cpu = 3, .comm = "worker-7", .event = &event, .args = args
};

static const char *const true_tests[] = {
	"pid == 10",
	"tid==11",
	"common_pid == 11",
	"cpu != 2",
	"cpu <= 3",
	"cpu >= 3",
	"cpu & 2",
	"comm == \"worker-7\"",
	"comm == worker-7",
	"comm ~ 'work*'",
	"comm != worker",
	"comm ~ *",
	"minus == -5",
	"minus < 0",
	"minus < -4",
	"minus > -6",
	"minus < 0xffffffffffffffff",
	"minus > -9223372036854775808",
	"minus & 0x100",
	"huge > -1",
	"huge != -1",
	"huge > 1",
	"huge == 18446744073709551615",
	"mode == 0644",
	"mode == 0x1a4",
	"mode > -0",
	"path == /etc/passwd",
	"path ~ \"/etc/*\"",
	"path ~ /etc/passwd*",
	"cut ~ abc*",
	"cut != abc",
	"empty == \"\"",
	"odd == \"a\\\"*) b\\n\\t\\r\\xfF\"",
	"odd ~ 'a\"\\**'",
};

static const char *const false_tests[] = {
	"pid == 11",	     "cpu < 3",		  "cpu > 3",
	"cpu & 4",	     "comm == worker",	  "comm ~ worker",
	"comm ~ worker-77*", "minus >= 0",	  "minus == 0xfffffffffffffffb",
	"huge < 0",	     "huge == -1",	  "huge <= -1",
	"mode == 644",	     "path == /etc/pass", "path ~ '/etc/passwd *'",
	"cut == abc",	     "cut ~ abcd*",	  "null == \"\"",
	"null != x",	     "null ~ *",	  "bad == 0",
	"bad != 0",	     "absent == 0",	  "absent != 0",
	"empty != ''",
};

static void check_outcome(const char *text, bool expected)
{
	struct error err;
	struct filter *filter = filter_parse(text, &scope, &err);

	CHECK_THAT(filter, "%s", err.text);
	/* BPF relies on this to finish. */
	for (size_t i = 0; i < filter->count; i++)
		CHECK(filter->tests[i].if_true > i && filter->tests[i].if_false > i);
	CHECK_THAT(filter_accepts(filter, &record) == expected, "%s is not %d", text, expected);
	filter_free(filter);
}

static void test_comparisons(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(true_tests); i++)
		check_outcome(true_tests[i], true);
	for (size_t i = 0; i < ARRAY_SIZE(false_tests); i++)
		check_outcome(false_tests[i], false);
}

/* Writes an expression of `size` comparisons, with parentheses only if needed or by chance. */
static bool random_expression(struct buf *text, size_t size, bool inside_and)
{
	bool is_and = random_below(2), negated = !random_below(4), value = random_below(2);
	bool enclosed = (size > 1 && (negated || (inside_and && !is_and))) || !random_below(5);

	buf_str(text, negated ? "!" : "");
	buf_str(text, enclosed ? "(" : "");
	if (size == 1) {
		buf_str(text, value ? RANDOM_OF(true_tests) : RANDOM_OF(false_tests));
	} else {
		size_t left_size = 1 + random_below(size - 1);
		bool left = random_expression(text, left_size, is_and), right;

		buf_printf(text, random_below(2) ? " %s " : "%s", is_and ? "&&" : "||");
		right = random_expression(text, size - left_size, is_and);
		value = is_and ? left && right : left || right;
	}
	buf_str(text, enclosed ? ")" : "");
	return value != negated;
}

static void test_any_expression_has_its_value(void)
{
	for (int round = 0; round < 5000; round++) {
		struct buf text AUTO(buf_free) = { 0 };
		bool value = random_expression(&text, 1 + random_below(MAX_FILTER_TESTS), false);

		check_outcome(buf_string(&text), value);
	}
}

static void test_a_field_hides_a_built_in_name(void)
{
	const struct stream_event own = { .fields = &(struct stream_field){ "pid", VALUE_INT },
					  .nr_fields = 1 };
	struct error err;
	struct filter *filter =
		filter_parse("pid == -5", &(struct field_scope){ &own, FILTER_FIELDS }, &err);

	CHECK(filter && filter_accepts(filter, &record));
	filter_free(filter);
}

static void check_refused(const char *marked, const char *message)
{
	char *text AUTO_FREE = without_caret(marked);
	struct error err;

	CHECK_THAT(!filter_parse(text, &scope, &err), "%s was accepted", text);
	check_mistake(&err, marked, message);
}

static void test_mistakes(void)
{
	check_refused("^", "expected a comparison");
	check_refused("pid == 1 && ^", "expected a comparison");
	check_refused("^1 == pid", "expected a comparison");
	check_refused("cpu == 1 || ^pth == x", "unknown name 'pth'; did you mean path?");
	check_refused("^whatever == 1", "use minus, huge, mode");
	check_refused("pid ^= 1", "expected one of == !=");
	check_refused("pid ^&& cpu == 1", "expected one of == !=");
	check_refused("pid == ^", "expected an integer");
	check_refused("pid == ^1.5", "expected an integer");
	check_refused("pid == ^tid", "expected an integer");
	check_refused("pid == ^--1", "expected an integer");
	check_refused("pid == ^18446744073709551616", "does not fit");
	check_refused("pid == ^-9223372036854775809", "does not fit");
	check_refused("mode == ^\"x\"", "EVENT(mode:str)");
	check_refused("mode ^~ x*", "~ is for strings");
	check_refused("path ^< a", "compare it with ==, != or ~");
	check_refused("path ==^= a", "expected a string");
	check_refused("path == ^\"a", "no closing quote");
	check_refused("path ~ \"^*.so\"", "only a prefix");
	check_refused("path == ^a\\x00", "cannot hold a NUL");
	check_refused("path ~ a^?b*", "only a prefix");
	check_refused("comm == ^sixteen-letters!", "use \"sixteen-letters\"");
	check_refused("^ratio > 1", "is a float");
	check_refused("^blob == 1", "array of bytes");
	check_refused("(pid == 1^", "expected &&, || or )");
	check_refused("pid == 1^)", "or the end");
	check_refused("pid == 1 ^| cpu == 1", "or the end");
}

static char *repeat(const char *before, size_t count, const char *middle, const char *after)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < count; i++)
		buf_str(&text, before);
	buf_str(&text, middle);
	for (size_t i = 0; i < count; i++)
		buf_str(&text, after);
	return buf_string(&text);
}

static void test_limits(void)
{
	char *deepest AUTO_FREE = repeat("(", 32, "cpu == 3", ")");
	char *too_deep AUTO_FREE = repeat("(", 1000000, "cpu == 3", ")");
	char *negations AUTO_FREE = repeat("!", 1000001, "cpu == 3", "");
	char *too_many AUTO_FREE = repeat("cpu == 1 || ", MAX_FILTER_TESTS, "cpu == 3", "");
	char *longest AUTO_FREE = repeat("", MAX_FILTER_TEXT, "path != ", "x");
	char *too_long AUTO_FREE = repeat("", MAX_FILTER_TEXT + 1, "path != ", "x");

	check_outcome(deepest, true);
	check_refused(too_deep, "nest at most 32 deep");
	check_outcome(negations, false);
	check_refused(too_many, "at most 32 comparisons");
	check_outcome(longest, true);
	check_refused(too_long, "at most 127 bytes");
}

int main(void)
{
	random_start();
	test_comparisons();
	test_any_expression_has_its_value();
	test_a_field_hides_a_built_in_name();
	test_mistakes();
	test_limits();
	return 0;
}
