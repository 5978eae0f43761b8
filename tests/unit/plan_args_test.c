// SPDX-License-Identifier: MIT
/* How a plan has BPF read arguments, fields and the subjects of filters. */
#include "planned.h"

static const struct plan_site *site_for(struct planned *planned, struct event event)
{
	add_streamed(planned, event);
	CHECK(build(planned));
	return planned->plan.sites;
}

static void test_operands_as_noted(void)
{
	PLANNED(planned);
	const struct plan_site *site = site_for(planned, probe_event(&usdt_probe, "sdt_app:hit"));
	const struct bt_arg *args = site->abi.args;

	CHECK_INT(site->abi.nr_args, 4);
	CHECK(site->shapes[0].type == VALUE_INT && site->shapes[1].type == VALUE_UINT);
	CHECK(args[0].value.kind == BT_REGISTER && args[0].value.is_plain);
	CHECK(args[0].value.base == 1 && args[0].value.size == 4 && args[0].value.is_signed);
	CHECK(site->shapes[2].type == VALUE_FLOAT && args[2].value.kind == BT_MEMORY);
	CHECK_INT(args[2].value.offset, -8);
	/* What is wider than a word is read as bytes, from its address. */
	CHECK(args[3].kind == BT_BYTES && args[3].value.kind == BT_ADDRESS);
	CHECK(args[3].has_length && args[3].length.offset == 16);

	args = site[1].abi.args;
	CHECK(args[0].value.kind == BT_CONSTANT && args[0].value.offset == 7);
	CHECK(args[1].value.kind == BT_ABSENT && site[1].shapes[1].state == VALUE_ABSENT);
}

static void test_a_length_has_the_type_of_its_argument(void)
{
	PLANNED(planned);
	const struct bt_site *site =
		&site_for(planned, probe_event(&usdt_probe, "sdt_app:hit(len:u16,s:str[len])"))
			 ->abi;
	const struct bt_operand *length = &site->args[1].length;

	CHECK(site->has_text && site->args[1].kind == BT_STRING && site->args[1].has_length);
	CHECK(length->base == 1 && length->size == 2 && !length->is_signed);
}

static void test_a_system_call_is_read_from_registers_or_else_its_record(void)
{
	PLANNED(planned);
	const struct plan_site *site;

	add_streamed(planned, syscall_event(257));
	site = site_for(planned, syscall_event(UNKNOWN_SYSCALL));
	CHECK(site[0].hook == HOOK_SYSCALL && site[1].hook == HOOK_TRACEPOINT);
	CHECK(site->abi.args[0].value.size == 4 && site->abi.args[0].value.is_signed);
	CHECK(site->abi.args[1].kind == BT_STRING && site->abi.has_text);
	CHECK(site[1].abi.args[0].value.offset == 16 && site[1].abi.args[1].value.offset == 24);
	CHECK(!planned->plan.uprobes_read_text);
}

static void test_a_tracepoint_and_its_filter(void)
{
	const char *text = "prio < -1 && (path ~ \"/tmp*\" || prio == 3) && tid != 5";
	PLANNED(planned);
	const struct bt_site *site = &site_for(planned, filtered(tracepoint_event(300), text))->abi;
	const struct bt_test *tests = planned->plan.filters[site->filter].tests;

	CHECK(site->common_type == 300 && site->raw_size == 32 && !site->nr_args);
	CHECK(site->nr_dynamic_fields == 1 && site->dynamic_fields->offset == 28);
	CHECK_INT(planned->plan.config.most_tests, 4);

	CHECK(tests[0].relations == BT_LESS && tests[0].negative && tests[0].number == -1ULL);
	CHECK(site->args[tests[0].arg].value.offset == 24 && tests[2].arg == tests[0].arg);
	CHECK(tests[1].relations == BT_BEGINS_WITH && tests[1].text_len == 4);
	CHECK_STR((const char *)tests[1].text, "/tmp");
	CHECK_INT(site->args[tests[1].arg].kind, BT_KERNEL_STRING);
	CHECK(tests[1].if_true == 3 && tests[1].if_false == 2);
	CHECK(tests[3].subject == BT_SUBJECT_TID && tests[3].if_true == BT_ACCEPT);
}

int main(void)
{
	test_operands_as_noted();
	test_a_length_has_the_type_of_its_argument();
	test_a_system_call_is_read_from_registers_or_else_its_record();
	test_a_tracepoint_and_its_filter();
	return 0;
}
