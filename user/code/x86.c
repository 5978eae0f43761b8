// SPDX-License-Identifier: MIT
/* Zydis does the decoding. Unlike Capstone 4, it knows all of AVX-512. */
#include <Zydis/Zydis.h>
#include <stdio.h>

#include "base/lazy.h"
#include "code/decoder.h"
#include "model/probe.h"

#define CALL_NEAR 0xe8
#define JUMP_NEAR 0xe9
#define JUMP_SHORT 0xeb
#define TWO_BYTE_OPCODE 0x0f
/* The low four bits of these two are the condition. */
#define JUMP_SHORT_IF 0x70
#define JUMP_NEAR_IF 0x80

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static ZydisDecoder decoder;
static char library[32];

#define ZYDIS(function) LAZY(library, function)

int x86_decoder_load(struct error *err)
{
	const char *failure;

	snprintf(library, sizeof(library), "libZydis.so.%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
		 ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	failure = lazy_load(library);
	if (failure)
		return fail(err, "cannot load the decoder of instructions: %s; install %s", failure,
			    library);
	ZYDIS(ZydisDecoderInit)(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return 0;
}

/* Each of these sets has the values of the flags in which that flag is on. */
static uint32_t taken_if(uint8_t opcode)
{
	const uint32_t cf = 0xaaaaaaaa, pf = 0xcccccccc, zf = 0xf0f0f0f0, sf = 0xff00ff00,
		       of = 0xffff0000;
	const uint32_t conditions[] = { of, cf, zf, cf | zf, sf, pf, sf ^ of, zf | (sf ^ of) };
	uint32_t condition = conditions[opcode >> 1 & 7];

	return opcode & 1 ? ~condition : condition;
}

static uint32_t register_bit(ZydisRegister reg)
{
	if (reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15)
		return 1U << (reg - ZYDIS_REGISTER_RAX);
	if (reg >= ZYDIS_REGISTER_EAX && reg <= ZYDIS_REGISTER_R15D)
		return 1U << (reg - ZYDIS_REGISTER_EAX);
	return 0;
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value
							    : ZYDIS_REGISTER_NONE;
}

static enum flow flow_of(const struct decoded *d, bool is_direct)
{
	/* The makers of CPUs disagree on what the prefix for 16 bits does to a jump. */
	bool is_usual = d->is.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
			!(d->is.attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE);

	switch (d->is.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return FLOW_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return !is_usual ? FLOW_ODD : is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return is_usual && !d->is.operand_count_visible ? FLOW_RETURN : FLOW_ODD;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return FLOW_TRAP;
	default:
		if (is_direct)
			return is_usual ? FLOW_JUMP : FLOW_ODD;
		return d->is.meta.category == ZYDIS_CATEGORY_RET ? FLOW_ODD : FLOW_NEXT;
	}
}

static void describe_flow(const struct decoded *d, struct instruction *out)
{
	const ZydisDecodedOperand *first = &d->operands[0];
	bool is_direct = first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative;
	uint8_t family = d->is.opcode & 0xf0;

	out->flow = flow_of(d, is_direct);
	if (is_direct)
		out->target = out->address + out->size + first->imm.value.u;
	if (out->flow == FLOW_INDIRECT_JUMP)
		out->source = register_bit(register_of(first));
	if (d->is.mnemonic == ZYDIS_MNEMONIC_JMP)
		out->taken_if = ALWAYS_TAKEN;
	else if (is_direct && (family == JUMP_SHORT_IF || family == JUMP_NEAR_IF))
		out->taken_if = taken_if(d->is.opcode);
}

static void describe_memory(const ZydisDecodedOperand *operand, struct instruction *out)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	if (memory->base == ZYDIS_REGISTER_RIP) {
		out->mentions = out->address + out->size + memory->disp.value;
	} else if (memory->base == ZYDIS_REGISTER_NONE && memory->scale == sizeof(uint64_t)) {
		out->mentions = memory->disp.value;
		out->indexes_table = memory->type == ZYDIS_MEMOP_TYPE_MEM;
	} else if (memory->base == ZYDIS_REGISTER_RSP && !memory->index && !memory->disp.value) {
		out->sets_stack_top =
			out->flow == FLOW_NEXT && (operand->actions & ZYDIS_OPERAND_ACTION_WRITE);
	}
}

/* For an instruction that writes the stack pointer. */
static void describe_stack(const struct decoded *d, struct instruction *out)
{
	const ZydisDecodedOperand *second = &d->operands[1];
	bool by_constant = second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (d->is.meta.category == ZYDIS_CATEGORY_PUSH) {
		out->sp_change = -8;
		out->sets_stack_top = true;
	} else if (d->is.meta.category == ZYDIS_CATEGORY_POP) {
		out->sp_change = 8;
	} else if (d->is.mnemonic == ZYDIS_MNEMONIC_ADD && by_constant) {
		out->sp_change = (int32_t)second->imm.value.u;
	} else if (d->is.mnemonic == ZYDIS_MNEMONIC_SUB && by_constant) {
		out->sp_change = (int32_t)-second->imm.value.u;
	} else {
		out->loads_sp = true;
	}
}

static void describe_sum(const struct decoded *d, struct instruction *out)
{
	const ZydisDecodedOperand *second = &d->operands[1];
	ZydisRegister a = register_of(&d->operands[0]), b = register_of(second);

	if (d->is.mnemonic == ZYDIS_MNEMONIC_LEA && second->mem.scale == 1) {
		a = second->mem.base;
		b = second->mem.index;
	} else if (d->is.mnemonic != ZYDIS_MNEMONIC_ADD) {
		return;
	}
	out->is_sum = register_bit(a) && register_bit(b);
	out->source = register_bit(a) | register_bit(b);
}

struct instruction decode_x86(struct cursor *code, uint64_t address)
{
	struct instruction out = { .address = address, .flow = FLOW_UNKNOWN, .size = 1 };
	struct decoded d;

	if (ZYAN_FAILED(ZYDIS(ZydisDecoderDecodeFull)(&decoder, code->at, code->left, &d.is,
						      d.operands))) {
		cursor_take(code, out.size);
		return out;
	}
	out.size = d.is.length;
	out.operation = d.is.mnemonic << 8 | d.is.opcode;
	cursor_take(code, out.size);
	describe_flow(&d, &out);
	for (size_t i = 0; i < d.is.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d.operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && out.flow != FLOW_PADDING)
			describe_memory(operand, &out);
		else if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			out.written |= register_bit(register_of(operand));
	}
	if (out.flow != FLOW_NEXT)
		return out;
	if (out.written & register_bit(ZYDIS_REGISTER_RSP))
		describe_stack(&d, &out);
	describe_sum(&d, &out);
	return out;
}

enum flow guess_x86(const uint8_t *bytes, uint64_t address, uint64_t *target)
{
	struct cursor code = cursor_over(bytes, GUESS_SIZE);
	uint8_t opcode = cursor_u8(&code);

	if (opcode == JUMP_SHORT || (opcode & 0xf0) == JUMP_SHORT_IF)
		*target = address + 2 + (int8_t)cursor_u8(&code);
	else if (opcode == CALL_NEAR || opcode == JUMP_NEAR)
		*target = address + 5 + (int32_t)cursor_u32(&code);
	else if (opcode == TWO_BYTE_OPCODE && (cursor_u8(&code) & 0xf0) == JUMP_NEAR_IF)
		*target = address + 6 + (int32_t)cursor_u32(&code);
	else
		return FLOW_NEXT;
	return opcode == CALL_NEAR ? FLOW_CALL : FLOW_JUMP;
}
