// SPDX-License-Identifier: MIT
#include "plan/unpacker.h"

#include "planned.h"

static struct unpacker unpacker;
static const struct record *const record = &unpacker.record;
static struct buf written;

static struct bt_record *begin(uint32_t site)
{
	const size_t size = BT_FIXED_SIZE(unpacker.plan->config);
	struct bt_record *raw;

	written.len = 0;
	raw = memset(buf_room(&written, size), 0, size);
	*raw = (struct bt_record){ 99, 0x1000, 7, 8, "app", site, .cpu = 3 };
	written.len = size;
	return raw;
}

static void add(const struct bt_section *section, const void *data)
{
	buf_add(&written, section, sizeof(*section));
	buf_add(&written, data, section->size);
	while (written.len % 8)
		buf_char(&written, '#');
}

#define ADD_WORDS(tag, ...) \
	add(&(struct bt_section){ sizeof((__u64[]){ __VA_ARGS__ }), tag }, (__u64[]){ __VA_ARGS__ })

static void add_text(uint8_t arg, enum bt_section_state state, const char *text)
{
	add(&(struct bt_section){ strlen(text), BT_TAG_TEXT, state, arg }, text);
}

/* From a block of the very size, so that a sanitizer sees a read past its end. */
static bool unpack(void)
{
	static void *exact;

	free(exact);
	exact = xmemdup(written.data, written.len);
	return unpacker_unpack(&unpacker, exact, written.len);
}

static void test_arguments(void)
{
	struct bt_record *raw = begin(AT_USDT);

	raw->args[0] = -5;
	raw->args[2] = 0x3fc00000;
	add_text(1, BT_CUT, "hello");
	CHECK(unpack());
	CHECK(record->time_ns == 99 && record->pid == 7 && record->tid == 8 && record->cpu == 3);
	CHECK_STR(record->comm, "app");
	CHECK_STR(record->event->name, "sdt_app:hit");
	CHECK(record->args[0].i == -5 && record->args[2].f == 1.5);
	CHECK(record->args[1].state == VALUE_CUT && record->args[1].len == 5);
	CHECK(!memcmp(record->args[1].bytes, "hello", 5));

	begin(AT_USDT)->unreadable = 1;
	CHECK(unpack());
	CHECK(record->args[0].state == VALUE_UNREADABLE && record->args[2].state == VALUE_OK);
	CHECK_INT(record->args[1].state, VALUE_UNREADABLE);

	begin(AT_SHORT_USDT)->unreadable = 6;
	CHECK(unpack() && record->args[1].state == VALUE_ABSENT);
}

static void test_nothing_lingers_from_the_last_record(void)
{
	begin(AT_RETURN)->args[3] = 0x7ff0;
	ADD_WORDS(BT_TAG_RETURN, 0x2000, 2);
	CHECK(unpack() && unpacker.repeats == 2 && record->entry_sp == 0x7ff0);
	CHECK(record->ip.ip == 0x2000 && record->caller == 0x1000);

	begin(AT_SAMPLE);
	ADD_WORDS(BT_TAG_SAMPLE, 500, 0xabc);
	CHECK(unpack() && record->period == 500 && record->addr == 0xabc);
	CHECK(!unpacker.repeats && !record->caller && !record->entry_sp);

	begin(AT_TRACEPOINT);
	ADD_WORDS(BT_TAG_FIELDS, 1, 2, 3, 4);
	CHECK(unpack() && record->raw_size == 32 && !record->period && !record->addr);
	begin(AT_SYSCALL);
	CHECK(unpack() && !record->raw_size);
}

static void test_sections_come_in_any_order(void)
{
	const struct raw_stack *stack = &unpacker.stack;
	__u64 totals[BT_FIRST_COUNTER] = { [BT_BLOCKED_NS] = 42 };

	begin(AT_TRACEPOINT);
	ADD_WORDS(BT_TAG_USER_STACK, 11, 12);
	ADD_WORDS(BT_TAG_USER_FRAMES, PERF_CONTEXT_USER, 0x10, 0x20);
	add(&(struct bt_section){ sizeof(totals), BT_TAG_TOTALS }, totals);
	ADD_WORDS(BT_TAG_REGISTERS, 5, 6);
	ADD_WORDS(BT_TAG_KERNEL_FRAMES, 0x30);
	CHECK(unpack() && record->counters->value == 42 && stack->from_tracepoint);
	CHECK(stack->user_depth == 2 && stack->user[0] == 0x10);
	CHECK(stack->kernel_depth == 1 && stack->kernel[0] == 0x30);
	CHECK(stack->state->registers[1] == 6 && stack->state->stack_size == 16);

	begin(AT_USDT);
	add(&(struct bt_section){ sizeof(totals), BT_TAG_TOTALS, BT_UNREADABLE }, totals);
	CHECK(unpack() && !record->counters && !stack->from_tracepoint);
	CHECK(!stack->user_depth && !stack->kernel_depth && !stack->state);
}

static void test_malformed_records(void)
{
	static const char zeros[512];
	static const struct {
		uint32_t size;
		uint8_t tag, state, arg;
	} bad[] = {
		{ 0, BT_NR_TAGS },
		{ 8, BT_TAG_TOTALS },
		{ 8, BT_TAG_RETURN },
		{ 0, BT_TAG_SAMPLE },
		{ 512, BT_TAG_REGISTERS },
		{ 1, BT_TAG_TEXT, .arg = 0 },
		{ 1, BT_TAG_TEXT, .arg = 200 },
		{ 1, BT_TAG_TEXT, .state = 9, .arg = 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		begin(AT_USDT);
		add(&(struct bt_section){ bad[i].size, bad[i].tag, bad[i].state, bad[i].arg },
		    zeros);
		CHECK_THAT(!unpack(), "section %zu passes", i);
	}
	begin(AT_SAMPLE + 1);
	CHECK(!unpack());
	begin(AT_USDT);
	written.len -= 8;
	CHECK(!unpack());
	begin(AT_USDT);
	add_text(1, BT_WHOLE, "nine long");
	written.len -= 8;
	CHECK(!unpack());
}

int main(void)
{
	PLANNED(planned);

	unpacker_init(&unpacker, build_every_kind(planned, true));
	test_arguments();
	test_nothing_lingers_from_the_last_record();
	test_sections_come_in_any_order();
	test_malformed_records();
	unpacker_free(&unpacker);
	return 0;
}
