// SPDX-License-Identifier: MIT
/* Every format and field, on made-up records. */
#include <time.h>

#include "parse/spec/event_format.h"
#include "printed.h"

#define OPEN_FORMAT                                                    \
	"name: sys_enter_openat\nID: 9\nformat:\n"                     \
	"\tfield:int __syscall_nr;\toffset:8;\tsize:4;\tsigned:1;\n"   \
	"\tfield:int dfd;\toffset:16;\tsize:8;\tsigned:0;\n"           \
	"\tfield:const char * name;\toffset:24;\tsize:8;\tsigned:0;\n" \
	"\tfield:off_t at;\toffset:32;\tsize:8;\tsigned:0;\n"
#define WAKE_FORMAT                                              \
	"name: wake\nID: 8\nformat:\n"                           \
	"\tfield:char comm[4];\toffset:8;\tsize:4;\tsigned:0;\n" \
	"\tfield:int prio;\toffset:12;\tsize:4;\tsigned:1;\n\n"  \
	"print fmt: \"%s at %d\", REC->comm, REC->prio\n"

static const struct frame stack[] = {
	{ 0x11, 1, "inner", "/bin/app", "a.c:5", true },
	{ 0x11, 9, "f(int; char)", "/bin/app", "a.c:9", false },
	{ 0x22, 0, NULL, "/lib/libc.so.6", NULL, false },
	{ 0x33, 0, NULL, NULL, NULL, false },
};

static struct stream_info one_event(const struct stream_event *event)
{
	return (struct stream_info){
		.events = event, .nr_events = 1, .hosts = &alpha, .nr_hosts = 1
	};
}

static const char *print_one(struct record record, struct style style)
{
	struct stream_info info = one_event(record.event);

	capture_start(&info, (struct chain_options){ .script.style = style });
	feed(record);
	return capture_end();
}

#define PRINT(record, ...) print_one(record, (struct style){ __VA_ARGS__ })

static void test_fields(void)
{
	const struct stream_event probe = { 0,	       STREAM_PROBE,	 PROBE_PARTS,
					    "sdt_a:b", FIELDS({ "id" }), 1 };
	const struct value *args = ARGS(INT(-5));
	struct record record = hit(&probe, 12000345678, 21, args);

	record.ip = stack[1];
	CHECK_STR(PRINT(record, 0),
		  "             app      21 [001]    12.000345: sdt_a:b: (11) id=-5");
	CHECK_STR(PRINT(record, .nanoseconds = true, .fields = fields("+pid,-cpu,-trace")),
		  "             app      20/21         12.000345678: sdt_a:b: ");
	CHECK_STR(
		PRINT(record, .fields = fields("deltatime,reltime,time,tod,pid,host,period")),
		"alpha      20 1970-01-02 00:00:12.000345    12.000345:     0.000000:     0.000000: "
		"         1 ");
	CHECK_STR(PRINT(record, .fields = fields("trace,ip,symoff,dso,srcline")),
		  "(11) id=-5               11 f(int; char)+0x9 (/bin/app)\n  a.c:9");
	CHECK_STR(PRINT(record, .fields = fields("hw:comm")),
		  "             app      21 [001]    12.000345: sdt_a:b: (11) id=-5");
	CHECK_STR(PRINT(record, .fields = fields("trace:tid")), "     21 ");
	CHECK_STR(
		PRINT(record, FORMAT_JSON, .time_mode = TIME_DELTA, .fields = fields("+tod,+ip")),
		"{\"time_ns\":12000345678,\"deltatime_ns\":0,\"tod\":\"1970-01-02 00:00:12.000345\","
		"\"comm\":\"app\",\"pid\":20,\"tid\":21,\"cpu\":1,\"event\":\"sdt_a:b\","
		"\"args\":{\"id\":-5},\"ip\":\"0x11\"}");
	CHECK_STR(
		PRINT(record, FORMAT_CSV, .time_mode = TIME_RELATIVE),
		"comm,pid,tid,cpu,time,reltime,event,id\napp,20,21,1,12.000345,0.000000,sdt_a:b,-5");
	CHECK_STR(PRINT(record, FORMAT_CSV, ".", .fields = fields("tid,time")),
		  "tid.time\n21.\"12.000345\"");
	CHECK_STR(
		PRINT(record, .header = true, .fields = fields("event")),
		"# ========\n# hostname : alpha\n# os release : 6.1.0\n# cmdline : btscript ./app\n"
		"# event : name = sdt_a:b, args = id\n# ========\n#\nsdt_a:b: ");
}

static void test_values(void)
{
	const struct stream_field *names =
		FIELDS({ "u" }, { "x" }, { "f" }, { "d" }, { "nan" }, { "b" }, { "cut" },
		       { "null" }, { "bad" }, { "no" });
	const struct stream_event probe = { 0, STREAM_RETURN_PROBE, PROBE_PARTS, "p", names, 10 };
	const struct value args[] = {
		{ VALUE_UINT, .u = UINT64_MAX },
		{ VALUE_HEX, .u = 255 },
		{ VALUE_FLOAT, .f = 0.1F },
		{ VALUE_DOUBLE, .f = 0.1 + 0.2 },
		{ VALUE_DOUBLE, .f = NAN },
		{ VALUE_BYTES, .len = 2, .bytes = "\0\xfe" },
		{ VALUE_STR, VALUE_CUT, 2, .bytes = "abc" },
		{ VALUE_STR, VALUE_NULL },
		{ VALUE_INT, VALUE_UNREADABLE },
		{ VALUE_INT, VALUE_ABSENT },
	};
	struct record record = hit(&probe, 0, 21, args);

	record.caller = 0x99;
	CHECK_STR(PRINT(record, .fields = fields("trace")),
		  "(4010 <- 99) u=18446744073709551615 x=0xff f=0.1 d=0.30000000000000004 nan=nan "
		  "b=00fe cut=\"ab\"... null=NULL bad=?");
	CHECK_STR(
		PRINT(record, FORMAT_JSON, .fields = fields("trace")),
		"{\"args\":{\"u\":18446744073709551615,\"x\":\"0xff\",\"f\":0.1,"
		"\"d\":0.30000000000000004,\"nan\":null,\"b\":\"00fe\",\"cut\":\"ab\",\"null\":null,"
		"\"bad\":null},\"truncated\":[\"cut\"]}");
	CHECK_STR(PRINT(record, FORMAT_CSV, .fields = fields("trace")),
		  "u,x,f,d,nan,b,cut,null,bad,no\n"
		  "18446744073709551615,0xff,0.1,0.30000000000000004,nan,00fe,ab...,NULL,?,");
}

static void test_escaping(void)
{
	const struct stream_event probe = {
		0, STREAM_PROBE, PART_CPU, "e\n", FIELDS({ "s\x1b" }), 1
	};
	const struct value *args = ARGS(STR("=\"a,\n\xff\xc3\xa9"));
	struct record record = hit(&probe, 0, 21, args);
	struct field_choice few = fields("comm,event,trace");

	strcpy(record.comm, "a b;\"\n");
	CHECK_STR(PRINT(record, .fields = few),
		  "         a b;\"\\n e\\n: (4010) s\\x1b=\"=\\\"a,\\n\\xff\xc3\xa9\"");
	CHECK_STR(PRINT(record, FORMAT_JSON, .fields = few),
		  "{\"comm\":\"a b;\\\"\\n\",\"event\":\"e\\n\","
		  "\"args\":{\"s\\u001b\":\"=\\\"a,\\n\xef\xbf\xbd\xc3\xa9\"}}");
	CHECK_STR(PRINT(record, FORMAT_CSV, .fields = few),
		  "comm,event,s\\x1b\n\"a b;\"\"\\n\",e\\n,\"'=\"\"a,\\n\\xff\xc3\xa9\"");
	CHECK_STR(PRINT(record, FORMAT_FOLDED), "a_b:\"\\n 1");
}

static void test_kernel_events(void)
{
	struct stream_field args[] = { { "dfd" }, { "name" }, { "at" } };
	struct stream_event enter = {
		0, STREAM_SYSCALL_ENTER, PART_CPU, "in", args, 3, OPEN_FORMAT
	};
	const struct stream_event leave = { 0,	   STREAM_SYSCALL_EXIT, PART_CPU,
					    "out", FIELDS({ "ret" }),	1 };
	struct stream_event wake AUTO(event_format_free) = { 0, STREAM_TRACEPOINT, PART_CPU, "wake",
							     .format = WAKE_FORMAT };
	struct field_choice trace = fields("trace");
	struct record record = hit(&wake, 0, 21, NULL);
	struct error err;

	CHECK(!event_apply_format(&enter, &err) && !event_apply_format(&wake, &err));
	CHECK_STR(PRINT(hit(&enter, 0, 21, ARGS(INT(-100), STR("/x"), INT(-1))), .fields = trace),
		  "dfd: 0xffffff9c, name: \"/x\", at: 0xffffffffffffffff");
	CHECK_STR(PRINT(hit(&enter, 0, 21, ARGS(INT(0), STR(""), INT(18))), .fields = trace),
		  "dfd: 0x00000000, name: \"\", at: 0x00000012");
	CHECK_STR(PRINT(hit(&leave, 0, 21, ARGS(INT(-2))), .fields = trace), "0xfffffffffffffffe");
	record.raw = "........a\nbc\xff\xff\xff\xff";
	record.raw_size = 16;
	CHECK_STR(PRINT(record, .fields = trace), "a\\nbc at -1");
	CHECK_STR(PRINT(record, FORMAT_JSON, .fields = trace),
		  "{\"args\":{\"comm\":\"a\\nbc\",\"prio\":-1}}");
	CHECK_STR(PRINT(record, FORMAT_CSV, .fields = fields("comm,trace")),
		  "comm,arg_comm,prio\napp,a\\nbc,-1");
}

static void test_samples(void)
{
	const struct stream_event cycles = { 0, STREAM_SAMPLE,
					     PROBE_PARTS | PART_PERIOD | PART_ADDR | PART_STACK,
					     "cycles" };
	struct record record = hit(&cycles, 1000, 21, NULL);

	record.ip = stack[1];
	record.period = 500;
	record.addr = 0xabc;
	record.stack = stack;
	record.depth = ARRAY_SIZE(stack);
	CHECK_STR(PRINT(record, 0), "app      21     0.000001:        500 cycles: \n"
				    "\t              11 inner+0x1 (inlined)\n"
				    "\t              11 f(int; char)+0x9 (/bin/app)\n"
				    "\t              22 [unknown] (/lib/libc.so.6)\n"
				    "\t              33 [unknown] ([unknown])\n");
	CHECK_STR(PRINT(record, .hide_stacks = true, .fields = fields("+cpu,+addr")),
		  "             app      21 [001]     0.000001:        500 cycles:              abc"
		  "               11 f(int; char)+0x9 (/bin/app)");
	CHECK_STR(PRINT(record, FORMAT_FOLDED), "app;[unknown];[libc.so.6];f(int: char);inner 500");
	CHECK_STR(PRINT(record, FORMAT_FOLDED, .hide_stacks = true, .fields = fields("+tid")),
		  "app-21;f(int: char) 500");
	CHECK_STR(PRINT(record, FORMAT_CSV, .fields = fields("period,addr,ip,symoff,srcline")),
		  "period,addr,ip,sym,symoff,srcline,stack\n"
		  "500,0xabc,0x11,f(int; char),9,a.c:9,inner;f(int; char);[unknown];[unknown]");
	record.stack += 2;
	record.depth = 1;
	CHECK_STR(PRINT(record, FORMAT_JSON, .fields = fields("-comm,-pid,-tid,-cpu,-time")),
		  "{\"event\":\"cycles\",\"args\":{},\"period\":500,\"ip\":\"0x11\","
		  "\"sym\":\"f(int; char)\",\"dso\":\"/bin/app\","
		  "\"stack\":[{\"ip\":\"0x22\",\"sym\":null,\"dso\":\"/lib/libc.so.6\"}]}");
}

static const char *print_stream(struct style style)
{
	const struct stream_event events[] = {
		{ 0, STREAM_PROBE, PART_CPU, "a", FIELDS({ "x" }, { "y" }), 2 },
		{ 1, STREAM_PROBE, PART_CPU, "long", FIELDS({ "z" }, { "x" }), 2 },
	};
	struct stream_info info = one_event(events);
	struct record renamed = hit(&events[1], 4500, 20, ARGS(INT(3), INT(4)));

	info.nr_events = 2;
	strcpy(renamed.comm, "new");
	capture_start(&info, (struct chain_options){ .script.style = style });
	feed(notice(RECORD_FORK, 1000, 20));
	feed(hit(&events[0], 2000, 20, ARGS(INT(1), INT(2))));
	feed(notice(RECORD_LOST, 3000, 20));
	feed(renamed);
	feed(notice(RECORD_COMM, 5000, 20));
	feed(notice(RECORD_EXIT, 6000, 20));
	return capture_end();
}

#define STREAM(...) print_stream((struct style){ __VA_ARGS__ })

static void test_streams(void)
{
	CHECK_STR(STREAM(.fields = fields("comm,event")),
		  "             app    a: \n             new long: ");
	CHECK_STR(STREAM(.fields = fields("time"), .time_mode = TIME_DELTA, .show_lost = true,
			 .show_tasks = true),
		  "    0.000000: PERF_RECORD_FORK(20:20):(3:3)\n    0.000000: \n"
		  "    0.000001: PERF_RECORD_LOST lost 7\n    0.000002: \n"
		  "    0.000000: PERF_RECORD_COMM: app:20/20\n"
		  "    0.000001: PERF_RECORD_EXIT(20:20):(3:3)");
	CHECK_STR(STREAM(FORMAT_JSON, .fields = fields("tid"), .show_tasks = true),
		  "{\"tid\":20,\"task\":\"fork\",\"parent_pid\":3,\"parent_tid\":3}\n{\"tid\":20}\n"
		  "{\"lost\": 7}\n{\"tid\":20}\n{\"tid\":20,\"task\":\"comm\"}\n"
		  "{\"tid\":20,\"task\":\"exit\",\"parent_pid\":3,\"parent_tid\":3}");
	CHECK_STR(STREAM(FORMAT_CSV, "::", .fields = fields("event,trace")),
		  "event::x::y::z\na::1::2::\nlong::4::::3");
	CHECK_STR(STREAM(FORMAT_FOLDED), "a;app 1\nlong;new 1");
	CHECK_STR(
		STREAM(FORMAT_CHROME),
		"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		" {\"ph\":\"M\",\"name\":\"process_name\",\"pid\":20,\"tid\":20,\"args\":{\"name\":\"app\"}}\n"
		",{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":20,\"tid\":20,\"args\":{\"name\":\"app\"}}\n"
		",{\"ph\":\"i\",\"name\":\"a\",\"pid\":20,\"tid\":20,\"ts\":2.000,\"s\":\"t\",\"args\":{\"x\":1,\"y\":2}}\n"
		",{\"ph\":\"i\",\"name\":\"lost\",\"pid\":0,\"tid\":0,\"ts\":3.000,\"s\":\"g\",\"args\":{\"lost\":7}}\n"
		",{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":20,\"tid\":20,\"args\":{\"name\":\"new\"}}\n"
		",{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":20,\"tid\":20,\"args\":{\"name\":\"new\"}}\n"
		",{\"ph\":\"i\",\"name\":\"long\",\"pid\":20,\"tid\":20,\"ts\":4.500,\"s\":\"t\",\"args\":{\"z\":3,\"x\":4}}\n"
		"]}");
}

static void test_fields_that_were_not_recorded(void)
{
	const struct stream_event sample = { 0, STREAM_SAMPLE, PART_IP, "cycles" };
	struct stream_info info = one_event(&sample);
	struct chain_options options = { .script.style.fields = fields("+cpu") };
	struct error err;

	CHECK(!script_open(&options.script, &info, &err));
	CHECK_CONTAINS(err.text, "has the field cpu");
	CHECK_INT(err.status, STATUS_USAGE);
	info.hosts = &(struct stream_host){ .name = "old" };
	options.script.style.fields = fields("+tod");
	CHECK(!script_open(&options.script, &info, &err));
	CHECK_CONTAINS(err.text, "does not tell the time of day");
}

int main(void)
{
	setenv("TZ", "UTC", 1);
	tzset();
	test_fields();
	test_values();
	test_escaping();
	test_kernel_events();
	test_samples();
	test_streams();
	test_fields_that_were_not_recorded();
	return 0;
}
