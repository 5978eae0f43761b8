// SPDX-License-Identifier: MIT
#include "parse/spec/event_spec.h"

#include <inttypes.h>

#include "caret.h"
#include "random.h"

/* One event as typed, and all that the parser must have made of it. */
static const struct form {
	const char *text;
	const char *parsed;
} forms[] = {
	{ "cycles", "name cycles" },
	{ "L1-dcache-load-misses", "name L1-dcache-load-misses" },
	{ "r1a8:u", "name r1a8 flags=0x1" },
	{ "cycles:kpp", "name cycles flags=0x2 precision=2" },
	{ "cs:ukhIGHPDWeb", "name cs flags=0x7ff" },
	{ "inst_retired.any_p", "name inst_retired.any_p" },
	{ "skl::UOPS_ISSUED:ANY:c=1:k", "name skl::UOPS_ISSUED:ANY:c=1 flags=0x2" },
	{ "msr/tsc/", "name msr /tsc/" },
	{ "ibs_op//p", "name ibs_op // precision=1" },
	{ "cpu/event=0x3c,edge,name=x/k", "name cpu /event=0x3c;edge;name=x/ flags=0x2" },
	{ "cpu/ event=1 , name='a,b/c}' /:u", "name cpu /event=1;name=a,b/c}/ flags=0x1" },
	{ "sched:sched_switch", "tracepoint sched sched_switch" },
	{ "sys*:*_read:u", "tracepoint sys* *_read flags=0x1" },
	{ "kmem:kfree/name=f/", "tracepoint kmem kfree /name=f/" },
	{ "probe_app:step(n:hex)", "tracepoint probe_app step 1 positions n@0:3" },
	{ "mem:0x1000", "breakpoint 0x1000/4 access=3" },
	{ "mem:4096/8:w:u", "breakpoint 0x1000/8 access=2 flags=0x1" },
	{ "mem:0xff:x", "breakpoint 0xff/8 access=4" },
	{ "mem:0xff:k", "breakpoint 0xff/4 access=3 flags=0x2" },
	{ "mem:0x10/2:wr/name=b/", "breakpoint 0x10/2 access=3 /name=b/" },
	{ "memcg:mod_state", "tracepoint memcg mod_state" },
	{ "sdt_app:up", "usdt app up" },
	{ "sdt_*:gc__*:u", "usdt * gc__* flags=0x1" },
	{ "sdt_app:none()", "usdt app none 0 positions" },
	{ "sdt_app:begin(id, _ ,path: str)", "usdt app begin 3 positions id@0:0 path@2:5" },
	{ "sdt_a:b(i:int,u:uint,h:hex,f:float,_)", "usdt a b 5 positions i@0:1 u@1:2 h@2:3 f@3:4" },
	{ "sdt_a:b(s:str[n],b:bytes[0x10],n)", "usdt a b 3 positions s@0:5[n] b@1:6[16] n@2:0" },
	{ "sdt_a:b(s:s32,u:u8,x:x64)", "usdt a b 3 positions s@0:1/4 u@1:2/1 x@2:3/8" },
	{ "usdt:/opt/a b,{c}/lib.so:p:n", "usdt /opt/a b,{c}/lib.so p n" },
	{ "usdt:./12\\:30/app:p:n(x)", "usdt ./12:30/app p n 1 positions x@0:0" },
	{ "uprobe:./app:ns::run", "uprobe ./app ns::run" },
	{ "uprobe:app:net/http.\\(\\*T\\).Do(t)",
	  "uprobe app net/http.\\(\\*T\\).Do 1 positions t@0:0" },
	{ "uretprobe:libc:mall*(p:hex)", "uretprobe libc mall* 1 positions p@0:3" },
};

static void describe_args(const struct event_spec *spec, struct buf *out)
{
	buf_printf(out, " %zu positions", spec->nr_positions);
	for (size_t i = 0; i < spec->nr_args; i++) {
		const struct event_arg *arg = &spec->args[i];

		buf_printf(out, " %s@%d:%d", arg->name, arg->position, arg->type);
		if (arg->size)
			buf_printf(out, "/%u", arg->size);
		if (arg->length)
			buf_printf(out, "[%u]", arg->length);
		if (arg->length_name)
			buf_printf(out, "[%s]", arg->length_name);
	}
}

static char *describe(const struct event_spec *spec)
{
	static const char *const kinds[] = { "name", "tracepoint", "breakpoint",
					     "usdt", "uprobe",	   "uretprobe" };
	const char *words[] = { spec->path, spec->scope, spec->name };
	struct buf out = { 0 };

	buf_str(&out, kinds[spec->kind + spec->probe_kind]);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (words[i])
			buf_printf(&out, " %s", words[i]);
	if (spec->kind == SPEC_BREAKPOINT)
		buf_printf(&out, " %#" PRIx64 "/%" PRIu64 " access=%u", spec->address, spec->length,
			   spec->access);
	buf_str(&out, spec->has_terms ? " /" : "");
	for (size_t i = 0; i < spec->terms.count; i++) {
		const struct spec_term *term = &spec->terms.items[i];

		buf_printf(&out, "%s%s%s%s", i ? ";" : "", term->name, term->value ? "=" : "",
			   term->value ? term->value : "");
	}
	buf_str(&out, spec->has_terms ? "/" : "");
	if (spec->modifiers.flags)
		buf_printf(&out, " flags=%#x", spec->modifiers.flags);
	if (spec->modifiers.precision)
		buf_printf(&out, " precision=%u", spec->modifiers.precision);
	if (spec->has_args)
		describe_args(spec, &out);
	return buf_string(&out);
}

static struct event_specs parse(const char *text)
{
	struct event_specs specs = { 0 };
	struct error err;

	CHECK_THAT(!event_specs_parse(&specs, text, &err), "%s", err.text);
	return specs;
}

struct member {
	const struct form *form;
	size_t offset;
	bool in_group;
	bool ends_group;
};

static size_t random_list(struct buf *text, struct member *members)
{
	static const char *const commas[] = { ",", ",", ", ", " ,\n\t" };
	size_t count = 0;

	for (size_t items = 1 + random_below(5); items; items--) {
		size_t group_size = random_below(2) * random_below(4);

		buf_str(text, !group_size ? "" : random_below(4) ? "{" : "named{");
		for (size_t i = 0; i < MAX(group_size, 1); i++) {
			buf_str(text, i ? RANDOM_OF(commas) : "");
			members[count] = (struct member){ &RANDOM_OF(forms), text->len, i > 0,
							  i + 1 == group_size };
			buf_str(text, members[count++].form->text);
		}
		buf_str(text, group_size ? "}" : "");
		buf_str(text, items > 1 ? RANDOM_OF(commas) : "");
	}
	return count;
}

/* Whatever surrounds an event, it is read the same, and its text is where the spec says. */
static void test_any_list_gives_back_its_members(void)
{
	for (int round = 0; round < 3000; round++) {
		struct buf text AUTO(buf_free) = { 0 };
		struct member members[16];
		size_t count = random_list(&text, members);
		struct event_specs specs AUTO(event_specs_free) = parse(buf_string(&text));

		CHECK_INT(specs.count, count);
		for (size_t i = 0; i < count; i++) {
			const struct event_spec *spec = &specs.items[i];
			char *parsed AUTO_FREE = describe(spec);

			CHECK_STR(parsed, members[i].form->parsed);
			CHECK_INT(spec->offset, members[i].offset);
			CHECK_INT(spec->in_group, members[i].in_group);
			CHECK_INT(spec->ends_group, members[i].ends_group);
			CHECK(!strncmp(text.data + spec->offset, spec->text, strlen(spec->text)));
		}
	}
}

static void test_a_damaged_list_is_read_or_pointed_at(void)
{
	static const char noise[] = ",{}():/[]=\\' *_u0\xff";
	int refused = 0;

	for (int round = 0; round < 10000; round++) {
		struct event_specs specs AUTO(event_specs_free) = { 0 };
		struct buf text AUTO(buf_free) = { 0 };
		struct member members[16];
		struct error err;

		random_list(&text, members);
		for (size_t i = 1 + random_below(3); i; i--)
			buf_string(&text)[random_below(text.len)] = RANDOM_OF(noise);
		if (!event_specs_parse(&specs, buf_string(&text), &err))
			continue;
		CHECK_INT(err.status, STATUS_USAGE);
		CHECK(err.text[strlen(err.text) - 1] == '^');
		refused++;
	}
	CHECK(refused > 1000 && refused < 9000);
}

static void test_a_group_adds_its_modifiers_to_each_member(void)
{
	struct event_specs specs AUTO(event_specs_free) = parse("{a:k,b:pp}:upp,c");

	CHECK_INT(specs.items[0].modifiers.flags, MODIFIER_USER | MODIFIER_KERNEL);
	CHECK_INT(specs.items[0].modifiers.precision, 2);
	CHECK_STR(specs.items[0].text, "a:k");
	CHECK_INT(specs.items[1].modifiers.flags, MODIFIER_USER);
	CHECK_INT(specs.items[1].modifiers.precision, 3);
	CHECK_INT(specs.items[2].modifiers.flags, 0);
}

static void test_mistakes(void)
{
	static const char *const mistakes[][2] = {
		{ "^", "expected an event" },
		{ "cs,^,faults", "expected an event" },
		{ "cs,^", "expected an event" },
		{ "cs ^faults", "expected a comma" },
		{ "cs^}", "expected a comma" },
		{ "{^}", "expected an event" },
		{ "{cs,faults^", "expected , or }" },
		{ "{cs,^{faults}}", "cannot hold another group" },
		{ "{cs}:^", "expected modifiers" },
		{ "{cs}:u^x", "unknown modifier 'x'" },
		{ "cycles:ppp^p", "highest precision" },
		{ "cycles:^S", "--counters" },
		{ "sched:^", "after the colon" },
		{ "cpu/event=1^", "expected /" },
		{ "cpu/event=^/", "expected a value for event" },
		{ "cpu/a,^/", "expected a term" },
		{ "cpu/name='a/^", "closing quote" },
		{ "cpu/a/^z", "unknown modifier 'z'" },
		{ "mem:^main", "expected an address" },
		{ "mem:^0x10000000000000000", "expected an address" },
		{ "mem:1/^0", "at least 1 byte" },
		{ "mem:1:^wx", "r, w, rw or x" },
		{ "mem:1:^z", "r, w, rw or x" },
		{ "sdt_app^", "write sdt_PROVIDER:NAME" },
		{ "sdt_app:^", "write sdt_PROVIDER:NAME" },
		{ "usdt:./app:name^", "write usdt:PATH:PROVIDER:NAME" },
		{ "uprobe:malloc^", "write uprobe:PATH:FUNCTION" },
		{ "uretprobe:^:f", "write uretprobe:PATH:FUNCTION" },
		{ "cycles^(a)", "only USDT and function probes" },
		{ "sdt_a:b(x^", "expected , or )" },
		{ "sdt_a:b(x,^)", "expected an argument's name" },
		{ "sdt_a:b(^1x)", "expected an argument's name" },
		{ "sdt_a:b(x,^x)", "two arguments are named x" },
		{ "sdt_a:b(_^:str)", "has no type" },
		{ "sdt_a:b(x:^string)", "unknown type 'string'" },
		{ "sdt_a:b(x:int^[4])", "only str and bytes" },
		{ "sdt_a:b(x:bytes^)", "bytes needs a length" },
		{ "sdt_a:b(x:str[^0])", "from 1 to 65535" },
		{ "sdt_a:b(x:str[^65536])", "from 1 to 65535" },
		{ "sdt_a:b(x:str[4^)", "expected ]" },
		{ "sdt_a:b(x:str[^n],_)", "no argument is named n" },
		{ "sdt_a:b(x:str[^x])", "must be an integer" },
		{ "sdt_a:b(_,_,_,_,_,_,_,_,_,_,_,_,^x)", "at most 12 arguments" },
		{ "sdt_a:b(a,b,c,d,e,f,g,h,i,j,k,l,^m:str[a])", "at most 12 arguments" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		struct event_specs specs AUTO(event_specs_free) = { 0 };
		char *text AUTO_FREE = without_caret(mistakes[i][0]);
		struct error err;

		CHECK_THAT(event_specs_parse(&specs, text, &err), "%s was accepted", text);
		check_mistake(&err, mistakes[i][0], mistakes[i][1]);
	}
}

static void check_limit(const char *before, const char *piece, size_t most, const char *after)
{
	for (size_t count = most; count <= most + 1; count++) {
		struct event_specs specs AUTO(event_specs_free) = { 0 };
		struct buf text AUTO(buf_free) = { 0 };
		struct error err;

		buf_str(&text, before);
		for (size_t i = 1; i < count; i++)
			buf_str(&text, piece);
		buf_str(&text, after);
		CHECK_INT(event_specs_parse(&specs, buf_string(&text), &err),
			  count > most ? -1 : 0);
		if (count > most)
			CHECK_CONTAINS(err.text, "at most");
	}
}

static void test_selecting_by_printed_name(void)
{
	static const struct {
		const char *spec, *name;
		bool matches;
	} cases[] = {
		{ "sdt_app:b*(id)", "sdt_app:begin", true },
		{ "sdt_app:begin", "sdt_app:begin2", false },
		{ "usdt:/bin/x:app:end", "sdt_app:end", true },
		{ "uprobe:/lib/libc.so.6:mall*", "probe_libc:malloc", true },
		{ "uprobe:/lib/libc.so.6:mall*", "probe_libc:malloc__return", false },
		{ "uprobe:/lib/libc.so.6:malloc", "probe_app:malloc", false },
		{ "uretprobe:libc:malloc", "probe_libc:malloc__return", true },
		{ "uretprobe:libc:malloc", "probe_libc:malloc", false },
		{ "probe_libc:malloc", "probe_libc:malloc", true },
		{ "sched:*", "sched:sched_switch", true },
		{ "sched:*", "irq:softirq_entry", false },
		{ "cpu-cycles", "cycles:ppp", true },
		{ "cycles:u", "cycles:k", false },
		{ "cpu-clock", "task-clock", false },
		{ "msr/tsc/", "msr/tsc/", true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_specs specs AUTO(event_specs_free) = parse(cases[i].spec);

		CHECK_THAT(event_spec_matches(specs.items, cases[i].name) == cases[i].matches,
			   "%s and %s", cases[i].spec, cases[i].name);
	}
}

int main(void)
{
	random_start();
	test_any_list_gives_back_its_members();
	test_a_damaged_list_is_read_or_pointed_at();
	test_a_group_adds_its_modifiers_to_each_member();
	test_mistakes();
	check_limit("", "cs,", MAX_EVENT_SPECS, "cs");
	check_limit("cpu/", "a,", MAX_EVENT_TERMS, "a/");
	check_limit("sdt_a:b(", "x", MAX_ARG_NAME, "x)");
	test_selecting_by_printed_name();
	return 0;
}
