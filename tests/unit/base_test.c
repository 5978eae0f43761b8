// SPDX-License-Identifier: MIT
#include "base/cursor.h"
#include "base/escape.h"
#include "base/hashmap.h"
#include "base/heap.h"
#include "base/number.h"
#include "base/suggest.h"
#include "check.h"
#include "random.h"

#define CHECK_WRITES(call, expected)                   \
	do {                                           \
		struct buf out = { 0 };                \
                                                       \
		call;                                  \
		CHECK_STR(buf_string(&out), expected); \
		buf_free(&out);                        \
	} while (0)

#define BYTES(literal) literal, sizeof(literal) - 1

static void check_number(uint64_t value, int width)
{
	char expected[64];

	snprintf(expected, sizeof(expected), "%*lu", width, value);
	CHECK_WRITES(buf_u64_padded(&out, value, width, ' '), expected);
	snprintf(expected, sizeof(expected), "%0*lu", width, value);
	CHECK_WRITES(buf_u64_padded(&out, value, width, '0'), expected);
	width = MIN(width, 16);
	snprintf(expected, sizeof(expected), "%*lx", width, value);
	CHECK_WRITES(buf_hex_padded(&out, value, width, ' '), expected);
	snprintf(expected, sizeof(expected), "%0*lx", width, value);
	CHECK_WRITES(buf_hex_padded(&out, value, width, '0'), expected);
}

static void numbers_are_written_as_printf_does(void)
{
	for (int width = 0; width < 30; width++) {
		for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
			check_number(power - 1, width);
			check_number(power, width);
		}
		for (int bit = 0; bit < 64; bit++) {
			check_number((UINT64_C(1) << bit) - 1, width);
			check_number(UINT64_C(1) << bit, width);
			check_number((random() * 0x9e3779b97f4a7c15) >> bit, width);
		}
	}
	/* Each half of a word takes all its values. */
	for (uint64_t half = 0; half < 10000; half++)
		check_number(half * 10000 + 9999 - half, 0);
	CHECK_WRITES(buf_i64(&out, INT64_MIN), "-9223372036854775808");
	CHECK_WRITES(buf_u64(&out, UINT64_MAX), "18446744073709551615");
}

static void check_fraction(double value)
{
	char expected[400];

	for (int decimals = 0; decimals < 12; decimals++) {
		snprintf(expected, sizeof(expected), "%.*f", decimals, value);
		CHECK_WRITES(buf_fixed(&out, value, decimals), expected);
	}
}

static void fractions_are_rounded_as_printf_does(void)
{
	const double odd[] = {
		0, -0.0, -1.5, 0.5, 2.5, 0.125, 99.9999, 1e12, 1e300, NAN, INFINITY
	};

	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		check_fraction(odd[i]);
	/* Decimal fractions, many of which lie a hair from a tie. */
	for (int i = 0; i < 20000; i++)
		check_fraction((double)(random() >> random_below(31)) * 5 /
			       pow(10, random_below(13)));
}

static void text_stays_text(void)
{
	CHECK_WRITES(escape_text(&out, BYTES("a\n\x1b[0m\xff\xc3\xa9\"\0")),
		     "a\\n\\x1b[0m\\xff\xc3\xa9\"\\x00");
	/* A C1 control, an overlong form, a surrogate, and a character that is cut short. */
	CHECK_WRITES(escape_text(&out, BYTES("\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82")),
		     "\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
	CHECK_WRITES(escape_quoted(&out, BYTES("a\"\\")), "\"a\\\"\\\\\"");
	CHECK_WRITES(escape_json(&out, BYTES("\x01\xff\t")), "\"\\u0001\xef\xbf\xbd\\t\"");
	CHECK_WRITES(escape_csv(&out, BYTES("a,\"b"), ","), "\"a,\"\"b\"");
	CHECK_WRITES(escape_csv(&out, BYTES("=1,2"), ";"), "'=1,2");
}

static void a_special_byte_is_found_anywhere(void)
{
	static const char special[] = "\x01\x1f\x7f\x80\xff";
	static const char plain[] = "~~~~~~~~~~~~~~~~~~~~~~~~~";
	char text[sizeof(plain)], expected[64];

	for (int len = 1; len < (int)sizeof(plain); len++) {
		for (int at = 0; at < len; at++) {
			memcpy(text, plain, sizeof(plain));
			text[at] = special[random_below(strlen(special))];
			snprintf(expected, sizeof(expected), "%.*s\\x%02hhx%.*s", at, plain,
				 text[at], len - at - 1, plain);
			CHECK_WRITES(escape_text(&out, text, len), expected);
		}
	}
}

static void a_buffer_is_appended_whole(void)
{
	struct buf text AUTO(buf_free) = { 0 };

	for (int len = 0; len < 300; buf_char(&text, 'a' + len++ % 26))
		CHECK_WRITES(buf_append(&out, &text), buf_string(&text));
}

static void numbers_are_parsed_whole(void)
{
	struct id_list list = { 0 };
	uint64_t value;

	CHECK(parse_u64("0x10", &value) && value == 16);
	CHECK(!parse_u64("-1", &value) && !parse_u64("1x", &value) && !parse_u64("", &value));
	CHECK(!parse_u64("18446744073709551616", &value));
	CHECK(parse_size("8M", &value) && value == 8 << 20);
	CHECK(!parse_size("99999999999G", &value));
	CHECK(parse_duration("1.5ms", &value) && value == 1500000);
	CHECK(parse_duration("2", &value) && value == 2000000000);
	CHECK(!parse_duration("1.2.3s", &value) && !parse_duration("5m", &value));
	CHECK(id_list_parse(&list, "7,1-3,2"));
	CHECK_INT(list.count, 4);
	CHECK(id_list_has(&list, 7) && !id_list_has(&list, 4));
	CHECK(!id_list_parse(&list, "1,") && !id_list_parse(&list, "3-1"));
	id_list_free(&list);
}

static void a_cursor_fails_for_good(void)
{
	struct cursor cursor = cursor_over("\xac\x02no end", 8);

	CHECK_INT(cursor_varint(&cursor), 300);
	CHECK_STR(cursor_string(&cursor), "");
	CHECK_INT(cursor_u8(&cursor), 0);
	CHECK(cursor.failed);
}

static void a_map_agrees_with_an_array(void)
{
	static char present[1000];
	struct idmap map = { 0 };

	for (int step = 0; step < 200000; step++) {
		size_t key = random_below(sizeof(present));

		CHECK(idmap_get(&map, key) == (present[key] ? &present[key] : NULL));
		present[key] = random_below(2);
		if (present[key])
			idmap_put(&map, key, &present[key]);
		else
			idmap_remove(&map, key);
	}
	idmap_free(&map, NULL);
}

static void a_heap_sorts(void)
{
	struct heap heap = { 0 };

	for (uint64_t i = 0; i < 1000; i++)
		heap_push(&heap,
			  (struct heap_entry){ .key = i * 7 % 1000 / 2, .rank = i * 7 % 1000 });
	for (uint64_t i = 0; i < 1000; i++)
		CHECK_INT(heap_pop(&heap).rank, i);
	heap_free(&heap);
}

static void near_names_are_suggested(void)
{
	struct suggestions near = { .typed = "cylces" };
	struct error err = { 0 };

	suggest_consider(&near, "instructions");
	suggest_consider(&near, "cycles");
	suggest_append(&near, "unused", &err);
	CHECK_STR(err.text, "; did you mean cycles?");
}

int main(void)
{
	random_start();
	numbers_are_written_as_printf_does();
	fractions_are_rounded_as_printf_does();
	text_stays_text();
	a_special_byte_is_found_anywhere();
	a_buffer_is_appended_whole();
	numbers_are_parsed_whole();
	a_cursor_fails_for_good();
	a_map_agrees_with_an_array();
	a_heap_sorts();
	near_names_are_suggested();
	return 0;
}
