// SPDX-License-Identifier: MIT
#include "parse/trace/tracepoint.h"

#include "base/mem.h"
#include "check.h"
#include "parse/trace/tracepoint_printer.h"
#include "random.h"

#define FIELDS                                                                 \
	"name: demo\nID: 361\nformat:\n"                                       \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"           \
	"\tfield:char comm[4];\toffset:8;\tsize:4;\tsigned:0;\n"               \
	"\tfield:int n;\toffset:12;\tsize:4;\tsigned:1;\n"                     \
	"\tfield:long state;\toffset:16;\tsize:8;\tsigned:1;\n"                \
	"\tfield:const void * p;\toffset:24;\tsize:8;\tsigned:0;\n"            \
	"\tfield:unsigned long v[1];\toffset:32;\tsize:8;\tsigned:0;\n"        \
	"\tfield:__data_loc char[] name;\toffset:40;\tsize:4;\tsigned:0;\n"    \
	"\tfield:__rel_loc u8[] blob;\toffset:44;\tsize:4;\tsigned:0;\n"       \
	"\tfield:u8 ip[4];\toffset:48;\tsize:4;\tsigned:0;\n\n"
#define AS_FIELDS \
	"comm=full n=-2 state=258 p=0x1234 v=0500000000000000 name=abc blob=6162 ip=7f000001"

static const struct demo {
	uint64_t common;
	char comm[4];
	int32_t n;
	int64_t state;
	uint64_t p, v;
	uint32_t name, blob;
	uint8_t ip[4];
	char tail[4];
} demo = { 0, "full", -2, 0x102, 0x1234, 5, 4 << 16 | 52, 2 << 16 | 4, { 127, 0, 0, 1 }, "abc" };

static const char *name_address(void *context UNUSED, uint64_t address, uint64_t *offset)
{
	*offset = address - 0x1200;
	return address % 2 ? NULL : "function";
}

static struct tracepoint *parse(const char *print)
{
	static const struct kernel_names names = { name_address, NULL };
	char *format AUTO_FREE = xasprintf("%sprint fmt: %s\n", FIELDS, print);
	struct error err;
	struct tracepoint *tracepoint = tracepoint_parse(format, &err);

	CHECK_THAT(tracepoint, "%s", err.text);
	tracepoint->kernel_names = &names;
	return tracepoint;
}

static const char *text_of(const char *print, size_t size)
{
	struct tracepoint *tracepoint = parse(print);
	void *raw AUTO_FREE = xmemdup(&demo, size);
	static struct buf text;

	text.len = 0;
	tracepoint_text(tracepoint, raw, size, &text);
	tracepoint_free(tracepoint);
	return buf_string(&text);
}

#define TEXT(print) text_of(print, sizeof(demo))
#define STATES                                                                               \
	"(REC->state & ((1 << 8) - 1)) ? __print_flags(REC->state & ((1 << 8) - 1), \"|\", " \
	"{ 1, \"S\" }, { 2, \"D\" }) : \"R\", REC->state & (1 << 8) ? \"+\" : \"\""

static void test_text(void)
{
	CHECK_STR(TEXT("\"%s %s %03d %lx\", REC->comm, __get_str(name), REC->n, REC->v[0]"),
		  "full abc -02 5");
	CHECK_STR(TEXT("\"state=%s%s\", " STATES), "state=D+");
	CHECK_STR(TEXT("\"%p %ps %pS\", REC->p, REC->p, REC->p"), "0x1234 function function+0x34");
	CHECK_STR(TEXT("\"%pI4 %s\", REC->ip, __print_hex(REC->ip, 2)"), "127.0.0.1 7f 00");
	CHECK_STR(TEXT("\"%ld%%\", REC->state / 2"), "129%");
}

static void test_fallback(void)
{
	static const char *const unusable[] = {
		"",
		"\"%d",
		"\"%d\", unknown(REC->n)",
		"\"%d\", REC->missing",
		"\"%d\", 1 / 0",
		"\"%d\", 1 % NAME",
		"\"%d\", REC->n / REC->v[0]",
		"\"%d\", REC->v[REC->n]",
		"\"%d\", REC->v[99999999]",
		"\"%d\", sizeof(int)",
		"\"%999999999d\", REC->n",
		"\"%*d\", REC->n, REC->n",
		"\"%n\", REC->p",
		"\"%s\", __print_hex(REC->ip, REC->n)",
		"\"%s\", __print_array(REC->ip, 99999999, 8)",
		"\"%s\", \"\t%c\"",
	};
	struct buf deep AUTO(buf_free) = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(unusable); i++)
		CHECK_THAT(!strcmp(TEXT(unusable[i]), AS_FIELDS), "used %s", unusable[i]);
	buf_str(&deep, "\"%d\", ");
	buf_fill(&deep, '(', 100000);
	buf_char(&deep, '1');
	buf_fill(&deep, ')', 100000);
	CHECK_STR(TEXT(buf_string(&deep)), AS_FIELDS);
	CHECK_STR(text_of("\"%s\", __get_str(name)", 16),
		  "comm=full n=-2 state=? p=? v=? name=? blob=? ip=?");
	for (size_t size = 1; size < sizeof(demo); size++)
		CHECK_CONTAINS(text_of("\"%s\", __get_str(name)", size), "name=?");
}

static void test_shortcut_agrees_with_the_library(void)
{
	struct tracepoint *tracepoint = parse(
		"\"%d %u %x %5d %08x %03d|%ld %llu %lx %Lu %p %s %s|%s%s %lx %hd %ps %pS\", REC->n, REC->n, "
		"REC->n, REC->n, REC->n, REC->n, REC->state, (unsigned long long)REC->state, "
		"REC->v[0], REC->p, REC->p, REC->comm, __get_str(name), " STATES
		", REC->n, REC->n, REC->p, (void *)REC->v[0]");
	struct buf fast AUTO(buf_free) = { 0 };
	struct buf slow AUTO(buf_free) = { 0 };

	for (int i = 0; i < 20000; i++) {
		struct demo record = demo;

		record.n = (int32_t)(uint32_t)(random() * 2) >> random_below(32);
		record.state = (int64_t)((uint64_t)random() << 33) >> random_below(64);
		record.p = record.v = (uint64_t)record.state >> random_below(64);
		record.comm[random_below(4)] = '\0';
		fast.len = slow.len = 0;
		tracepoint_text(tracepoint, &record, sizeof(record), &fast);
		CHECK(tracepoint->shortcut);
		CHECK(tracepoint_printer_print(tracepoint->printer, &record, sizeof(record),
					       &slow));
		CHECK_STR(buf_string(&fast), buf_string(&slow));
	}
	tracepoint_free(tracepoint);
}

static void test_damaged_formats(void)
{
	static const char *const damaged[] = {
		"name: x\n",
		"ID: 1\n\tfield:int;\toffset:8;\tsize:4;\n",
		"ID: 1\n\tfield:int n;\toffset:-8;\tsize:4;\n",
		"ID: 1\n\tfield:int n;\toffset:8;\n",
		"ID: 1\n\tfield:int n];\toffset:8;\tsize:4;\n",
		"ID: 1\n\tfield:__data_loc char[] n;\toffset:8;\tsize:1;\n",
	};
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++)
		CHECK_THAT(!tracepoint_parse(damaged[i], &err), "took %s", damaged[i]);
}

static void test_common_fields_of_rt_kernels(void)
{
	static const char format[] =
		"ID: 1\nformat:\n"
		"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
		"\tfield:unsigned char common_preempt_lazy_count;\toffset:8;\tsize:1;\tsigned:0;\n\n"
		"\tfield:int common_sense;\toffset:12;\tsize:4;\tsigned:1;\n";
	struct error err;
	struct tracepoint *tracepoint = tracepoint_parse(format, &err);

	CHECK_THAT(tracepoint, "%s", err.text);
	CHECK(tracepoint->nr_fields == 1 && !strcmp(tracepoint->fields[0].name, "common_sense"));
	tracepoint_free(tracepoint);
}

int main(void)
{
	random_start();
	test_text();
	test_fallback();
	test_shortcut_agrees_with_the_library();
	test_damaged_formats();
	test_common_fields_of_rt_kernels();
	return 0;
}
