// SPDX-License-Identifier: MIT
/*
 * Every instruction is an aligned word, and all that branch are in one group of encodings. So there
 * is no doubt where one starts, and an extension that is unknown here cannot be an exit unnoticed.
 */
#include "code/decoder.h"
#include "model/probe.h"

#define SP 31

#define NOP 0xd503201f
#define RET_X30 0xd65f03c0

/* The fixed bits of an encoding, as a mask and their value. */
#define B 0xfc000000, 0x14000000
#define BL 0xfc000000, 0x94000000
#define B_COND 0xff000000, 0x54000000
#define CBZ_OR_CBNZ 0x7e000000, 0x34000000
#define TBZ_OR_TBNZ 0x7e000000, 0x36000000
#define COMPARE_AND_BRANCH 0x7e000000, 0x74000000
#define BR 0xfffffc1f, 0xd61f0000
#define ANY_BLR 0xfeff0000, 0xd63f0000
#define BRANCH_GROUP 0x1c000000, 0x14000000
#define SYSTEM 0xfe000000, 0xd4000000 /* in the group of branches, though they are none */
#define BRK 0xffe0001f, 0xd4200000
#define UDF 0xffff0000, 0x00000000
#define ADR 0x9f000000, 0x10000000
#define LOAD_LITERAL 0x3b000000, 0x18000000
#define ADD_REGISTERS 0xff000000, 0x8b000000
#define ADD_OR_SUB_EXTENDED 0xbfe00000, 0x8b200000
#define ADD_OR_SUB_CONSTANT 0xbf800000, 0x91000000
#define ANY_PAIR 0x3a000000, 0x28000000
#define PAIR_WITH_WRITEBACK 0x3a800000, 0x28800000
#define SINGLE_WITH_WRITEBACK 0x3b200400, 0x38000400

static bool is(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

static uint32_t field(uint32_t word, int low, int width)
{
	return word >> low & ((1U << width) - 1);
}

static int32_t signed_field(uint32_t word, int low, int width)
{
	return (int32_t)(word << (32 - low - width)) >> (32 - width);
}

static uint32_t register_bit(uint32_t word, int low)
{
	return 1U << field(word, low, 5);
}

/* Each of these sets has the values of NZCV in which that flag is on. */
static uint32_t taken_if(uint32_t code)
{
	const uint32_t v = 0xaaaaaaaa, c = 0xcccccccc, z = 0xf0f0f0f0, n = 0xff00ff00;
	const uint32_t conditions[] = { z, c, n, v, c & ~z, ~(n ^ v), ~(n ^ v) & ~z };

	if (code >> 1 == ARRAY_SIZE(conditions))
		return ALWAYS_TAKEN;
	return code & 1 ? ~conditions[code >> 1] : conditions[code >> 1];
}

static enum flow direct_flow_of(uint32_t word, uint64_t address, uint64_t *target)
{
	int64_t words;

	if (is(word, B) || is(word, BL))
		words = signed_field(word, 0, 26);
	else if (is(word, B_COND) || is(word, CBZ_OR_CBNZ))
		words = signed_field(word, 5, 19);
	else if (is(word, TBZ_OR_TBNZ))
		words = signed_field(word, 5, 14);
	else if (is(word, COMPARE_AND_BRANCH))
		words = signed_field(word, 5, 9);
	else
		return FLOW_NEXT;
	*target = address + words * 4;
	return is(word, BL) ? FLOW_CALL : FLOW_JUMP;
}

enum flow guess_arm64(const uint8_t *bytes, uint64_t address, uint64_t *target)
{
	struct cursor code = cursor_over(bytes, GUESS_SIZE);

	return direct_flow_of(cursor_u32(&code), address, target);
}

/* For all but direct calls and jumps. */
static enum flow flow_of(uint32_t word)
{
	if (word == NOP)
		return FLOW_PADDING;
	if (word == RET_X30)
		return FLOW_RETURN;
	if (is(word, BR))
		return FLOW_INDIRECT_JUMP;
	if (is(word, ANY_BLR))
		return FLOW_CALL;
	if (is(word, BRK) || is(word, UDF))
		return FLOW_TRAP;
	return is(word, BRANCH_GROUP) && !is(word, SYSTEM) ? FLOW_ODD : FLOW_NEXT;
}

static void describe_stack(uint32_t word, struct instruction *out)
{
	bool from_sp = field(word, 5, 5) == SP, to_sp = field(word, 0, 5) == SP;

	if (is(word, ADD_OR_SUB_CONSTANT) && from_sp && to_sp) {
		int32_t amount = field(word, 10, 12) << 12 * field(word, 22, 1);

		out->sp_change = field(word, 30, 1) ? -amount : amount;
	} else if (is(word, ADD_OR_SUB_CONSTANT) || is(word, ADD_OR_SUB_EXTENDED)) {
		out->loads_sp = to_sp;
	} else if (is(word, PAIR_WITH_WRITEBACK) && from_sp) {
		bool is_vector = field(word, 26, 1);

		out->sp_change = signed_field(word, 15, 7) * (4 << (word >> (is_vector ? 30 : 31)));
	} else if (is(word, SINGLE_WITH_WRITEBACK) && from_sp) {
		out->sp_change = signed_field(word, 12, 9);
	}
}

static void describe_data(uint32_t word, struct instruction *out)
{
	int64_t distance = (int64_t)signed_field(word, 5, 19) * 4;

	/* This takes in the register of a store too, which errs towards doubt. */
	out->written = register_bit(word, 0) | (is(word, ANY_PAIR) ? register_bit(word, 10) : 0);
	out->is_sum = is(word, ADD_REGISTERS);
	if (out->is_sum)
		out->source = register_bit(word, 5) | register_bit(word, 16);
	out->loads_constant = is(word, LOAD_LITERAL);
	if (is(word, ADR))
		out->mentions = out->address + distance + field(word, 29, 2);
	else if (out->loads_constant)
		out->mentions = out->address + distance;
}

struct instruction decode_arm64(struct cursor *code, uint64_t address)
{
	struct instruction out = { .address = address, .size = MIN(code->left, 4) };
	struct cursor bytes = cursor_slice(code, out.size);
	uint32_t word = cursor_u32(&bytes);

	out.operation = word >> 22;
	out.flow = direct_flow_of(word, address, &out.target);
	if (bytes.failed || address % 4)
		out.flow = FLOW_UNKNOWN;
	else if (out.flow == FLOW_NEXT)
		out.flow = flow_of(word);

	if (is(word, B)) {
		out.taken_if = ALWAYS_TAKEN;
	} else if (is(word, B_COND)) {
		out.taken_if = taken_if(field(word, 0, 4));
	} else if (out.flow == FLOW_INDIRECT_JUMP) {
		out.source = register_bit(word, 5);
	} else if (out.flow == FLOW_NEXT) {
		describe_stack(word, &out);
		describe_data(word, &out);
	}
	return out;
}
