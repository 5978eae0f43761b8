// SPDX-License-Identifier: MIT
#include "model/record_copy.h"

#include "base/mem.h"
#include "check.h"

static const struct stream_event event = { .kind = STREAM_PROBE, .nr_fields = 3 };
static const struct stream_info info = { .nr_counters = 1 };

/* All that the original points to is wiped before the copy is looked at. */
static struct record *copy_of_sample(size_t *bytes)
{
	struct parts {
		char text[16], raw[3];
		struct value args[3], used;
		struct carried_value carried;
		struct reading counter;
		struct frame stack[2];
	} *parts AUTO_FREE = xcalloc(1, sizeof(*parts));
	const char *text = parts->text;
	struct record record = {
		.pid = 7,
		.event = &event,
		.args = parts->args,
		.raw = parts->raw,
		.raw_size = sizeof(parts->raw),
		.ip = { 0x10, .sym = text + 8 },
		.stack = parts->stack,
		.depth = 2,
		.counters = &parts->counter,
		.used = &parts->used,
		.carried = &parts->carried,
		.nr_carried = 1,
	};
	struct record *copy;

	*parts = (struct parts){
		.text = "one two three",
		.raw = "ab",
		.args = { { VALUE_INT, .i = -5 },
			  { VALUE_STR, VALUE_CUT, 3, .bytes = text },
			  { VALUE_STR, VALUE_UNREADABLE, 99 } },
		.used = { VALUE_UINT, .u = 4 },
		.carried.value = { VALUE_BYTES, .len = 3, .bytes = text + 4 },
		.counter.value = 9,
		.stack = { { 1, .dso = text + 4 }, { 2, .sym = text, .srcline = text + 8 } },
	};
	copy = record_copy(&record, &info, bytes);
	explicit_bzero(parts, sizeof(*parts));
	return copy;
}

static void test_a_copy_stands_alone(void)
{
	size_t bytes;
	struct record *first = copy_of_sample(&bytes);
	struct record *copy = record_copy(first, &info, &bytes);

	record_free(first);
	CHECK(bytes > sizeof(*copy) + 2 * sizeof(struct frame) && bytes < 1024);
	CHECK(copy->pid == 7 && copy->event == &event && !copy->note);
	CHECK_INT(copy->args[0].i, -5);
	CHECK(!memcmp(copy->args[1].bytes, "one", 3));
	CHECK(!memcmp(copy->carried->value.bytes, "two", 3));
	CHECK_STR(copy->raw, "ab");
	CHECK_INT(copy->counters->value, 9);
	CHECK_INT(copy->used->u, 4);
	CHECK_STR(record_location(copy)->sym, "three");
	CHECK_INT(record_stack(copy).depth, 2);
	CHECK_STR(record_stack(copy).frames[0].dso, "two three");
	CHECK_STR(record_stack(copy).frames[1].srcline, "three");
	record_free(copy);
}

static void test_a_note(void)
{
	char text[] = "a loss";
	size_t bytes;
	struct record *copy =
		record_copy(&(struct record){ RECORD_NOTE, .note = text }, &info, &bytes);

	text[0] = '\0';
	CHECK_STR(copy->note, "a loss");
	CHECK(!copy->args && !copy->counters && !record_stack(copy).depth);
	record_free(copy);
}

int main(void)
{
	test_a_copy_stands_alone();
	test_a_note();
	return 0;
}
