// SPDX-License-Identifier: MIT
/* The hooks, totals and sizes that a plan chooses. */
#include "planned.h"

#define CYCLES counter_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
#define SOFTWARE(name) counter_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name)

static void check_refused(struct planned *planned, const char *reason)
{
	CHECK(!build(planned));
	CHECK_INT(planned->err.status, STATUS_USAGE);
	CHECK_CONTAINS(planned->err.text, reason);
}

static void test_each_kind_has_its_hook(void)
{
	static const enum hook hooks[] = { HOOK_UPROBE,	    HOOK_UPROBE,  HOOK_UPROBE,
					   HOOK_TRACEPOINT, HOOK_SYSCALL, HOOK_SAMPLER };
	PLANNED(planned);
	const struct plan *plan = build_every_kind(planned, false);

	CHECK_INT(plan->nr_sites, ARRAY_SIZE(hooks));
	for (size_t i = 0; i < plan->nr_sites; i++)
		CHECK(plan->sites[i].hook == hooks[i] && plan->sites[i].abi.total == BT_STREAMED);
	CHECK_INT(plan->syscall_sites[0][257], AT_SYSCALL + 1);
	CHECK_INT(plan->config.sampler_sites[0], AT_SAMPLE);
	CHECK(plan->config.has_returns && plan->uprobes_read_text && !plan->config.counts);
}

static void test_sites_on_one_instruction_share_a_breakpoint(void)
{
	PLANNED(planned);
	const struct plan *plan = build_every_kind(planned, false);
	const struct breakpoint *breakpoints = plan->batches->breakpoints;

	CHECK(plan->nr_batches == 1 && plan->batches->count == 2);
	CHECK(breakpoints[0].offset == 0x100 && breakpoints[0].site == AT_SHORT_USDT);
	CHECK(breakpoints[1].offset == 0x200 && breakpoints[1].site == AT_USDT);
	CHECK_INT(plan->sites[AT_SHORT_USDT].abi.next, AT_RETURN + 1);
	CHECK_INT(plan->config.longest_uprobe_chain, 2);
}

static void test_only_the_first_plain_counts_are_raw(void)
{
	PLANNED(planned);
	const struct plan *plan;

	add_counted(planned, filtered(tracepoint_event(1), "prio > 0"));
	for (uint64_t id = 2; id < 3 + BT_RAW_TRACEPOINTS; id++)
		add_counted(planned, tracepoint_event(id));
	CHECK((plan = build(planned)));
	for (size_t i = 0; i < plan->nr_sites; i++) {
		CHECK_INT(plan->sites[i].hook,
			  i && i <= BT_RAW_TRACEPOINTS ? HOOK_RAW_TRACEPOINT : HOOK_TRACEPOINT);
		CHECK_INT(plan->sites[i].abi.total, plan->columns[i].total);
	}
	CHECK(!plan->config.streams);
}

static void test_limits(void)
{
	PLANNED(chain);
	PLANNED(samplers);
	PLANNED(counters);
	PLANNED(waits);

	for (int i = 0; i <= BT_MAX_CHAIN; i++)
		add_streamed(chain, tracepoint_event(300));
	check_refused(chain, "named more than 16 times");
	for (int i = 0; i <= BT_SAMPLERS; i++)
		add_streamed(samplers, CYCLES);
	check_refused(samplers, "at most 16 events can be sampled");
	for (int i = 0; i <= BT_MAX_COUNTERS; i++)
		add_counted(counters, CYCLES);
	check_refused(counters, "at most 64 counters");
	add_streamed(waits, named_event(EVENT_VOLUNTARY_SWITCHES, "voluntary-switches"));
	check_refused(waits, "use it in --counters");
}

static void test_readings(void)
{
	const __u64 totals[BT_FIRST_COUNTER + 6] = {
		[BT_ON_CPU_NS] = 1000,
		[BT_VOLUNTARY] = 3,
		[BT_INVOLUNTARY] = 4,
		[BT_FIRST_COUNTER] = 50,
		0,
		0,
		60,
		900,
		450,
	};
	PLANNED(planned);
	const struct plan *plan;
	struct reading cycles;

	add_counted(planned, SOFTWARE(TASK_CLOCK));
	add_counted(planned, SOFTWARE(CONTEXT_SWITCHES));
	add_counted(planned, SOFTWARE(PAGE_FAULTS));
	add_counted(planned, CYCLES);
	CHECK((plan = build(planned)));
	CHECK_INT(plan->config.nr_totals, ARRAY_SIZE(totals));
	CHECK_INT(plan_reading(plan, 0, totals).value, 1000);
	CHECK_INT(plan_reading(plan, 1, totals).value, 7);
	CHECK_INT(plan_reading(plan, 2, totals).value, 50);
	CHECK_INT(plan_reading(plan, 2, totals).running, 1000);
	cycles = plan_reading(plan, 3, totals);
	CHECK(cycles.value == 60 && cycles.enabled == 900 && cycles.running == 450);
}

/* Strings of 20 bytes take 24, after a header of 8. */
static void test_the_room_for_a_record(void)
{
	PLANNED(numbers);
	PLANNED(text);

	add_streamed(numbers, probe_event(&usdt_probe, "sdt_app:hit(a,b)"));
	CHECK(build(numbers) && !numbers->plan.config.streams_sections);
	CHECK_INT(numbers->plan.config.max_record, sizeof(struct bt_record) + 2 * 8);

	add_streamed(text, probe_event(&usdt_probe, "sdt_app:hit(n,a:str,_,b)"));
	CHECK(build(text) && text->plan.sites[0].abi.has_sections);
	CHECK(!text->plan.sites[1].abi.has_sections);
	CHECK_INT(text->plan.config.max_record, sizeof(struct bt_record) + 3 * 8 + 2 * (8 + 24));
	CHECK_INT(text->plan.config.max_section, 24);
}

static bool are_apart(struct event sampled, struct event other)
{
	PLANNED(planned);

	add_streamed(planned, sampled);
	add_streamed(planned, other);
	CHECK(build(planned));
	return planned->plan.config.samples_apart;
}

static void test_second_rings_only_where_an_nmi_may_meet_a_writer(void)
{
	CHECK(are_apart(CYCLES, probe_event(&usdt_probe, "sdt_app:hit")));
	CHECK(are_apart(CYCLES, syscall_event(257)));
	CHECK(!are_apart(CYCLES, SOFTWARE(CPU_CLOCK)));
	CHECK(!are_apart(SOFTWARE(CPU_CLOCK), syscall_event(257)));
}

int main(void)
{
	test_each_kind_has_its_hook();
	test_sites_on_one_instruction_share_a_breakpoint();
	test_only_the_first_plain_counts_are_raw();
	test_limits();
	test_readings();
	test_the_room_for_a_record();
	test_second_rings_only_where_an_nmi_may_meet_a_writer();
	return 0;
}
