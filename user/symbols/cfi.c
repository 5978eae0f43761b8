// SPDX-License-Identifier: MIT
#include "symbols/cfi.h"

#include "base/buf.h"
#include "base/mem.h"
#include "symbols/debug_info.h"

#define MAX_EXPRESSION_OPS 32

static void add_op(struct buf *ops, uint32_t code, uint64_t reg, uint64_t number)
{
	struct cfi_op op = { code, MIN(reg, NR_CFI_REGISTERS), number };

	buf_add(ops, &op, sizeof(op));
}

static const struct cfi_rule *intern(struct cfi *cfi, struct cfi_rule *head, const struct buf *ops)
{
	AUTO(buf_free) struct buf rule = {};

	head->nr_ops = ops->len / sizeof(struct cfi_op);
	buf_add(&rule, head, sizeof(*head));
	buf_add(&rule, ops->data, ops->len);
	return (const void *)strmap_add(&cfi->rules, rule.data, rule.len)->key;
}

/* Returns whether the result is a value, and not an address. */
static bool add_expression(struct buf *ops, const Dwarf_Op *expression, size_t count)
{
	bool is_value = false;

	/* Left empty, the expression fails when it is run. */
	if (count > MAX_EXPRESSION_OPS)
		return false;
	for (const Dwarf_Op *op = expression; op < expression + count; op++) {
		uint8_t atom = op->atom;

		is_value = atom == DW_OP_stack_value || atom == DW_OP_regx;
		if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
			add_op(ops, DW_OP_consts, 0, atom - DW_OP_lit0);
		else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
			add_op(ops, DW_OP_consts, 0, op->number);
		else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
			add_op(ops, DW_OP_bregx, atom - DW_OP_breg0, op->number);
		else if (atom == DW_OP_bregx || atom == DW_OP_regx)
			add_op(ops, DW_OP_bregx, op->number, atom == DW_OP_bregx ? op->number2 : 0);
		else if (atom != DW_OP_stack_value)
			add_op(ops, atom, 0, op->number);
	}
	return is_value;
}

static const struct cfi_rule *translate(struct cfi *cfi, Dwarf_Frame *frame, uint16_t machine)
{
	int nr_registers = machine == EM_X86_64 ? DWARF_X86_PC + 1 : DWARF_ARM64_SP + 1;
	AUTO(buf_free) struct buf ops = {};
	struct cfi_rule head = {};
	Dwarf_Op space[3], *expression;
	int return_register = DW(dwarf_frame_info)(frame, NULL, NULL, &head.is_signal_frame);
	size_t count;

	if (return_register < 0 || return_register >= nr_registers ||
	    DW(dwarf_frame_cfa)(frame, &expression, &count) || !count)
		return NULL;
	head.return_register = return_register;
	add_expression(&ops, expression, count);
	add_op(&ops, CFI_IS_CFA, 0, 0);

	for (int reg = 0; reg < nr_registers; reg++) {
		bool is_value;

		if (DW(dwarf_frame_register)(frame, reg, space, &expression, &count))
			return NULL;
		/*
		 * libdw takes some preserved registers for undefined, so all that have no rule keep
		 * their value. Only an undefined return address means something.
		 */
		if (!count) {
			head.is_outermost |= reg == return_register && expression;
			continue;
		}
		is_value = add_expression(&ops, expression, count);
		add_op(&ops, is_value ? CFI_IS_VALUE : CFI_IS_ADDRESS, reg, 0);
	}
	return intern(cfi, &head, &ops);
}

static const struct cfi_rule *look_up(struct cfi *cfi, Dwarf_CFI *table,
				      const struct elf_file *file, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;

	if (!table || DW(dwarf_cfi_addrframe)(table, address, &frame))
		return NULL;
	return translate(cfi, frame, file->machine);
}

const struct cfi_rule *cfi_from_eh_frame(struct cfi *cfi, const struct elf_file *file,
					 uint64_t address)
{
	if (!cfi->has_sought_eh_frame)
		cfi->eh_frame = DW(dwarf_getcfi_elf)(file->elf);
	cfi->has_sought_eh_frame = true;
	return look_up(cfi, cfi->eh_frame, file, address);
}

const struct cfi_rule *cfi_from_debug_frame(struct cfi *cfi, const struct debug_search *search,
					    const struct elf_file *file, uint64_t address)
{
	if (!cfi->has_sought_debug_frame)
		cfi->debug_frame = debug_info_open(search, file, DEBUG_FRAMES);
	cfi->has_sought_debug_frame = true;
	if (!cfi->debug_frame)
		return NULL;
	return look_up(cfi, DW(dwarf_getcfi)(debug_info_dwarf(cfi->debug_frame)), file, address);
}

static void add_saved(struct buf *ops, uint32_t reg, uint32_t base, uint64_t offset)
{
	add_op(ops, DW_OP_bregx, base, offset);
	add_op(ops, CFI_IS_ADDRESS, reg, 0);
}

const struct cfi_rule *cfi_for_stub(struct cfi *cfi, uint16_t machine, int words_pushed)
{
	bool is_x86 = machine == EM_X86_64;
	AUTO(buf_free) struct buf ops = {};

	add_op(&ops, DW_OP_bregx, is_x86 ? DWARF_X86_SP : DWARF_ARM64_SP,
	       (words_pushed + is_x86) * 8L);
	add_op(&ops, CFI_IS_CFA, 0, 0);
	if (is_x86)
		add_saved(&ops, DWARF_X86_PC, DWARF_X86_SP, words_pushed * 8L);
	return intern(
		cfi,
		&(struct cfi_rule){ .return_register = is_x86 ? DWARF_X86_PC : DWARF_ARM64_LR },
		&ops);
}

/* Go saves the frame pointer below the return address, which on arm64 is at the frame's bottom. */
const struct cfi_rule *cfi_for_go(struct cfi *cfi, uint16_t machine, uint32_t frame_size)
{
	bool is_x86 = machine == EM_X86_64;
	struct cfi_rule head = { .return_register = is_x86 ? DWARF_X86_PC : DWARF_ARM64_LR };
	uint32_t sp = is_x86 ? DWARF_X86_SP : DWARF_ARM64_SP;
	uint64_t return_slot = is_x86 ? frame_size : 0;
	AUTO(buf_free) struct buf ops = {};

	if (!frame_size)
		return cfi_for_stub(cfi, machine, 0);
	add_op(&ops, DW_OP_bregx, sp, frame_size + is_x86 * 8L);
	add_op(&ops, CFI_IS_CFA, 0, 0);
	add_saved(&ops, is_x86 ? DWARF_X86_FP : DWARF_ARM64_FP, sp, return_slot - 8);
	add_saved(&ops, head.return_register, sp, return_slot);
	return intern(cfi, &head, &ops);
}

const struct cfi_rule *cfi_for_arm64_sigreturn(struct cfi *cfi)
{
	/* On the stack lie a siginfo and a ucontext, whose mcontext starts with a fault address. */
	const uint64_t saved_registers = 128 + 176 + 8;
	struct cfi_rule head = { .return_register = DWARF_ARM64_PC, .is_signal_frame = true };
	AUTO(buf_free) struct buf ops = {};

	add_op(&ops, DW_OP_bregx, DWARF_ARM64_SP, 0);
	add_op(&ops, CFI_IS_CFA, 0, 0);
	for (uint32_t reg = 0; reg <= DWARF_ARM64_PC; reg++)
		add_saved(&ops, reg, DWARF_ARM64_SP, saved_registers + reg * 8);
	return intern(cfi, &head, &ops);
}

void cfi_free(struct cfi *cfi)
{
	if (cfi->eh_frame)
		DW(dwarf_cfi_end)(cfi->eh_frame);
	debug_info_close(cfi->debug_frame);
	strmap_free(&cfi->rules, NULL);
	*cfi = (struct cfi){};
}
