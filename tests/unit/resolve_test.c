// SPDX-License-Identifier: MIT
/* Resolves events on machines that are trees of files. */
#include "host/events/resolve.h"

#include <asm/unistd.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "caret.h"
#include "host/events/event_names.h"
#include "host/events/topdown.h"

#define PMUS "sys/bus/event_source/devices/"
#define EVENTS "sys/kernel/tracing/events/"

#define CORE(name, type)                                                                \
	{ PMUS name "/type", type }, { PMUS name "/format/event", "config:0-7,32-35" }, \
		{ PMUS name "/format/umask", "config:8-15" },                           \
		{ PMUS name "/format/edge", "config:18" },                              \
		{ PMUS name "/format/ldlat", "config1:0-15" },                          \
	{                                                                               \
		PMUS name "/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"           \
	}

#define BOX(name, type)                                                \
	{ PMUS name "/type", type }, { PMUS name "/cpumask", "0,8" },  \
		{ PMUS name "/format/event", "config:0-7" },           \
		{ PMUS name "/events/reads", "event=4" },              \
		{ PMUS name "/events/reads.scale", "6.103515625e-5" }, \
		{ PMUS name "/events/reads.unit", "MiB" },             \
	{                                                              \
		PMUS name "/events/writes", "event=5"                  \
	}

#define TRACEPOINT(system, name, id, fields)                                               \
	{ EVENTS system "/" name "/id", id },                                              \
	{                                                                                  \
		EVENTS system "/" name "/format",                                          \
			"name: " name "\nID: " id "\nformat:\n" fields "\nprint fmt: \"\"" \
	}
#define FORMAT_FIELD(declaration, offset, size) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define NUMBER FORMAT_FIELD("int __syscall_nr", 8, 4)

typedef const char *const machine[][2];

static machine server = {
	CORE("cpu", "4"),
	{ PMUS "cpu/format/far", "config3:0-7" },
	{ PMUS "cpu/events/open", "event=1,umask=?" },
	{ PMUS "cpu/events/broken", "event=1,," },
	BOX("uncore_imc_0", "20"),
	BOX("uncore_imc_2", "22"),
	BOX("uncore_imc_10", "30"),
	{ PMUS "uncore_imc_free_running_0/type", "40" },
	{ PMUS "msr/type", "9" },
	{ PMUS "msr/format/event", "config:0-63" },
	{ PMUS "msr/events/tsc", "event=0x00" },
	{ PMUS "tracepoint/type", "2" },
	{ EVENTS "enable", "0" },
	{ EVENTS "sched/filter", "" },
	TRACEPOINT("sdt_app", "begin", "6", ""),
	TRACEPOINT("ftrace", "print", "5", ""),
	TRACEPOINT("sched", "sched_wakeup", "301",
		   FORMAT_FIELD("char comm[16]", 8, 16) FORMAT_FIELD("pid_t pid", 24, 4)),
	TRACEPOINT("sched", "sched_switch", "300", FORMAT_FIELD("pid_t prev_pid", 8, 4)),
	TRACEPOINT("syscalls", "sys_enter_openat", "400",
		   NUMBER FORMAT_FIELD("int dfd", 16, 8) FORMAT_FIELD(
			   "const char * filename", 24, 8) FORMAT_FIELD("unsigned int flags", 32, 8)
			   FORMAT_FIELD("umode_t mode", 40, 8)
				   FORMAT_FIELD("__data_loc char[] __filename_val", 48, 4)),
	TRACEPOINT("syscalls", "sys_enter_pwrite64", "401",
		   NUMBER FORMAT_FIELD("const char * buf", 16, 8)
			   FORMAT_FIELD("loff_t pos", 24, 8)),
	TRACEPOINT("syscalls", "sys_enter_umount", "402",
		   NUMBER FORMAT_FIELD("char * name", 16, 8)),
	TRACEPOINT("syscalls", "sys_exit_newuname", "403", NUMBER FORMAT_FIELD("long ret", 16, 8)),
	TRACEPOINT("syscalls", "sys_enter_invented", "404",
		   NUMBER FORMAT_FIELD("char * name", 16, 8)),
	{ 0 },
};

static machine hybrid = {
	CORE("cpu_core", "4"),
	{ PMUS "cpu_core/cpus", "0-1" },
	CORE("cpu_atom", "10"),
	{ PMUS "cpu_atom/cpus", "2,5" },
	{ PMUS "cpu_core/events/slots", "event=0,umask=4" },
	{ 0 },
};

static machine ice_lake = { CORE("cpu", "4"),
			    { PMUS "cpu/events/slots", "event=0,umask=4" },
			    { 0 } };

static machine big_little = {
	CORE("big", "1000"),
	{ PMUS "big/cpus", "0" },
	{ PMUS "big/events/br_retired", "event=0x21" },
	{ PMUS "big/events/pc_write_retired", "event=0xc" },
	{ PMUS "big/events/l1d_cache_refill", "event=3" },
	CORE("little", "1001"),
	{ PMUS "little/cpus", "1" },
	{ PMUS "little/events/pc_write_retired", "event=0xc" },
	{ 0 },
};

static machine arm = { CORE("armv8_pmuv3_0", "8"), { PMUS "armv8_pmuv3_0/cpus", "0-3" }, { 0 } };

static const struct target no_target;
static char root[] = "/tmp/resolve_test.XXXXXX";

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static void remove_machine(void)
{
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void use_machine(machine files)
{
	remove_machine();
	CHECK(!mkdir(root, 0700));
	for (; (*files)[0]; files++) {
		char *path AUTO_FREE = xasprintf("%s/%s", root, (*files)[0]);
		FILE *file;

		for (char *slash = path + sizeof(root); (slash = strchr(slash, '/')); slash++) {
			*slash = '\0';
			mkdir(path, 0700);
			*slash = '/';
		}
		file = fopen(path, "w");
		CHECK(file && fprintf(file, "%s\n", (*files)[1]) > 0 && !fclose(file));
	}
}

static void describe_attr(const struct perf_event_attr *attr, struct buf *out)
{
	const struct {
		const char *name;
		unsigned long long value;
	} parts[] = {
		{ "access", attr->bp_type },
		{ "config1", attr->config1 },
		{ "config2", attr->config2 },
		{ attr->freq ? "freq" : "period", attr->sample_period },
		{ "precise", attr->precise_ip },
	};

	buf_printf(out, " %u:%#llx", attr->type, (unsigned long long)attr->config);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i].value)
			buf_printf(out, " %s=%#llx", parts[i].name, parts[i].value);
	buf_printf(out, "%s%s%s%s%s%s%s%s", attr->exclude_user ? " -u" : "",
		   attr->exclude_kernel ? " -k" : "", attr->exclude_hv ? " -h" : "",
		   attr->exclude_guest ? " -G" : "", attr->exclude_host ? " -H" : "",
		   attr->exclude_idle ? " -idle" : "", attr->pinned ? " pinned" : "",
		   attr->exclusive ? " exclusive" : "");
}

static void describe(const struct event *event, struct buf *out)
{
	static const char *const types[] = {
		[ARG_INT] = "int", [ARG_UINT] = "uint", [ARG_STR] = "str"
	};

	buf_printf(out, "%s%s", event->in_group ? "+" : "", event->name);
	if (event->kind == EVENT_COUNTER || event->kind == EVENT_TRACEPOINT)
		describe_attr(&event->attr, out);
	if (*event->unit || event->scale != 1)
		buf_printf(out, " %g %s", event->scale, event->unit);
	for (size_t i = 0; i < event->cpus.count; i++)
		buf_printf(out, "%s%u",
			   i		      ? ","
			   : event->is_uncore ? " uncore@"
					      : " @",
			   event->cpus.ids[i]);
	if (event->merge_key)
		buf_printf(out, " #%zu %s", event->merge_key, event->box_name);
	for (size_t i = 0; i < event->nr_args; i++)
		buf_printf(out, " %s:%s%d", event->args[i].name, types[event->args[i].type],
			   event->arg_sizes[event->args[i].position]);
}

static struct event_list resolve(const char *events, const char *filter)
{
	struct event_request request = { events, filter };
	struct event_list list = { 0 };
	struct error err;

	CHECK_THAT(!resolve_events_under(root, &list, &request, &no_target, &err), "%s", err.text);
	return list;
}

static void check(const char *events, const char *expected)
{
	struct event_list list AUTO(event_list_free) = resolve(events, NULL);
	struct buf out AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < list.count; i++) {
		buf_str(&out, i ? "; " : "");
		describe(&list.events[i], &out);
	}
	CHECK_STR(buf_string(&out), expected);
}

static struct error failure_of(const char *events, const char *filter)
{
	struct event_list list AUTO(event_list_free) = { 0 };
	struct event_request request = { events, filter };
	struct error err;

	CHECK_THAT(resolve_events_under(root, &list, &request, &no_target, &err), "%s resolves",
		   events);
	return err;
}

static void check_refused(const char *marked, const char *message)
{
	char *events AUTO_FREE = without_caret(marked);
	struct error err = failure_of(events, NULL);

	check_mistake(&err, marked, message);
}

static void test_generic_events(void)
{
	check("task-clock,cs,cs", "task-clock 1:0x1 1e-06 msec; cs 1:0x3; cs 1:0x3");
	check("cpu-cycles,ref-cycles", "cpu-cycles 0:0 -G; ref-cycles 0:0x9 -G");
	check("branches,branch-misses", "branches 0:0x4 -G; branch-misses 0:0x5 -G");
	check("L1-dcache-load-misses", "L1-dcache-load-misses 3:0x10000 -G");
	check("llc-miss-store,dTLB", "llc-miss-store 3:0x10102 -G; dTLB 3:0x3 -G");
	check("branch-load-misses", "branch-load-misses 3:0x10005 -G");
	check("node-speculative-read", "node-speculative-read 3:0x206 -G");
	check("r1a8,r0x1a8", "r1a8 4:0x1a8 -G; r0x1a8 4:0x1a8 -G");
	check("runq-wait,duration_time:u", "runq-wait 1e-06 msec; duration_time:u 1 ns");
	check("cs/name=x,period=16/,cpu-clock/freq=9/",
	      "x 1:0x3 period=0x10; cpu-clock/freq=9/ 1:0 freq=0x9 1e-06 msec");
	check("mem:0x1000/8:w:u",
	      "mem:0x1000/8:w:u 5:0 access=0x2 config1=0x1000 config2=0x8 -k -h");

	check_refused("cs,^cyles", "unknown event 'cyles'; did you mean cycles");
	check_refused("iTLB-stores", "unknown event");
	check_refused("L1-dcache-", "unknown event");
	check_refused("r10000000000000000", "unknown event");
	check_refused("sched_switch", "did you mean sched:sched_switch?");
	check_refused("cs/^event=1/", "unknown term 'event'; use name, period or freq");
	check_refused("cs/^period/", "period needs a value");
}

static void test_modifiers_and_groups(void)
{
	check("cycles:u,cycles:kI", "cycles:u 0:0 -k -h -G; cycles:kI 0:0 -u -h -G -idle");
	check("cycles:G,cycles:GH,cycles:pp",
	      "cycles:G 0:0 -H; cycles:GH 0:0; cycles:pp 0:0 precise=0x2");
	check("{cs,faults:k}:uDe,cs",
	      "cs 1:0x3 -k -h pinned exclusive; +faults:k 1:0x2 -h pinned exclusive; cs 1:0x3");
	check("{sched:*},{cs}",
	      "sched:sched_switch 2:0x12c; +sched:sched_wakeup 2:0x12d; cs 1:0x3");
	check("sched:sched_switch:k", "sched:sched_switch 2:0x12c");

	check_refused("cycles:^x", "unknown modifier in 'x'");
	check_refused("{cs,^sched:sched_switch}:u", "happens only in the kernel");
	check_refused("runq-wait:u", "happens only in the kernel");
}

static void test_pmus(void)
{
	check("msr/tsc/,TSC", "msr/tsc/ 9:0; TSC 9:0");
	check("cpu/event=0x3c,umask=2,edge,name=x/", "x 4:0x4023c -G");
	check("cpu/event=0xabc/", "cpu/event=0xabc/ 4:0xa000000bc -G");
	check("cpu/config=1,config2=2/", "cpu/config=1,config2=2/ 4:0x1 config2=0x2 -G");
	check("cpu/ldlat=4,mem-loads/", "cpu/ldlat=4,mem-loads/ 4:0x1cd config1=0x4 -G");
	check("mem-loads/ldlat=4/", "mem-loads/ldlat=4/ 4:0x1cd config1=0x4 -G");
	check("cpu/open,umask=7/", "cpu/open,umask=7/ 4:0x701 -G");
	check("cpu/r1a8/,cpu/instructions/", "cpu/r1a8/ 4:0x1a8 -G; cpu/instructions/ 0:0x1 -G");
	check("msr/event=0xffffffffffffffff/",
	      "msr/event=0xffffffffffffffff/ 9:0xffffffffffffffff");

	check_refused("cpu/^umask=256/", "umask of cpu is at most 0xff");
	check_refused("cpu/event=1,^umsk=1/", "unknown term 'umsk' for cpu; did you mean umask?");
	check_refused("msr/^cycles/", "use event, name, period or freq, or an event of --list");
	check_refused("cpu/^event=x/", "event takes a number");
	check_refused("cpu/^open/", "write cpu/open,umask=N/");
	check_refused("cpu/^far=1/", "lies outside config");
	check_refused("cpu/cycles,^mem-loads/", "are two events");
	check_refused("mrs/tsc/", "no PMU or event 'mrs'; did you mean msr?");
	check_refused("tracepoint/config=1/", "SYSTEM:NAME");
	CHECK_INT(failure_of("cpu/broken/", NULL).status, STATUS_FAILED);
}

static void test_uncore_boxes(void)
{
	check("uncore_imc_2/reads/", "uncore_imc_2/reads/ 22:0x4 6.10352e-05 MiB uncore@0,8");
	check("cs,imc/event=1/", "cs 1:0x3; "
				 "imc/event=1/ 20:0x1 uncore@0,8 #2 uncore_imc_0/event=1/; "
				 "imc/event=1/ 22:0x1 uncore@0,8 #2 uncore_imc_2/event=1/; "
				 "imc/event=1/ 30:0x1 uncore@0,8 #2 uncore_imc_10/event=1/");
	check("writes", "writes 20:0x5 uncore@0,8 #1 writes [uncore_imc_0]; "
			"writes 22:0x5 uncore@0,8 #1 writes [uncore_imc_2]; "
			"writes 30:0x5 uncore@0,8 #1 writes [uncore_imc_10]");
	check("{imc_?/event=1,name=a/,imc_?/event=2,name=b/}",
	      "a 20:0x1 uncore@0,8 #1 a [uncore_imc_0]; +b 20:0x2 uncore@0,8 #3 b [uncore_imc_0]; "
	      "a 22:0x1 uncore@0,8 #1 a [uncore_imc_2]; +b 22:0x2 uncore@0,8 #3 b [uncore_imc_2]");
}

static void check_syscall(const char *name, enum syscall_side side, int number)
{
	struct event_list list AUTO(event_list_free) = resolve(name, NULL);

	CHECK_INT(list.events[0].syscall_side, side);
	CHECK_INT(list.events[0].syscall_nr, number);
}

static void test_tracepoints(void)
{
	check("*:*[hp]", "sched:sched_switch 2:0x12c; sched:sched_wakeup 2:0x12d");
	check("sched:sched_switch/name=s/", "s 2:0x12c");
	check("syscalls:*openat",
	      "syscalls:sys_enter_openat 2:0x190 dfd:int4 filename:str8 flags:uint4 mode:uint2");
	check("syscalls:*pwrite64", "syscalls:sys_enter_pwrite64 2:0x191 buf:uint8 pos:int8");
	check("syscalls:*umount", "syscalls:sys_enter_umount 2:0x192 name:str8");
	check("syscalls:*newuname", "syscalls:sys_exit_newuname 2:0x193 ret:int8");
	check("syscalls:*invented", "syscalls:sys_enter_invented 2:0x194 name:uint8");
	check_syscall("syscalls:sys_enter_openat", SYSCALL_ENTER, __NR_openat);
	check_syscall("syscalls:sys_exit_newuname", SYSCALL_EXIT, __NR_uname);
	check_syscall("syscalls:sys_enter_invented", SYSCALL_ENTER, UNKNOWN_SYSCALL);
	check_syscall("sched:sched_switch", NOT_A_SYSCALL, UNKNOWN_SYSCALL);

	check_refused("sched:sched_swich", "did you mean sched:sched_switch");
	check_refused("sched:sched_switch^(a)", "only USDT and function probes");
	check_refused("probe_libc:malloc", "uprobe:PATH:FUNCTION");
	check_refused("sched:filter", "unknown event");
	check_refused("ftrace:*", "no event matches 'ftrace:*'");
	check_refused("sched:sched_switch/^period=2/", "only a counter is sampled");
}

static void test_filters_see_each_event_s_fields(void)
{
	struct event_list list AUTO(event_list_free) = resolve("sched:*,cs", "pid == 1");
	struct event_list call AUTO(event_list_free) = resolve("syscalls:*openat", "filename ~ /*");

	CHECK_INT(list.events[0].filter->tests[0].subject.field, F_PID);
	CHECK_INT(list.events[1].filter->tests[0].subject.field, F_OWN);
	CHECK_INT(list.events[1].filter->tests[0].subject.index, 1);
	CHECK_INT(list.events[2].filter->tests[0].subject.field, F_PID);
	CHECK_INT(call.events[0].filter->tests[0].subject.index, 1);
	CHECK_STR(call.events[0].filter->tests[0].text, "/");

	struct error lacking = failure_of("sched:*", "prev_pid == 1");
	struct error untestable = failure_of("voluntary-switches", "pid == 1");

	check_mistake(&lacking, "^prev_pid == 1", "--filter for sched:sched_wakeup: unknown name");
	CHECK_CONTAINS(untestable.text, "voluntary-switches cannot be filtered");
}

static void collect_name(void *context, const struct event_name *name)
{
	struct directory *names = context;

	*ARRAY_PUSH(names->names, names->count) = xstrdup(name->name);
}

static void test_listed_names_resolve(void)
{
	struct directory names AUTO(directory_free) = { 0 };
	struct pmus pmus AUTO(pmus_free) = { 0 };
	struct buf on_pmus AUTO(buf_free) = { 0 };
	struct error err;

	pmus_read(&pmus, root);
	counter_names_each(&pmus, false, collect_name, &names);
	CHECK(!tracepoint_names_each(root, collect_name, &names, &err));
	for (size_t i = 0; i < names.count; i++) {
		if (strchr(names.names[i], '/')) {
			buf_printf(&on_pmus, "%s ", names.names[i]);
		} else {
			struct event_list list AUTO(event_list_free) =
				resolve(names.names[i], NULL);

			CHECK_INT(list.count, 1);
			CHECK_STR(list.events[0].name, names.names[i]);
		}
	}
	CHECK_STR(buf_string(&on_pmus), "cpu/broken/ cpu/mem-loads/ cpu/open/ msr/tsc/ "
					"uncore_imc/reads/ uncore_imc/writes/ ");
}

#ifdef __x86_64__
static void test_vendor_names(void)
{
	check("br_inst_retired.near_call:u", "br_inst_retired.near_call:u 4:0x2c4 -k -h -G");
	check("BR_INST_RETIRED:NEAR_CALL", "BR_INST_RETIRED:NEAR_CALL 4:0x2c4 -G");
	check("skl::UOPS_ISSUED:ANY:c=1", "skl::UOPS_ISSUED:ANY:c=1 4:0x100010e -G");
	check("cpu/uops_issued.any,edge/", "cpu/uops_issued.any,edge/ 4:0x4010e -G");
	check_refused("br_inst_retired.far", "see --list 'br_inst_retired*'");
	check_refused("br_inst_retird.near_call", "did you mean br_inst_retired.near_call");
}
#endif

static void test_hybrid_cpu(void)
{
	check("cycles:u,task-clock",
	      "cpu_atom/cycles/u 0:0xa00000000 -k -h -G @2,5; "
	      "cpu_core/cycles/u 0:0x400000000 -k -h -G @0,1; task-clock 1:0x1 1e-06 msec");
	check("LLC-loads/period=2/",
	      "cpu_atom/LLC-loads,period=2/ 3:0xa00000002 period=0x2 -G @2,5; "
	      "cpu_core/LLC-loads,period=2/ 3:0x400000002 period=0x2 -G @0,1");
	check("r3c", "cpu_atom/r3c/ 10:0x3c -G @2,5; cpu_core/r3c/ 4:0x3c -G @0,1");
	check("cpu_atom/instructions/", "cpu_atom/instructions/ 0:0xa00000001 -G @2,5");
	check("slots", "cpu_core/slots/ 4:0x400 -G @0,1");
	check("cpu_*/event=1/",
	      "cpu_atom/event=1/ 10:0x1 -G @2,5; cpu_core/event=1/ 4:0x1 -G @0,1");
	check("{r1,cs,r2}:D",
	      "cpu_atom/r1/ 10:0x1 -G pinned @2,5; +cpu_atom/r2/ 10:0x2 -G pinned @2,5; "
	      "cpu_core/r1/ 4:0x1 -G pinned @0,1; +cpu_core/r2/ 4:0x2 -G pinned @0,1; cs 1:0x3 pinned");
	check_refused("cpu/event=1/", "cpu_core");
}

/* No kernel has PMUs of these types, so each refuses their generic events as an old one would. */
static void test_generic_events_by_their_own_names(void)
{
	check("branch-instructions:u", "big/branch-instructions/u 1000:0x21 -k -h -G @0; "
				       "little/branch-instructions/u 1001:0xc -k -h -G @1");
	check("big/l1d-read-miss/,little/l1d-read-miss/",
	      "big/l1d-read-miss/ 1000:0x3 -G @0; little/l1d-read-miss/ 3:0x3e900010000 -G @1");
}

static void check_topdown(const char *events, const char *expected)
{
	struct event_list list AUTO(event_list_free) = resolve(events, NULL);
	struct buf out AUTO(buf_free) = { 0 };

	topdown_arrange(&list);
	for (size_t i = 0; i < list.count; i++) {
		buf_str(&out, !i ? "" : list.events[i].in_group ? "+" : " ");
		buf_str(&out, list.events[i].name);
	}
	CHECK_STR(buf_string(&out), expected);
}

static void test_topdown_metrics_follow_slots(void)
{
	check_topdown("cs,r8000,cycles,r8700,r8800", "cs slots+r8000+r8700 cycles r8800");
	check_topdown("r8000,cs,slots,slots", "slots+r8000 cs slots");
	check_topdown("r8000,r8000,r8100:u,r8200", "slots+r8000+r8200 slots+r8000 slots:u+r8100:u");
	check_topdown("{cs,r8000,r400},{cycles,r8100},r8200",
		      "r400+r8000+cs slots+r8100+cycles slots+r8200");
	check_topdown("{cycles,slots},r8000", "cycles+slots slots+r8000");
}

static void test_one_core_pmu_with_a_cpu_list(void)
{
	check("cycles,armv8_pmuv3/event=8/", "cycles 0:0 -G; armv8_pmuv3/event=8/ 8:0x8 -G");
	check_refused("cpu/event=8/", "did you mean armv8_pmuv3_0?");
	CHECK_CONTAINS(failure_of("sched:*", NULL).text, "cannot read the kernel's tracepoints");
}

int main(void)
{
	/* Vendor names are those of Skylake, whatever CPU this is. */
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	CHECK(mkdtemp(root) && !atexit(remove_machine));
	use_machine(server);
	test_generic_events();
	test_modifiers_and_groups();
	test_pmus();
	test_uncore_boxes();
	test_tracepoints();
	test_filters_see_each_event_s_fields();
#ifdef __x86_64__
	test_vendor_names();
#endif
	test_listed_names_resolve();
	check_topdown("r8000", "r8000");
	use_machine(hybrid);
	test_hybrid_cpu();
	use_machine(ice_lake);
	test_topdown_metrics_follow_slots();
	use_machine(big_little);
	test_generic_events_by_their_own_names();
	use_machine(arm);
	test_one_core_pmu_with_a_cpu_list();
	return 0;
}
