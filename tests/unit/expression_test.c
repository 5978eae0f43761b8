// SPDX-License-Identifier: MIT
/* Expressions, from their text to the loads that they come to, with types from BTF. */
#include <inttypes.h>

#include "caret.h"
#include "model/site_arg.h"
#include "sample_types.h"

static struct btf *btf;

/* Such as arg1+8+0/4 for two steps, of which the last loads 4 bytes; then @SHIFT:BITS. */
static void describe_fetch(const struct fetch *fetch, struct buf *out)
{
	if (fetch->start.kind == OPERAND_UNAVAILABLE) {
		buf_char(out, '?');
		return;
	}
	if (fetch->start.kind == OPERAND_CONSTANT)
		buf_i64(out, fetch->start.offset);
	else
		buf_printf(out, "arg%u", convention_number_of(fetch->start.base));
	for (size_t i = 0; i < fetch->nr_steps; i++)
		buf_printf(out, "%+" PRId64, fetch->offsets[i]);
	if (fetch->size)
		buf_printf(out, "/%u", fetch->size);
	if (fetch->bits)
		buf_printf(out, "@%u:%s%u", fetch->shift,
			   fetch->is_swapped  ? "be"
			   : fetch->is_signed ? "s"
					      : "u",
			   fetch->bits);
}

static int describe(const char *text, struct buf *out, struct error *err)
{
	struct event_specs specs AUTO(event_specs_free) = { 0 };
	struct event event AUTO(event_release) = { 0 };
	size_t place = 0;

	if (event_specs_parse(&specs, text, err))
		return -1;
	if (bind_to_sample(btf, specs.items, &event, &place, err))
		return error_point_at(err, text, place);
	for (size_t i = 0; i < event.nr_args; i++) {
		struct site_arg read = site_arg_at(&event, &event.args[i], event.probe->sites);

		CHECK(read.value.start.in_kernel);
		buf_printf(out, "%s%s=", i ? " " : "", event.args[i].name);
		describe_fetch(&read.value, out);
		if (!read.has_length)
			continue;
		buf_char(out, '[');
		describe_fetch(&read.length, out);
		buf_char(out, ']');
	}
	return 0;
}

static void test_loads(void)
{
	static const char *const cases[][2] = {
		{ "*", "node=arg1@0:u64 pair=? state=arg3@0:s32" },
		{ "node->id", "id=arg1+0/4@0:s32" },
		{ " node -> next -> next . id : u8 ", "id=arg1+8+8+0/1@0:u8" },
		{ "node->name, node->low, node->flags",
		  "name=arg1+16[8] low=arg1+16/1@0:u3 flags=arg1+28/2@6:s9" },
		{ "node[2].id, x=node[-1].name[3]", "id=arg1+64/4@0:s32 x=arg1-13/1@0:u8" },
		{ "(*node).state, pair.b, pair.a:be16",
		  "state=arg1+24/4@0:s32 b=arg2@32:s32 a=arg2@0:be16" },
		{ "arg1->next->name:bytes[n], n=pair.b",
		  "name=arg1+8+16[arg2@32:s32] n=arg2@32:s32" },
		{ "((const struct node *)arg2)->id", "id=arg2+0/4@0:s32" },
		{ "x=**(unsigned short **)node->next", "x=arg1+8+0+0/2@0:u16" },
		{ "x=+8(-0x10(arg3)), s=+4(arg1):str", "x=arg3-16+8/8@0:u64 s=arg1+4" },
		{ "x=+2(node->name):ipv4, y=node->next:ipv6",
		  "x=arg1+18/4@0:be32 y=arg1+8/8@0:u64[16]" },
		{ "_, second, n=arg1:s32, third",
		  "second=arg2@0:u64 n=arg1@0:s32 third=arg3@0:u64" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text AUTO_FREE = xasprintf("uprobe:f:visit(%s)", cases[i][0]);
		struct buf out AUTO(buf_free) = { 0 };
		struct error err;

		CHECK_THAT(!describe(text, &out, &err), "%s", err.text);
		CHECK_STR(buf_string(&out), cases[i][1]);
	}
}

static void test_mistakes(void)
{
	static const char *const cases[][2] = {
		{ "x=^", "expected a parameter" },
		{ "node->^", "expected a member's name" },
		{ "node[^i]", "an index is a constant" },
		{ "x=+8 ^arg1", "expected ( after the offset" },
		{ "x=^+4294967296(arg1)", "an offset is a constant of at most" },
		{ "*,^*", "at most one *" },
		{ "node->id,^node->next->id", "two arguments are named id" },
		{ "node->^nmae", "did you mean name?" },
		{ "x=^nod", "did you mean node?" },
		{ "x=^zzzzz",
		  "long visit(const struct node *node, struct pair pair, enum state state, ...)" },
		{ "x=^retval", "only a return probe" },
		{ "x=^arg9", "has no arg9" },
		{ "state->^x", "enum state has no members" },
		{ "node->name[^8]", "has 8 elements" },
		{ "x=(^struct nod *)arg1", "did you mean node?" },
		{ "x=(^int)arg1", "a cast is to a pointer" },
		{ "x=^*(void *)arg1", "unknown size" },
		{ "x=^+0(arg1):float", "f32 or f64" },
		{ "*,s=node->name:str[n]", "no argument is named n" },
		{ "x=((((((((((((((((((((((((((((((((arg1", "nests at most 32 deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *marked AUTO_FREE = xasprintf("uprobe:f:visit(%s)", cases[i][0]);
		char *text AUTO_FREE = without_caret(marked);
		struct buf out AUTO(buf_free) = { 0 };
		struct error err;

		CHECK_THAT(describe(text, &out, &err), "%s is accepted", text);
		check_mistake(&err, marked, cases[i][1]);
	}
}

int main(void)
{
	btf = sample_btf();
	test_loads();
	test_mistakes();
	btf__free(btf);
	return 0;
}
