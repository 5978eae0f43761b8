/* SPDX-License-Identifier: MIT */
/*
 * A stream with one of everything. tests/fixtures/recordings/version-1.data holds just this, so
 * neither may change.
 */
#pragma once

#include "model/record.h"

static const struct stream_host sample_hosts[] = {
	{ "alpha", "6.12.0", "btscript -w alpha.data -- ./app", true, 1700000000000000000 },
	{ "beta", "6.1.0", "btscript -w beta.data -p 200", true, 1700000000000000000 },
};

static const struct stream_field sample_probe_args[] = {
	{ "id", VALUE_ANY },	{ "size", VALUE_ANY },	{ "flags", VALUE_ANY },
	{ "ratio", VALUE_ANY }, { "exact", VALUE_ANY }, { "path", VALUE_ANY },
	{ "key", VALUE_ANY }
};
static const struct stream_field sample_return_args[] = { { "retval", VALUE_ANY } };
static const struct stream_field sample_enter_args[] = { { "fd", VALUE_ANY } };
static const struct stream_field sample_exit_args[] = { { "ret", VALUE_ANY } };

static const char sample_format[] =
	"name: tick\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:int level;\toffset:8;\tsize:4;\tsigned:1;\n"
	"\tfield:void * site;\toffset:16;\tsize:8;\tsigned:0;\n\n"
	"print fmt: \"at level %d in %pS\", REC->level, REC->site\n";

static inline const char *sample_look_up(void *context UNUSED, uint64_t address, uint64_t *offset)
{
	*offset = 0x10;
	return address == 0xffffffff81000010 ? "clear_page" : NULL;
}

static const struct kernel_names sample_kernel_names = { sample_look_up, NULL };

static const struct stream_event sample_events[] = {
	{ 0, STREAM_PROBE, PART_CPU | PART_IP, "sdt_app:begin", sample_probe_args, 7, NULL },
	{ 1, STREAM_RETURN_PROBE, PART_CPU | PART_IP, "probe_app:work__return", sample_return_args,
	  1, NULL },
	{ 2, STREAM_TRACEPOINT, PART_CPU, "demo:tick", NULL, 0, sample_format },
	{ 3, STREAM_SYSCALL_ENTER, PART_CPU, "syscalls:sys_enter_close", sample_enter_args, 1,
	  NULL },
	{ 4, STREAM_SYSCALL_EXIT, PART_CPU, "syscalls:sys_exit_close", sample_exit_args, 1, NULL },
	{ 5, STREAM_SAMPLE,
	  PART_CPU | PART_CPU_SHOWN | PART_PERIOD | PART_IP | PART_ADDR | PART_STACK, "page-faults",
	  NULL, 0, NULL },
};

static const struct stream_counter sample_counters[] = { { "task-clock", true }, { "cs", false } };

static const struct stream_info sample_info = {
	sample_events, ARRAY_SIZE(sample_events), sample_counters,	ARRAY_SIZE(sample_counters),
	sample_hosts,  ARRAY_SIZE(sample_hosts),  &sample_kernel_names,
};

static const struct value sample_values[] = {
	{ VALUE_INT, .i = INT64_MIN },
	{ VALUE_UINT, .u = UINT64_MAX },
	{ VALUE_HEX, .u = 0xbeef },
	{ VALUE_FLOAT, .f = -0.25 },
	{ VALUE_DOUBLE, .f = 0.1 },
	{ VALUE_STR, .len = 7, .bytes = "/a \"b\"\n" },
	{ VALUE_BYTES, .len = 3, .bytes = "\0\1\377" },
};

static const struct value sample_odd_values[] = {
	{ VALUE_INT, .i = INT64_MAX },
	{ VALUE_UINT, VALUE_UNREADABLE, .u = 0 },
	{ VALUE_HEX, .u = 0 },
	{ VALUE_FLOAT, VALUE_ABSENT, .u = 0 },
	{ VALUE_STR, VALUE_NULL, .u = 0 },
	{ VALUE_STR, VALUE_CUT, .len = 4, .bytes = "long" },
	{ VALUE_STR, .bytes = "" },
};

static const struct value sample_descriptor[] = { { VALUE_INT, .len = 4, .i = -100 } };
static const struct value sample_result[] = { { VALUE_INT, .i = -9 } };

static const struct frame sample_stack[] = {
	{ 0xffffffff81000010, 0x10, "clear_page", "[kernel.kallsyms]", NULL, false },
	{ 0x401010, 0x10, "touch", "/opt/app", "app.c:3", true },
	{ 0x401010, 0x10, "work", "/opt/app", "app.c:9", false },
	{ 0x401234, 0x34, "_ZN3app3runEv", "/opt/app", NULL, false },
	{ 0x7f0000001000, 0, NULL, NULL, NULL, false },
};

static const struct reading sample_readings[] = {
	{ 1000, 0, 0 }, { 1, 50, 50 }, { 4000, 0, 0 }, { 3, 90, 70 }
};

#define ON_ALPHA(us, thread, name)                                                 \
	.time_ns = 5000000000 + 1000 * (us), .host = &sample_hosts[0], .pid = 100, \
	.tid = (thread), .comm = name
#define ON_BETA(us)                                                                            \
	.time_ns = 5000000000 + 1000 * (us), .host = &sample_hosts[1], .pid = 200, .tid = 200, \
	.cpu = 255, .comm = "fifteen-letters"
#define IN_WORK .ip = { 0x401000, 0, "work", "/opt/app", "app.c:7", false }

#define NR_SAMPLE_RECORDS 13

static const struct record *const sample_records = (const struct record[NR_SAMPLE_RECORDS]){
	{ RECORD_COMM, ON_ALPHA(0, 100, "app"), .by_exec = true },
	{ RECORD_FORK, ON_ALPHA(1, 101, "app"), .parent_pid = 100, .parent_tid = 100 },
	{ RECORD_COMM, ON_ALPHA(2, 101, "worker 1") },
	{ RECORD_EVENT, ON_ALPHA(3, 101, "worker 1"), .cpu = 1, .event = &sample_events[0], IN_WORK,
	  .args = sample_values, .counters = &sample_readings[0] },
	{ RECORD_EVENT, ON_ALPHA(5, 101, "worker 1"), .event = &sample_events[0], IN_WORK,
	  .args = sample_odd_values, .counters = &sample_readings[2] },
	{ RECORD_EVENT, ON_ALPHA(8, 100, "app"), .event = &sample_events[1], IN_WORK,
	  .caller = 0x401234, .args = sample_result },
	{ RECORD_LOST, ON_ALPHA(13, 100, "app"), .lost = 3 },
	{ RECORD_EVENT, ON_BETA(21), .event = &sample_events[2],
	  .raw = "\7\0\0\0\310\0\0\0\376\377\377\377\0\0\0\0\20\0\0\201\377\377\377\377",
	  .raw_size = 24 },
	{ RECORD_EVENT, ON_BETA(34), .event = &sample_events[3], .args = sample_descriptor },
	{ RECORD_EVENT, ON_BETA(55), .event = &sample_events[4], .args = sample_result },
	{ RECORD_EVENT, ON_ALPHA(89, 100, "app"), .event = &sample_events[5], IN_WORK, .period = 10,
	  .addr = 0x7f0000002000, .stack = sample_stack, .depth = 5 },
	{ RECORD_EVENT, ON_ALPHA(144, 100, "app"), .event = &sample_events[5], IN_WORK,
	  .period = 20, .addr = 0x7f0000001000, .stack = sample_stack + 2, .depth = 2 },
	{ RECORD_EXIT, ON_ALPHA(233, 101, "worker 1"), .parent_pid = 1, .parent_tid = 1 },
};
